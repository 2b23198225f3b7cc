"""3×3 convolutions in a quarter of the multiplications: Winograd's F(4×4, 3×3), as in Lavin and Gray (2016).

A tile of 4×4 outputs is a sum of 36 products of transformed inputs and weights. So a layer is 36 matrix
products between two cheap transforms, and its backward pass is the same with each transform transposed.
It is for fp32 on a CPU. The transforms would magnify bf16's rounding, and on a GPU cuDNN chooses for itself.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeGuard

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aifbench.training.kernels import run_kernel

type Transform = tuple[tuple[int, ...], ...]

TILE = 4
POINTS = 6  # a row for each of 0, 1, −1, 2, −2 and infinity
OF_INPUTS: Transform = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
OF_OUTPUTS: Transform = ((1, 0, 0, 0), (1, 1, 1, 1), (1, -1, 1, -1), (1, 2, 4, 8), (1, -2, 4, -8), (0, 0, 0, 1))
_OF_TAPS = torch.tensor([(6, 0, 0), (-4, -4, -4), (-4, 4, -4), (1, 2, 4), (1, -2, 4), (0, 0, 24)])
OF_WEIGHTS = torch.kron(_OF_TAPS, _OF_TAPS) / 24**2
TILE_SUM = POINTS + 1  # the product whose output transform is all ones
ROWS, COLUMNS = -3, -2
FEWEST_CHANNELS = 32  # with fewer, the transforms cost more than they save
TILES_A_CHUNK = 256  # enough for the matrix products, and few enough to stay in the cache


def _mix(weights: Iterable[int], parts: Sequence[Tensor]) -> Tensor:
    first, *rest = (weight * part for weight, part in zip(weights, parts, strict=True) if weight)
    return sum(rest, first)


def _padded(x: Tensor, axis: int, before: int, after: int) -> Tensor:
    return F.pad(x, (0, 0) * (-axis - 1) + (before, after))


def _tiles(length: int, window: int) -> int:
    return math.ceil((length - window) / TILE) + 1


def _spread(transform: Transform, padding: int, x: Tensor) -> list[Tensor]:
    """From (image, row, column, channel) to (product, tile, channel)."""
    window = len(transform[0])
    for axis in (ROWS, COLUMNS):
        covered = (_tiles(x.shape[axis] + 2 * padding, window) - 1) * TILE + window
        x = _padded(x, axis, padding, covered - padding - x.shape[axis]).movedim(axis, 0)
        parts = [x[start : start + covered - window + 1 : TILE].movedim(0, axis) for start in range(window)]
        x = torch.stack([_mix(row, parts) for row in transform])
    return [x.view(POINTS**2, -1, x.shape[-1])]


def _gather(transform: Transform, padding: int, x: Tensor, bias: Tensor | None, out: Tensor) -> list[Tensor]:
    """The transpose of `_spread`, written into `out`."""
    window = len(transform[0])
    x = x.view(POINTS, POINTS, len(out), _tiles(out.shape[ROWS] + 2 * padding, window), -1, x.shape[-1])
    for axis in (COLUMNS, ROWS):
        parts = [_mix(column, x.unbind()) for column in zip(*transform, strict=True)]
        if overlaps := parts[TILE:]:  # they belong to the next tile's first pixels
            parts = [_padded(part, axis, 0, 1) for part in parts[:TILE]]
            for place, overlap in enumerate(overlaps):
                parts[place] = parts[place] + _padded(overlap, axis, 1, 0)
        x = torch.stack(parts, axis).flatten(axis - 1, axis).narrow(axis, padding, out.shape[axis])
    out.copy_(x if bias is None else x + bias)
    return []


def _compiled(function: Callable[..., list[Tensor]], transform: Transform, padding: int) -> Callable[..., Any]:
    identity = function, transform, padding, torch.get_num_threads()
    return partial(run_kernel, partial(function, transform, padding), identity)


class _Convolution(torch.autograd.Function):
    """Channels come last in x and in the result."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, padding: int, chunk: int) -> Tensor:
        spread, gather = _compiled(_spread, OF_INPUTS, padding), _compiled(_gather, OF_OUTPUTS, 0)
        taps = weight.permute(3, 2, 1, 0).flatten(0, 1)
        weights = (OF_WEIGHTS @ taps.flatten(1)).unflatten(1, taps.shape[1:])
        y = x.new_empty(len(x), *(side + 2 * padding - 2 for side in x.shape[1:3]), len(weight))
        for images, out in zip(x.split(chunk), y.split(chunk), strict=True):
            gather(spread(images)[0] @ weights, bias, out)
        ctx.save_for_backward(x, weights)
        ctx.padding, ctx.chunk = padding, chunk
        return y

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        x, weights = ctx.saved_tensors
        spread, spread_grad = _compiled(_spread, OF_INPUTS, ctx.padding), _compiled(_spread, OF_OUTPUTS, 0)
        gather, transposed = _compiled(_gather, OF_INPUTS, ctx.padding), weights.mT.contiguous()
        of_x, of_weights, of_bias = x.new_empty(x.shape), torch.zeros_like(weights), x.new_zeros(weights.shape[2])
        for images, grad, out in zip(*(each.split(ctx.chunk) for each in (x, grads[0], of_x)), strict=True):
            (of_products,) = spread_grad(grad)
            of_weights.baddbmm_(spread(images)[0].mT, of_products)
            of_bias += of_products[TILE_SUM].sum(0)
            gather(of_products @ transposed, None, out)
        of_weight = (OF_WEIGHTS.T @ of_weights.flatten(1)).view(3, 3, *weights.shape[1:]).permute(3, 2, 1, 0)
        return of_x, of_weight, of_bias if ctx.needs_input_grad[2] else None, None, None


def suits(layer: nn.Module) -> TypeGuard[nn.Conv2d]:
    return (
        type(layer) is nn.Conv2d
        and (layer.kernel_size, layer.stride, layer.dilation, layer.groups) == ((3, 3), (1, 1), (1, 1), 1)
        and (layer.padding, layer.padding_mode) in [((0, 0), "zeros"), ((1, 1), "zeros")]
        and min(layer.in_channels, layer.out_channels) >= FEWEST_CHANNELS
    )


def convolve(layer: nn.Conv2d, batch_size: int, x: Tensor) -> Tensor:
    """Stands in for the `forward` of a layer that suits. A last, short batch is not worth its kernels."""
    padding = int(layer.padding[0])
    sides = [side + 2 * padding - 2 for side in x.shape[2:]]
    tiles = math.prod(_tiles(side, TILE) for side in sides)
    # Tiles may overhang a small image, and few of them do not repay transforming the weights.
    is_cheaper = 2 * tiles * POINTS**2 <= 9 * math.prod(sides) and len(x) * tiles >= layer.in_channels
    if len(x) % batch_size or not is_cheaper:
        return nn.Conv2d.forward(layer, x)
    chunk = 2 ** math.ceil(math.log2(max(1, TILES_A_CHUNK / tiles)))
    y: Tensor = _Convolution.apply(x.movedim(1, -1), layer.weight, layer.bias, padding, chunk)
    return y.movedim(-1, 1)
