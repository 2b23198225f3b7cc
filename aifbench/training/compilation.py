"""Speeding a trainer up: compiled kernels for its sites and convolutions and, on a GPU, a graph for its whole step.

A model that is compiled whole calls the same convolutions as a plain one, and shares nothing with the next.
Here, parts of one shape share their kernels, within a model and across the runs of a worker.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from aifbench.activations.custom import Guarded
from aifbench.data.batches import Batch
from aifbench.models.base import Net
from aifbench.models.site import Site
from aifbench.training import graphs, winograd
from aifbench.training.fused_site import FusedSite
from aifbench.training.loop import Trainer
from aifbench.training.purity import require_pure

# Compiling takes seconds. For each value that passes a site it saves a CPU about a nanosecond, and a GPU far less.
VALUES_THAT_REPAY = {"cpu": 2e9, "cuda": 2e11}
# Below this many values an image, calling a compiled kernel costs as much as it saves.
VALUES_AN_IMAGE = 10_000


@torch.no_grad()
def _visit_sites(model: Net, example: Tensor, visit: Callable[[Site, Tensor, Tensor], None]) -> None:
    """Show `visit` each site with its input and output."""
    hooks = [site.register_forward_hook(lambda site, x, y: visit(site, x[0], y)) for site in model.sites().values()]
    try:
        model.eval()(example)
    finally:
        for hook in hooks:
            hook.remove()


def repays(model: Net, example: Tensor, images: int) -> bool:
    """Whether compiling is worth it, for runs that will train on `images` images in all."""
    values: list[int] = []
    _visit_sites(model, example[:1], lambda site, x, y: values.append(y.numel()))
    return sum(values) >= VALUES_AN_IMAGE and sum(values) * images >= VALUES_THAT_REPAY[example.device.type]


def _for_winograd(trainer: Trainer) -> list[nn.Conv2d]:
    """A layer inside an activation belongs to its site's kernel."""
    if (trainer.device.type, trainer.precision) != ("cpu", "fp32"):
        return []
    return [layer for _, layer in trainer.model.layers_outside_sites() if winograd.suits(layer)]


def compile_kernels(trainer: Trainer, example: Batch) -> None:
    """If this raises, the trainer is as it was."""
    sites, batch_size = trainer.model.sites().values(), len(example[1])
    convolutions = _for_winograd(trainer)
    try:
        for site in sites:
            site.fused = FusedSite(batch_size)
        for layer in convolutions:
            vars(layer)["forward"] = partial(winograd.convolve, layer, batch_size)
        trainer.warm_up(example)
    except Exception:
        for site in sites:
            site.fused = None
        for layer in convolutions:
            del vars(layer)["forward"]
        raise


def record_steps(trainer: Trainer, example: Batch) -> None:
    """If this raises, the trainer is as it was. A graph would freeze whatever Python decides in a step."""
    if any(isinstance(site.act, Guarded) for site in trainer.model.sites().values()):
        _visit_sites(trainer.model, example[0][:2], lambda site, x, y: require_pure(site.act, x.movedim(site.axis, 1)))
    with graphs.refusing_to_wait():
        trainer.warm_up(example)
    trainer.train_step = graphs.replayed(trainer.train_step, trainer.dropout)
    trainer.evaluate_step = graphs.replayed(trainer.evaluate_step, trainer.dropout)
