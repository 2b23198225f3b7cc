"""Reading key=value arguments into the list of values that each key sweeps over."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Transformer
from hydra.errors import HydraException

from aifbench.spec import catalogue
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import MAX_RUNS

Sweep = dict[str, list[Any]]
# One value, exactly as typed: commas, brackets and ${ mean nothing here.
TEXT_KEYS = {
    "out",
    "data_dir",
    "act.name",
    "dataset.path",
    "dataset.url",
    "launcher.partition",
    "launcher.account",
}
CASELESS_KEYS = {"init", "device", "precision", "compile", "jobs", "model.swap", "model.growth"}


def user_options(config_dir: Path | None, group: str) -> list[str]:
    return [path.stem for path in sorted(config_dir.glob(f"{group}/*.yaml"))] if config_dir else []


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(r"'([^']*)'|\"([^\"]*)\"", text)
    return text if quoted is None else quoted[1] or quoted[2] or ""


def split_activations(text: str) -> list[str]:
    """Split at the commas between activations: not in brackets or quotes, nor between declarations."""
    text = text.strip()
    if listed := re.fullmatch(r"\[(.*)\]|choice\((.*)\)", text, re.DOTALL):
        text = listed[1] or listed[2] or ""
    pieces, depth = [""], 0
    for token in re.finditer(r"'[^']*'|\"[^\"]*\"|.", text, re.DOTALL):
        depth += (token[0] in "([") - (token[0] in ")]")
        declares = ";" in pieces[-1] and re.match(r"\s*\w+\s*=(?!=)", text[token.end() :])
        if token[0] == "," and depth <= 0 and not declares:
            pieces.append("")
        else:
            pieces[-1] += token[0]
    return [_unquoted(piece.strip()) for piece in pieces]


def _hydra_values(key: str, text: str, options: Iterable[str]) -> list[Any]:
    try:
        override: Override = OverridesParser.create().parse_override(f"key={text}")
    except HydraException as error:
        if re.match(r"\w+\(", text):
            raise BadInput(f"{key}={text} is refused: {str(error).splitlines()[0]}") from None
        return [piece.strip() for piece in text.split(",")]  # plain text that Hydra's grammar cannot hold
    if not override.is_sweep_override():
        return [override.value()]
    if isinstance(pattern := override.value(), Glob):
        return pattern.filter(list(options))
    if not override.is_discrete_sweep():
        raise BadInput(f"{key}={text} is refused: list the values, as in {key}=1,2,3 or {key}=range(3)")
    values = itertools.islice(override.sweep_iterator(Transformer.identity), MAX_RUNS + 1)
    return [Override._convert_value(value) for value in values]


def read_values(key: str, text: str, config_dir: Path | None) -> list[Any]:
    """The values that `key=text` sweeps over. Names come back in their own spelling."""
    if key in TEXT_KEYS:
        return [_unquoted(text)]
    own = user_options(config_dir, key) if key in catalogue.GROUPS else []
    if key == "act" and not text.startswith("glob("):
        return [catalogue.find(key, piece, own) or piece for piece in split_activations(text)]
    options = dict.fromkeys([*catalogue.entries(key), *own]) if key in catalogue.GROUPS else ()
    values = _hydra_values(key, text.lower() if key in CASELESS_KEYS else text, options)
    if len(values) == 1 and isinstance(values[0], list) and (key in catalogue.GROUPS or key in ("seed", "lr")):
        values = values[0]  # seed=[0,1] can only mean a sweep
    if not values:
        raise BadInput(f"{key}={text} is refused: it gives no value")
    return [catalogue.require(key, str(value), own) for value in values] if key in catalogue.GROUPS else values


def split_argument(argument: str) -> tuple[str, str]:
    parts = re.fullmatch(r"\+{0,2}([\w./@]+)=(.*)", argument, re.DOTALL)
    if parts is None:
        raise BadInput(f"'{argument}' is not of the form key=value; quote a value that has spaces")
    if re.match(r"hydra[./]", parts[1]):
        raise BadInput(f"{parts[1]} has no effect here. Use launcher=slurm for a cluster, jobs=N, and out=DIR")
    return re.sub(r"^recipe\.(epochs|lr|batch_size)$", r"\1", parts[1]), parts[2]


def read_overrides(arguments: Iterable[str], config_dir: Path | None) -> Sweep:
    return {key: read_values(key, text, config_dir) for key, text in map(split_argument, arguments)}
