"""One model, trained in one stage."""

__lazy_modules__ = ["aifbench.models.backbone"]

import pkgutil
from dataclasses import astuple
from typing import Any

import torch

from aifbench.data.cache import converted
from aifbench.data.dataset import Dataset
from aifbench.data.photos import Crop, decode_in_chunks
from aifbench.models.backbone import pretrained_config
from aifbench.models.base import Blueprint, Net, seed_globally
from aifbench.models.lsuv import apply_lsuv
from aifbench.protocols.stage import Inputs, Stage
from aifbench.spec import catalogue
from aifbench.spec.settings import RunSpec

LSUV_BATCH = 128


def crop_of(spec: RunSpec) -> Crop:
    """A timm model brings its own preprocessing, and its own size unless one was given."""
    if spec.model.name is None:
        assert spec.image_size is not None
        return Crop(spec.image_size)
    config = pretrained_config(spec.model.name)
    return Crop(spec.image_size or config.input_size[-1], min(config.crop_pct, 1), config.interpolation)


def prepare(spec: RunSpec, dataset: Dataset) -> Dataset:
    if not dataset.holds_paths:
        return dataset
    crop = crop_of(spec)
    return converted(dataset, "pixels", astuple(crop), lambda split: decode_in_chunks(split.inputs, crop))


def random_model(spec: RunSpec, plan: Blueprint, **arguments: Any) -> Net:
    """The spec's model with its standard random weights."""
    seed_globally(spec.seed, "build")  # for timm's layers and activations' own parameters
    code = pkgutil.resolve_name(catalogue.about("model", spec.model.kind)["code"])
    model: Net = code(plan, **arguments)
    model.draw_weights(spec.seed)
    return model


def initial_model(spec: RunSpec, plan: Blueprint, inputs: Inputs) -> Net:
    """The model as training starts."""
    model = random_model(spec, plan)
    if hasattr(model, "mean_image"):
        total = sum(images.sum(0).double() for images, _ in inputs.train.in_order(256))
        model.mean_image.copy_(torch.as_tensor(total) / len(inputs.train))
    if spec.init == "lsuv":
        apply_lsuv(model, inputs.example(LSUV_BATCH)[0].cpu())
    return model


def stages(spec: RunSpec, plan: Blueprint, inputs: Inputs) -> list[Stage]:
    return [Stage("train", spec.recipe.epochs[0], spec.recipe.lr, lambda _: initial_model(spec, plan, inputs))]
