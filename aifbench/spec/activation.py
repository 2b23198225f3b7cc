"""From the text that names an activation to its spec."""

import re
import tokenize
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

from aifbench.spec import catalogue
from aifbench.spec.errors import BadInput, one_line, unknown
from aifbench.spec.formula import parse_formula
from aifbench.spec.settings import ActSpec, validated

Kind = Literal["builtin", "formula", "code"]


@cache
def _read(text: str) -> tuple[Kind, str, dict[str, Any], str | None]:
    """The kind, canonical function, default parameters and source behind `text`."""
    if name := catalogue.find("act", text):
        return "builtin", name, catalogue.parameters(name), None
    if match := re.fullmatch(r"(.+\.py)(?::(\w*))?", text):
        path = Path(match[1]).expanduser()
        if not match[2]:
            raise BadInput(f"act={text} names no function or class; write {match[1]}:Name")
        try:
            with tokenize.open(path) as file:
                return "code", f"{match[1]}:{match[2]}", {}, file.read()
        except (OSError, SyntaxError, UnicodeError) as error:
            raise BadInput(f"cannot read {path} as UTF-8 Python source: {one_line(error)}") from None
    if re.fullmatch(r"[\w.]+:[\w.]+", text):
        return "code", text, {}, None
    if re.fullmatch(r"[A-Za-z][\w .-]*|", text) and not re.search(r"\bx\b", text):
        raise unknown("activation", text, catalogue.entries("act"))
    formula = parse_formula(text)
    return "formula", formula.canonical, dict(formula.parameters), None


def declared_parameters(text: str) -> set[str] | None:
    """The parameters that `text` has, or None for code, which has to be imported to tell."""
    kind, _, defaults, _ = _read(text.strip())
    return None if kind == "code" else set(defaults)


def _as_declared(key: str, value: Any, default: Any) -> Any:
    """`value` in the type of its default, so that eps=1 and eps=1.0 are one activation."""
    number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e38
    if not number or type(default)(value) != value:
        kind = "whole" if isinstance(default, int) else "finite"
        raise BadInput(f"act.{key}={value} is refused: it should be a {kind} number")
    return type(default)(value)


def label(base: str, params: Mapping[str, Any]) -> str:
    """`base`, followed by the parameters that set it apart from the default."""
    listed = ", ".join(f"{key}={value}" for key, value in sorted(params.items()))
    return f"{base} [{listed}]" if listed else base


def act_spec(text: str, params: Mapping[str, Any] | None = None, name: str | None = None) -> ActSpec:
    """The activation that `text` names: a built-in, a formula, file.py:Name or package.module:Name."""
    text, given = text.strip(), dict(params or {})
    kind, function, defaults, source = _read(text)
    if kind == "code":
        base, changed = function.rpartition(":")[2], given
    else:
        for key in given.keys() - defaults.keys():
            raise unknown(f"parameter of {text}", key, defaults)
        given = {key: _as_declared(key, value, defaults[key]) for key, value in given.items()}
        base = function if kind == "builtin" else " ".join(text.split())
        changed = {key: value for key, value in given.items() if value != defaults[key]}
    fields = {"kind": kind, "function": function, "params": defaults | given, "source": source}
    return validated(ActSpec, fields | {"name": name or label(base, changed), "named": bool(name)}, "act.")
