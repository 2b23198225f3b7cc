"""From command-line overrides, through Hydra's config groups, to the specs of runs."""

import copy
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aifbench.cli.experiments import check_size, experiment_sweeps
from aifbench.cli.overrides import Sweep, user_options
from aifbench.spec import catalogue
from aifbench.spec.activation import declared_parameters
from aifbench.spec.errors import BadInput, one_line, unknown
from aifbench.spec.resolve import Tree, resolve_launcher, resolve_run
from aifbench.spec.settings import Launcher, Recipe, RunSpec

FIXED = {"about", "kind", "revision", "function", "dataset.name", "recipe.name", "launcher.name"}


@dataclass
class Request:
    """What a command asks for."""

    specs: list[RunSpec] = field(default_factory=list)
    launcher: Launcher = field(default_factory=Launcher)
    unclaimed: set[str] = field(default_factory=set)  # act.* keys that only imported code could take


def _quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


@cache  # composing takes a tenth of a second, and a sweep has few distinct choices of group
def _compose(choices: tuple[tuple[str, str], ...], config_dir: Path | None) -> Tree:
    for group, name in choices:
        if name in catalogue.entries(group) and name in user_options(config_dir, group):
            raise BadInput(f"{config_dir}/{group}/{name}.yaml has the name of a built-in, which hides it; rename it")
    overrides = [f"{group}={_quoted(name)}" for group, name in choices]
    if config_dir is not None:
        if not config_dir.is_dir():
            raise BadInput(f"--config-dir {config_dir} is not a folder")
        overrides.append(f"hydra.searchpath=[{_quoted(f'file://{config_dir.absolute()}')}]")
    try:
        with initialize_config_dir(str(catalogue.CONF), version_base="1.3"):
            return cast(Tree, OmegaConf.to_container(compose("config", overrides)))
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        cause = " ".join(str(error).split())[:400]
        raise BadInput(f"cannot read the YAML for {', '.join(map('='.join, choices))}: {cause}") from None


def _interpolated(tree: Tree, numbers: Tree) -> Tree:
    """A user's YAML may interpolate, as Hydra's does. What was typed as text never takes part."""
    if "${" not in repr(tree):
        return copy.deepcopy(tree)
    try:
        return cast(Tree, OmegaConf.to_container(OmegaConf.create(tree | numbers), resolve=True))
    except OmegaConfBaseException as error:
        raise BadInput(f"{one_line(error)}; in YAML, write a literal ${{ as \\${{") from None


def _takes(tree: Tree, key: str) -> bool | None:
    """Whether this run has the setting `key`. None: its activation's code has to tell."""
    group, _, option = key.partition(".")
    if not option:
        return key in tree
    if group not in catalogue.GROUPS or FIXED & {key, option}:
        return False
    if group == "act" and option != "name":
        declared = declared_parameters(str(tree["act"].get("function", "x")))
        return None if declared is None else option in declared
    return key == "act.name" or option in (Recipe.model_fields if group == "recipe" else tree.get(group, {}))


def _known_keys(tree: Tree) -> set[str]:
    options = {f"{group}.{option}" for group in catalogue.GROUPS for option in tree.get(group, {})}
    options |= {f"act.{name}" for name in declared_parameters(str(tree["act"].get("function", "x"))) or ()}
    return {key for key in [*tree, "experiment", "act.name", *options] if _takes(tree, key) or key == "experiment"}


def _tree(values: dict[str, Any], config_dir: Path | None) -> Tree:
    """The composed config for the groups that `values` choose."""
    choices = {group: values[group] for group in catalogue.GROUPS if group in values}
    # A formula or a path cannot be a group's option, and a built-in needs no composing.
    carried = None if choices.get("act") in user_options(config_dir, "act") else choices.pop("act", None)
    numbers = {key: value for key, value in values.items() if isinstance(value, int | float) and "." not in key}
    tree = _interpolated(_compose(tuple(choices.items()), config_dir), numbers)
    for group in catalogue.GROUPS.keys() - {"act"}:
        if not isinstance(tree.get(group, {}), dict):
            raise BadInput(
                f"an overlay cannot say `{group}: {tree[group]}`; put `override /{group}: ...` in its defaults"
            )
    if isinstance(tree["act"], str):  # from an overlay
        tree["act"] = {"function": tree["act"]}
    if carried not in (None, tree["act"].get("function")):
        # What an overlay sets, beyond its own activation's defaults, goes to those that have it.
        own = str(tree["act"].get("function"))
        usual = catalogue.parameters(own) if own in catalogue.entries("act") else {}
        wanted = declared_parameters(carried) or ()
        kept = {key: value for key, value in tree["act"].items() if key in wanted and value != usual.get(key)}
        tree["act"] = {"function": carried, **kept}
    return tree


def _sweeps(typed: Sweep, config_dir: Path | None) -> list[Sweep]:
    sweeps = []
    for name in typed.get("experiment", []):
        tree = _compose((("experiment", name),), config_dir)
        if tree.get("experiment") == {}:
            raise BadInput(f"the YAML for experiment={name} is empty; give it `sets:` or `shared:`")
        sweeps += experiment_sweeps(tree.get("experiment", {}), typed | {"experiment": [name]}, config_dir)
    return sweeps or [typed]


def make_request(typed: Sweep, config_dir: Path | None, other_keys: Iterable[str] = ()) -> Request:
    """A key such as act.eps applies to the runs that have it, and is refused if none has."""
    sweeps = _sweeps(typed, config_dir)
    check_size(sweeps)
    request, launchers = Request(), set()
    taken, offered, known = set(catalogue.GROUPS), set[str](), set(other_keys)
    for sweep in sweeps:
        for combination in itertools.product(*sweep.values()):
            values = dict(zip(sweep, combination, strict=True))
            tree, typed_recipe = _tree(values, config_dir), Tree()
            for key in values.keys() - catalogue.GROUPS.keys():
                takes = _takes(tree, key)
                if takes is False:
                    known |= _known_keys(tree)
                    continue
                (taken if takes else offered).add(key)
                group, _, option = key.rpartition(".")
                (typed_recipe if group == "recipe" else tree[group] if group else tree)[option] = values[key]
            request.specs.append(resolve_run(tree, typed_recipe))
            launchers.add(resolve_launcher(tree))
    for key in sorted({key for sweep in sweeps for key in sweep} - taken - offered):
        group, _, option = key.partition(".")
        if option and group in catalogue.GROUPS:
            valid = ", ".join(sorted(each for each in known if each.startswith(f"{group}."))) or "none"
            raise BadInput(
                f"{key} is refused: no {catalogue.GROUPS[group]} of this command has it. Valid here: {valid}"
            )
        raise unknown("key", key, known)
    if len(launchers) > 1:
        raise BadInput("jobs and launcher hold for the whole command; give each one value")
    request.launcher = launchers.pop()
    request.unclaimed = {key.removeprefix("act.") for key in offered - taken}
    return request


def settings_as_yaml(request: Request) -> str:
    """For --cfg job: one document a run."""
    documents = []
    for spec in request.specs:
        settings = spec.model_dump(mode="json", exclude_none=True, exclude={"act": {"params", "source", "named"}})
        settings["act"] |= spec.act.params
        recipe = spec.recipe
        settings |= {"epochs": sum(recipe.epochs), "lr": recipe.lr, "batch_size": recipe.batch_size}
        launcher = request.launcher.model_dump(exclude={"jobs"}, exclude_unset=True)
        documents.append(settings | {"jobs": request.launcher.jobs or "auto", "launcher": launcher})
    return yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True)
