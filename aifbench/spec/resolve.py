"""From one composed config to the spec of a run."""

import os
from pathlib import Path
from typing import Any

import platformdirs

from aifbench.spec import catalogue
from aifbench.spec.activation import act_spec
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import Launcher, ModelSpec, Recipe, RunSpec, validated

Tree = dict[str, Any]
RECIPE_SHORTCUTS = ("epochs", "lr", "batch_size")


def cache_dir() -> Path:
    """Where decoded images and backbone features go: the data folder may be read-only."""
    return Path(os.environ.get("AIFBENCH_CACHE") or platformdirs.user_cache_dir("aifbench"))


def data_dir(given: str | Path | None) -> Path:
    folder = given or os.environ.get("AIFBENCH_DATA") or platformdirs.user_cache_dir("aifbench")
    return _path(folder)


def _path(path: str | Path) -> Path:
    return Path(path).expanduser()


def share_epochs(total: Any, stages: list[int]) -> list[int]:
    """Divide `total` among the stages in proportion, at least one each."""
    if type(total) is not int or not 1 <= total <= 100_000:
        raise BadInput(f"epochs={total} is refused: it should be a whole number from 1 to 100,000")
    shares = [1] * len(stages)
    for _ in range(total - len(stages)):
        shortfall = [total * stage / sum(stages) - share for stage, share in zip(stages, shares, strict=True)]
        shares[shortfall.index(max(shortfall))] += 1
    return shares


def _settings(section: Tree) -> Tree:
    return {key: value for key, value in section.items() if key != "about"}


def _recipe(tree: Tree, typed: Tree) -> Recipe:
    """The model's recipe, under the chosen one, under what the user typed."""
    model = tree["model"]
    when = model["about"].get("recipe_when", {})
    traits = {
        "digits": catalogue.about("dataset", tree["dataset"]["name"]).get("digits"),
        "pretrained": model.get("pretrained"),
    }
    own = dict(model["about"]["recipe"])
    for trait, holds in traits.items():
        own |= when.get(trait, {}) if holds else {}
    recipe = own | _settings(tree["recipe"]) | when.get(tree["recipe"].get("name"), {}) | typed
    recipe |= {key: tree[key] for key in RECIPE_SHORTCUTS if tree[key] is not None}
    if not isinstance(recipe["epochs"], list):
        recipe["epochs"] = share_epochs(recipe["epochs"], own["epochs"])
    if len(recipe["epochs"]) != len(own["epochs"]):
        raise BadInput(f"epochs={recipe['epochs']} is refused: {model['kind']} has {len(own['epochs'])} stage(s)")
    if model.get("swap") == "head":
        recipe["augment"] = False  # cached features cannot be shifted
    return validated(Recipe, recipe)


def default_recipe(model: ModelSpec, dataset: str, recipe: str) -> Recipe:
    """What a built-in model takes under a built-in recipe, if the user sets nothing."""
    tree = dict.fromkeys(RECIPE_SHORTCUTS) | {
        "model": model.model_dump() | {"about": catalogue.about("model", model.kind)},
        "dataset": {"name": dataset},
        "recipe": catalogue.entries("recipe")[recipe],
    }
    return _recipe(tree, {})


def resolve_run(tree: Tree, typed_recipe: Tree) -> RunSpec:
    """`typed_recipe` holds the recipe.* overrides, which outrank the model's adjustments."""
    act, dataset = tree["act"], _settings(tree["dataset"])
    if "function" not in act:
        raise BadInput("an activation's YAML file needs `function:`, with a name, a formula or file.py:Name")
    params = {key: value for key, value in act.items() if key not in catalogue.NOT_PARAMETERS}
    if dataset.get("path"):
        dataset["path"] = _path(dataset["path"])
    image_size = tree["image_size"]
    if image_size is None and "name" not in tree["model"]:
        image_size = catalogue.about("dataset", dataset["name"]).get("image_size")
    elsewhere = {"launcher", "jobs", "experiment", *RECIPE_SHORTCUTS}
    values = {key: value for key, value in tree.items() if key not in elsewhere} | {
        "model": _settings(tree["model"]),
        "dataset": dataset,
        "act": act_spec(str(act["function"]), params, act.get("name") and str(act["name"])),
        "recipe": _recipe(tree, typed_recipe),
        "image_size": image_size,
        "data_dir": data_dir(tree["data_dir"]),
        "out": _path(tree["out"]),
    }
    return validated(RunSpec, values)


def resolve_launcher(tree: Tree) -> Launcher:
    jobs = None if tree["jobs"] == "auto" else tree["jobs"]
    return validated(Launcher, _settings(tree["launcher"]) | {"jobs": jobs})
