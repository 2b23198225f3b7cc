"""Compiling a model: site by site on a CPU, and whole, with CUDA graphs, on a GPU.

On a CPU, a compiled model calls the same oneDNN convolutions as a plain one. Only the sites gain,
and sites of one shape share their kernels, within a model and across the runs of a worker.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from aifbench.models.base import Net
from aifbench.training.fused_site import FusedSite

Forward = Callable[[Tensor], Tensor]
# Compiling takes a few seconds and saves about a nanosecond for each value that passes a site.
VALUES_THAT_REPAY = 2e9
# Below this many values an image, calling a compiled kernel costs as much as it saves.
VALUES_AN_IMAGE = 10_000


def repays(model: Net, example: Tensor, images: int) -> bool:
    """Whether compiling is worth it, for runs that will train on `images` images in all."""
    values: list[int] = []
    hooks = [site.register_forward_hook(lambda _, x, y: values.append(y.numel())) for site in model.sites().values()]
    with torch.no_grad():
        model.eval()(example[:1])
    for hook in hooks:
        hook.remove()
    return sum(values) >= VALUES_AN_IMAGE and sum(values) * images >= VALUES_THAT_REPAY


def compile_model(model: Net, device: torch.device, batch_size: int) -> Forward:
    if device.type == "cpu":
        for site in model.sites().values():
            site.fused = FusedSite(batch_size)
        return model
    torch.compiler.reset()  # frees the last run's graphs
    graphed = torch.compile(model, mode="reduce-overhead", dynamic=False)
    return lambda inputs: (graphed if len(inputs) == batch_size else model)(inputs)


def uncompile(model: Net) -> Forward:
    for site in model.sites().values():
        site.fused = None
    return model
