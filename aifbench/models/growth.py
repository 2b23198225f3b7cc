"""Net2WiderNet and Net2DeeperNet: filling a larger network from a trained smaller one."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from aifbench.activations.factory import ActFactory
from aifbench.models.base import Layer
from aifbench.models.net2net import GrowingNet


def _by_channel(layer: Layer, channels: int) -> Tensor:
    """A view of the weights with the incoming channel last, also across the conv-to-dense boundary."""
    if isinstance(layer, nn.Conv2d):
        return layer.weight.movedim(1, -1)
    return layer.weight.unflatten(1, (-1, channels))


def _piece_rows(act: ActFactory, units: Tensor, width: int) -> Tensor:
    """The rows of a layer of `width` units that feed `units`, in the order that the activation groups them."""
    piece = torch.arange(act.shrink)
    if act.grouping == "neighbours":
        return (units[:, None] * act.shrink + piece).flatten()
    return (piece[:, None] * width + units).flatten()


def _jitter(layer: Layer, rows: Tensor, noise: float) -> None:
    """Exact copies get equal gradients, and would stay tied for ever."""
    layer.weight[rows] += noise * layer.weight.std() * torch.randn(layer.weight[rows].shape)


def _copy_activation(old: nn.Module, new: nn.Module, rows: Tensor, units: Tensor) -> None:
    """Parameters per channel follow their channel."""
    for before, after in zip(old.state_dict().values(), new.state_dict().values(), strict=True):
        grown = [axis for axis, size in enumerate(after.shape) if size != before.shape[axis]]
        for axis in grown:
            before = before.index_select(axis, rows if after.shape[axis] == len(rows) else units)
        after.copy_(before)


@torch.no_grad()
def widen(old: GrowingNet, new: GrowingNet, act: ActFactory, noise: float, at_random: bool) -> None:
    """Each new unit copies a random old one, and the copies share its outgoing weights.

    With `at_random`, new units keep the random weights that `new` came with, in and out.
    """
    # For each unit of `new`, the unit of `old` that it copies.
    origins = {
        name: torch.cat([torch.arange(width), torch.randint(width, (new.widths[name] - width,))])
        for name, width in old.widths.items()
    }
    for below, name in pairwise(["", *old.layers]):
        source, target = old.layer(name), new.layer(name)
        rows, is_copy = torch.arange(len(source.weight)), torch.zeros(len(source.weight), dtype=torch.bool)
        if name in origins:
            units, width = origins[name], old.widths[name]
            rows = _piece_rows(act, units, width)
            is_copy = act.spread(torch.arange(len(units)) >= width, 0)
            _copy_activation(old.activations[name], new.activations[name], rows, units)
        inputs = origins[below] if below else torch.arange(source.weight.shape[1])
        old_inputs = int(inputs.max()) + 1
        weights, filled = _by_channel(source, old_inputs), _by_channel(target, len(inputs))
        assert source.bias is not None and target.bias is not None
        if at_random:
            filled[~is_copy, ..., :old_inputs] = weights
            target.bias[~is_copy] = source.bias
        else:
            filled.copy_(weights[rows][..., inputs] / inputs.bincount()[inputs])
            target.bias.copy_(source.bias[rows])
            _jitter(target, is_copy, noise)


@torch.no_grad()
def deepen(old: GrowingNet, new: GrowingNet, act: ActFactory, noise: float, at_random: bool) -> None:
    """The new layers start as the identity, which keeps the outputs only where f(f(x)) = f(x)."""
    new.load_state_dict(old.state_dict(), strict=False)
    if at_random:
        return
    for name in [name for name in new.widths if name not in old.widths]:
        layer, width = new.layer(name), new.widths[name]
        centre = layer.weight.zero_()[:, :, 1, 1] if isinstance(layer, nn.Conv2d) else layer.weight
        centre.copy_(act.spread(torch.eye(width), 0))
        rows = torch.arange(width * act.shrink)
        piece = rows % act.shrink if act.grouping == "neighbours" else rows // width
        _jitter(layer, piece > 0, noise)
