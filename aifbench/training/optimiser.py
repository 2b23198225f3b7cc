"""A recipe's optimiser and learning-rate schedule."""

import math
from typing import Any

import torch

from aifbench.models.base import Net
from aifbench.spec.settings import Recipe

TAIL = 0.3  # linear_tail falls to zero over this last share of the steps
WARMUP = 0.05


def rate_factor(schedule: str, step: int, steps: int) -> float:
    """The share of the full rate at `step`, counted from 0 within its stage."""
    if schedule == "linear_tail":
        return min(1, (1 - step / steps) / TAIL)
    warmup = math.ceil(WARMUP * steps)
    if step < warmup:
        return (step + 1) / warmup
    return (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2


def make_optimiser(model: Net, recipe: Recipe) -> torch.optim.Optimizer:
    of_activations = dict.fromkeys(each for site in model.sites().values() for each in site.act.parameters())
    groups: list[dict[str, Any]] = [
        {"params": [each for each in model.parameters() if each not in of_activations]},
        {"params": list(of_activations), "weight_decay": 0.0},
    ]
    fused = next(model.parameters()).device.type != "meta"
    if recipe.optimizer == "adam":
        return torch.optim.Adam(groups, recipe.lr, weight_decay=recipe.weight_decay, fused=fused)
    nesterov = recipe.optimizer == "nesterov"
    return torch.optim.SGD(groups, recipe.lr, 0.9, weight_decay=recipe.weight_decay, nesterov=nesterov, fused=fused)
