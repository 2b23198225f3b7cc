"""A teacher, then a wider network, then a deeper one."""

from collections.abc import Callable
from functools import partial

import torch

from aifbench.models.base import Blueprint, Net
from aifbench.models.growth import deepen, widen
from aifbench.models.net2net import DEEPER, WIDER, GrowingNet
from aifbench.protocols.scratch import initial_model, prepare, random_model
from aifbench.protocols.stage import Inputs, Stage
from aifbench.spec.ids import stream_seed
from aifbench.spec.settings import RunSpec

__all__ = ["prepare", "stages"]
STUDENT_RATE = 0.1  # of the teacher's


def stages(spec: RunSpec, plan: Blueprint, inputs: Inputs) -> list[Stage]:
    def grow(fill: Callable[..., None], widths: dict[str, int], old: Net | None) -> Net:
        new = random_model(spec, plan, widths=widths)
        assert isinstance(old, GrowingNet)
        torch.manual_seed(stream_seed(spec.seed, "growth", widths))
        fill(old, new, plan.act, noise=spec.model.noise, at_random=spec.model.growth == "random")
        return new

    (teacher, wider, deeper), lr = spec.recipe.epochs, spec.recipe.lr
    return [
        Stage("teacher", teacher, lr, lambda _: initial_model(spec, plan, inputs)),
        Stage("wider", wider, lr * STUDENT_RATE, partial(grow, widen, WIDER)),
        Stage("deeper", deeper, lr * STUDENT_RATE, partial(grow, deepen, DEEPER)),
    ]
