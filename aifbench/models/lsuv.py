"""Layer-sequential unit variance (Mishkin and Matas, 2016), so that no activation wins by suiting a scale."""

import copy

import torch
from torch import Tensor, nn

from aifbench.models.base import Layer, Net


def _scale(layer: Layer, factor: Tensor | float) -> None:
    for parameter in layer.parameters():
        parameter.mul_(factor)


def _to_unit_variance(layer: Layer, inputs: object, output: Tensor) -> Tensor:
    spread = output.std()
    if not 0 < spread < torch.inf:  # silent or broken: no factor helps, and training will tell
        return output
    _scale(layer, 1 / spread)
    return output / spread


@torch.no_grad()
def apply_lsuv(model: Net, batch: Tensor) -> None:
    """Rescale the fresh layers in one pass; each sees the layers before it already rescaled."""
    *hidden, (_, output) = model.fresh_layers()
    buffers = copy.deepcopy(dict(model.named_buffers()))
    model.eval()  # no dropout, but BatchNorm as it will be in training
    for module in model.modules():
        if isinstance(module, nn.modules.batchnorm._BatchNorm):
            module.training = True
    hooks = [layer.register_forward_hook(_to_unit_variance) for _, layer in hidden]
    # From below: oversized votes let one capsule win them all, and then the mean length is small too.
    _scale(output, 1e-3)
    scores = model(batch)
    for hook in hooks:
        hook.remove()
    for _ in range(30):
        ratio = float(model.unsaturated_scale / model.output_scale(scores))
        if abs(ratio - 1) < 0.02 or not 0 < ratio < torch.inf:
            break
        _scale(output, ratio ** (1 / model.output_scale_power))
        scores = model(batch)
    for name, buffer in model.named_buffers():
        buffer.copy_(buffers[name])
    model.train()
