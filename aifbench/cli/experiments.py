"""An experiment's sets of overrides, narrowed by those that the user typed."""

import itertools
import math
from pathlib import Path
from typing import Any

from aifbench.cli.overrides import Sweep, read_values
from aifbench.spec.errors import BadInput, unknown
from aifbench.spec.settings import MAX_RUNS


def _as_sweep(overrides: Any, config_dir: Path | None) -> Sweep:
    """A YAML list sweeps, and each value reads as it would on the command line."""
    if not isinstance(overrides, dict):
        raise BadInput(f"an experiment's sets are mappings, such as {{model: cnn, act: [aif, relu]}}, not {overrides}")
    return {
        key: [
            value
            for item in (items if isinstance(items, list) else [items])
            for value in (read_values(key, item, config_dir) if isinstance(item, str) else [item])
        ]
        for key, items in overrides.items()
    }


def _narrow(sets: list[Sweep], typed: Sweep) -> list[Sweep]:
    """A typed value picks the sets that have it. If none has, it replaces theirs."""
    telling = [key for key in typed if any(each.get(key) != sets[0].get(key) for each in sets)]
    check_size([{key: typed[key] for key in telling}])
    narrowed = []
    for values in itertools.product(*(typed[key] for key in telling)):
        chosen, picked = sets, dict(zip(telling, values, strict=True))
        for key in sorted(picked, key=lambda key: key != "model"):
            chosen = [each for each in chosen if picked[key] in each.get(key, [])] or chosen
        narrowed += [each | typed | {key: [value] for key, value in picked.items()} for each in chosen]
    return narrowed


def check_size(sweeps: list[Sweep]) -> None:
    if sum(math.prod(map(len, sweep.values())) for sweep in sweeps) > MAX_RUNS:
        raise BadInput(f"this sweep has over {MAX_RUNS:,} runs, which is the limit; split it into several commands")


def experiment_sweeps(experiment: dict[str, Any], typed: Sweep, config_dir: Path | None) -> list[Sweep]:
    for key in experiment.keys() - {"about", "shared", "sets"}:
        raise unknown("key of an experiment", key, ["shared", "sets"])
    shared = _as_sweep(experiment.get("shared", {}), config_dir)
    return _narrow([shared | _as_sweep(each, config_dir) for each in experiment.get("sets") or [{}]], typed)
