"""Saying in words, and as a command, what sets a run apart from the defaults."""

import shlex
from collections.abc import Iterable
from typing import Any

from aifbench.spec import catalogue
from aifbench.spec.resolve import default_recipe
from aifbench.spec.settings import ActSpec, RunSpec

BACKBONE_SIZE = 224  # of the default backbones


def settings_of(spec: RunSpec) -> dict[str, Any]:
    """What shapes the result, under the keys of `aifbench run`."""
    recipe = spec.recipe.model_dump(exclude={"name"})
    recipe["epochs"] = sum(spec.recipe.epochs)
    options = spec.model.model_dump(exclude={"kind", "revision"}, exclude_none=True)
    return (
        {"recipe": spec.recipe.name}
        | {key if key in ("epochs", "lr", "batch_size") else f"recipe.{key}": value for key, value in recipe.items()}
        | spec.model_dump(include={"init", "train_size", "image_size", "precision"})
        | {f"model.{key}": value for key, value in options.items()}
        | {"dataset.path": spec.dataset.path if spec.dataset.name == "folder" else None}
    )


def departures(spec: RunSpec) -> dict[str, Any]:
    """The settings that differ from the defaults of this model and data set."""
    settings = settings_of(spec)
    if spec.model.kind not in catalogue.entries("model"):
        return settings
    shipped = catalogue.entries("model")[spec.model.kind]
    own_size = catalogue.about("dataset", spec.dataset.name).get("image_size")
    if "name" in shipped:  # only timm knows another backbone's size, so that is always spelled out
        own_size = BACKBONE_SIZE if spec.model.name == shipped["name"] else None
    recipe_name = spec.recipe.name if spec.recipe.name in catalogue.entries("recipe") else "paper"
    usual = spec.but(recipe=default_recipe(spec.model, spec.dataset.name, recipe_name))
    defaults = settings_of(usual) | {f"model.{key}": value for key, value in shipped.items()}
    defaults |= {"recipe": "paper", "init": "standard", "train_size": None, "dataset.path": None}
    defaults |= {"image_size": own_size, "precision": "auto"}
    if spec.recipe.epochs != usual.recipe.epochs:  # the same total may be shared out otherwise
        del defaults["epochs"]
    return {key: value for key, value in settings.items() if value != defaults.get(key)}


def _as_typed(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={_as_typed(value)}" for key, value in settings.items() if value is not None)


def experiment_title(spec: RunSpec, without: Iterable[str] = ()) -> str:
    model = spec.model.name if spec.model.kind == "timm" else catalogue.title("model", spec.model.kind)
    scope = {"head": " (head only)", "all": " (all layers)"}.get(spec.model.swap or "", "")
    told = {"model.swap", *without, *["model.name"] * (spec.model.kind == "timm")}
    rest = listed({key: value for key, value in departures(spec).items() if key not in told})
    return f"{model}{scope} on {catalogue.title('dataset', spec.dataset.name)}{f'; {rest}' if rest else ''}"


def act_title(act: ActSpec) -> str:
    """A built-in as print spells it. A user's own label stays as it is."""
    if act.kind != "builtin" or act.named:
        return act.name
    return catalogue.title("act", act.function) + act.name.removeprefix(act.function)


def command(spec: RunSpec, seeds: Iterable[int]) -> str:
    act = spec.act
    keys: dict[str, Any]
    if act.kind == "formula":
        keys = {"act": "; ".join([act.function, *(f"{key}={value}" for key, value in act.params.items())])}
    else:
        usual = catalogue.parameters(act.function) if act.function in catalogue.entries("act") else {}
        keys = {"act": act.function} | {
            f"act.{key}": value for key, value in act.params.items() if value != usual.get(key)
        }
    keys |= {"act.name": act.name} if act.named else {}
    keys = {"model": spec.model.kind, "dataset": spec.dataset.name} | keys | departures(spec)
    if len(spec.recipe.epochs) > 1 and "epochs" in keys:
        keys["epochs"] = f"[{','.join(map(str, spec.recipe.epochs))}]"
    keys["seed"] = ",".join(map(str, seeds))
    return shlex.join(["aifbench", "run", *(f"{key}={_as_typed(value)}" for key, value in keys.items())])
