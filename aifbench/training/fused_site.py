"""`Site.plain` in as few passes over memory as it can be done.

Only a site's inputs are kept for the backward pass, which recomputes the activation and lets
autograd differentiate it. BatchNorm and pooling are written out, so that they join its loops.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call

from aifbench.activations.custom import Guarded
from aifbench.models.site import Site
from aifbench.training.kernels import run_kernel
from aifbench.training.purity import describe, require_pure

VECTOR_BYTES = 64
WIDE_DENSE = 256


def _per_channel(values: Tensor) -> Tensor:
    return values[:, None, None]


def _fold(x: Tensor, channels: int) -> Tensor:
    """The same channels-last memory as `channels` wide: neighbouring pixels side by side, or apart again."""
    return x.movedim(1, -1).reshape(len(x), x.shape[2], -1, channels).movedim(-1, 1)


def _pixels_a_vector(site: Site, x: Tensor) -> int:
    """16 bf16 channels fill half a vector, and half-filled loops are twice as slow."""
    pixels = VECTOR_BYTES // (x.shape[1] * x.element_size())
    foldable = x.is_cpu and site.elementwise and not site.pool and not site.dropout
    return pixels if foldable and pixels and x.shape[3] % pixels == 0 else 1


def _channel_mean(x: Tensor, pixels: int) -> Tensor:
    """Image by image, then over images: each thread reads its own stretch of memory, once."""
    means = x.sum((2, 3)).sum(0).view(pixels, -1).sum(0) / (x.numel() // x.shape[1] * pixels)
    return _tiled(means, pixels)


def _tiled(values: Tensor, pixels: int) -> Tensor:
    # as_strided makes Inductor store the copies; indexing them in place would not vectorise.
    # It must not meet a mere view, whose offset Inductor may drop.
    return values if pixels == 1 else values.repeat(pixels).as_strided([pixels * len(values)], [1])


def _channels_last(x: Tensor, dtype: torch.dtype) -> Tensor:
    return x.to(dtype).movedim(1, -1).contiguous().movedim(-1, 1)


def _norm_terms(norm: nn.BatchNorm2d, pixels: int, x: Tensor | None, *state: Tensor) -> list[Tensor]:
    """The mean, 1/sd, scale and shift of each folded channel, from the batch `x` or else the running statistics."""
    weight, bias, running_mean, running_var, batches = state
    mean, variance = running_mean, running_var
    if x is not None:
        channels, count = len(weight), x.numel() // len(weight)
        # About one of its own values, the one-pass variance does not cancel.
        pivot = x[0, :, x.shape[2] // 2, x.shape[3] // 2].float()
        centred = _fold(x, pixels * channels) - _per_channel(_tiled(pivot, pixels))
        offset, square = (_channel_mean(each, pixels)[:channels] for each in (centred, centred * centred))
        mean, variance = pivot + offset, (square - offset * offset).clamp_min(0)
        running_mean.lerp_(mean, norm.momentum or 0)
        running_var.lerp_(variance * count / (count - 1), norm.momentum or 0)
        batches.add_(1)
    inverse_sd = (variance + norm.eps).rsqrt()
    return [torch.stack([mean, inverse_sd, weight * inverse_sd, bias - mean * weight * inverse_sd]).repeat(1, pixels)]


def _norm_backward(x: Tensor, terms: Tensor, grad: Tensor, channels: int) -> list[Tensor]:
    """The gradients of BatchNorm's folded input, and of its weight and bias."""
    mean, inverse_sd, scale, _ = terms
    centred, count, pixels = x - _per_channel(mean), x.numel() // channels, x.shape[1] // channels
    of_bias, of_weight = _channel_mean(grad, pixels), _channel_mean(grad * centred, pixels) * inverse_sd
    of_x = (grad - _per_channel(of_bias) - centred * _per_channel(of_weight * inverse_sd)) * _per_channel(scale)
    return [of_x, of_weight[:channels] * count, of_bias[:channels] * count]


def _pool(y: Tensor, kind: str) -> tuple[Tensor, Tensor | None]:
    """The pooled values and, for max, which corner won: the first of equals, as in torch."""
    rows, columns = y.shape[2] // 2 * 2, y.shape[3] // 2 * 2
    best, *others = (y[:, :, row:rows:2, column:columns:2] for row in (0, 1) for column in (0, 1))
    if kind != "max":
        return sum(others, best) / 4, None
    winner = torch.zeros_like(best)
    for corner, value in enumerate(others, 1):
        winner, best = torch.where(value > best, corner, winner), torch.maximum(best, value)
    return best, winner


def _unpool(grad: Tensor, winner: Tensor | None, like: Tensor) -> Tensor:
    def enlarged(x: Tensor) -> Tensor:
        return x[:, :, :, None, :, None].expand(-1, -1, -1, 2, -1, 2)

    if winner is None:
        windows = enlarged(grad) / 4
    else:
        windows = torch.where(
            enlarged(winner) == torch.arange(4.0, device=grad.device).view(2, 1, 2), enlarged(grad), 0
        )
    return F.pad(windows.flatten(4).flatten(2, 3), (0, like.shape[3] % 2, 0, like.shape[2] % 2))


def _normalised(x: Tensor, terms: Tensor | None) -> Tensor:
    return x.float() if terms is None else x * _per_channel(terms[2]) + _per_channel(terms[3])


def _activate(site: Site, x: Tensor, shortcut: Tensor | None, state: list[Tensor]) -> Tensor:
    names = [name for name, _ in [*site.act.named_parameters(), *site.act.named_buffers()]]
    return functional_call(site.act, dict(zip(names, state, strict=True)), site.add_shortcut(x, shortcut))


def _refolded(images: Sequence[Tensor | None], before: int, after: int) -> list[Any]:
    return [each if each is None or before == after else _fold(each, after) for each in images]


def _forward(site: Site, x: Tensor, *rest: Any) -> list[Tensor | None]:
    """The output, and the winners of max-pooling."""
    shortcut, noise, terms, *state = rest
    widths = x.shape[1], x.shape[1] if terms is None else terms.shape[1]
    x, shortcut = _refolded([x, shortcut], *widths)
    y, winner = _activate(site, _normalised(x, terms), shortcut, state), None
    if site.pool is not None:
        y, winner = _pool(y, site.pool)
    outputs = [None if each is None else _channels_last(each, x.dtype) for each in (site.drop(y, noise), winner)]
    return _refolded(outputs, *reversed(widths))


def _backward(site: Site, grad: Tensor, winner: Tensor | None, x: Tensor, *rest: Any) -> list[Tensor | None]:
    """The gradients of x, the shortcut, BatchNorm's weight and bias, and the activation's state."""
    shortcut, noise, terms, *state = rest
    widths = x.shape[1], x.shape[1] if terms is None else terms.shape[1]
    x, shortcut, grad = _refolded([x, shortcut, grad], *widths)
    grad = site.drop(grad.float(), noise)
    if site.pool is not None:
        grad = _unpool(grad, winner, x)
    learned = [each.requires_grad for each in site.act.parameters()]
    with torch.enable_grad():
        pre = _normalised(x, terms).detach().requires_grad_()
        shortcut = None if shortcut is None else shortcut.float().detach().requires_grad_()
        state[: len(learned)] = [each.detach().requires_grad_(on) for each, on in zip(state, learned, strict=False)]
        leaves = [pre, shortcut, *state]
        wanted = [leaf for leaf in leaves if leaf is not None and leaf.requires_grad]
        found = torch.autograd.grad(_activate(site, pre, shortcut, state), wanted, grad, materialize_grads=True)
    by_leaf = dict(zip(wanted, found, strict=True))
    of_x, *of_norm = [by_leaf[pre], None, None] if terms is None else _norm_backward(x, terms, by_leaf[pre], widths[0])
    images = [None if each is None else _channels_last(each, x.dtype) for each in (of_x, by_leaf.get(shortcut))]
    return [*_refolded(images, *reversed(widths)), *of_norm, *map(by_leaf.get, state)]


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, site: Site, identity: str, noise: Tensor | None, x: Tensor, *rest: Any) -> Tensor:
        shortcut, weight, bias, *state = rest
        terms = None
        if (norm := site.norm) is not None:
            batch, statistics = x if norm.training else None, norm.buffers()
            pixels = _pixels_a_vector(site, x)
            which = ("norm", pixels, torch.get_num_threads())
            (terms,) = run_kernel(partial(_norm_terms, norm, pixels), which, batch, weight, bias, *statistics)
        y, winner = run_kernel(partial(_forward, site), (identity, "forward"), x, shortcut, noise, terms, *state)
        ctx.save_for_backward(winner, x, shortcut, noise, terms, *state)
        ctx.site, ctx.identity = site, identity
        return y

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        grad = grads[0] if grads[0].stride(1) == 1 else _channels_last(grads[0], grads[0].dtype)
        found = run_kernel(partial(_backward, ctx.site), (ctx.identity, "backward"), grad, *ctx.saved_tensors)
        return None, None, None, *found


class FusedSite:
    """Stands in for one site's `plain`. A last, short batch or a narrow dense layer is not worth a kernel."""

    def __init__(self, batch_size: int) -> None:
        self.batch_size, self.identity = batch_size, ""

    def __call__(self, site: Site, x: Tensor, shortcut: Tensor | None, noise: Tensor | None) -> Tensor:
        if len(x) % self.batch_size or (x.ndim == 2 and site.width < WIDE_DENSE):
            return site.plain(x, shortcut, noise)
        if not self.identity:
            require_pure(site.act, x)
            self.identity = repr([describe(site.act), site.pool, site.dropout, torch.get_num_threads()])
        # Only a user's code can tell training from evaluation.
        identity = f"{self.identity}{site.training}" if isinstance(site.act, Guarded) else self.identity
        affine = (None, None) if site.norm is None else (site.norm.weight, site.norm.bias)
        return _Fused.apply(site, identity, noise, x, shortcut, *affine, *site.act.parameters(), *site.act.buffers())
