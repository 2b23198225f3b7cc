"""What the shipped YAML files say about each built-in, and the spellings that name it."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from aifbench.spec.errors import unknown

CONF = Path(str(files("aifbench.conf")))
NOT_PARAMETERS = {"function", "name", "about"}  # the other keys of an activation's YAML
GROUPS = {
    "model": "model",
    "act": "activation",
    "dataset": "data set",
    "recipe": "recipe",
    "experiment": "experiment",
    "launcher": "launcher",
}


@cache
def entries(group: str) -> dict[str, dict[str, Any]]:
    """The built-ins of a config group, by name."""
    found = {}
    for path in sorted((CONF / group).glob("*.yaml")):
        content = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        found[path.stem] = content.get(group, content)
    return found


def about(group: str, name: str) -> dict[str, Any]:
    """The facts of a built-in that are not settings: its title, its code, and so on."""
    return entries(group).get(name, {}).get("about", {})


def parameters(act: str) -> dict[str, Any]:
    """The parameters of a built-in activation, with their defaults."""
    return {key: value for key, value in entries("act")[act].items() if key not in NOT_PARAMETERS}


def title(group: str, name: str) -> str:
    """How a figure or table spells `name`. A name that is not built in stays as it is."""
    return about(group, name).get("title", name)


def _plain(spelling: str) -> str:
    return re.sub(r"(?<=\w)[-_ ]", "", spelling.strip().lower())


def find(group: str, spelling: str, extra: Iterable[str] = ()) -> str | None:
    """The name that `spelling` stands for, among the built-ins and the user's `extra` names."""
    names = {_plain(alias): name for name in entries(group) for alias in about(group, name).get("aliases", [])}
    names |= {_plain(name): name for name in [*entries(group), *extra]}
    return names.get(_plain(spelling))


def require(group: str, spelling: str, extra: Iterable[str] = ()) -> str:
    """As `find`, but refuses an unknown name."""
    name = find(group, spelling, extra)
    if name is None:
        raise unknown(GROUPS[group], spelling, {*entries(group), *extra})
    return name
