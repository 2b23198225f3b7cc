"""Cheaper forms of softplus and Mish for compiled kernels, as accurate as fp32 allows.

Inductor's own call a general log1p and tanh, which take longer than the convolution before them.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten
SERIES_TERMS = 8  # the next is below 1e-8 of the sum


def softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """max(x, 0) + log1p(u), where u = exp(−|x|) is at most 1, so that 2·atanh(u / (2 + u)) converges quickly."""
    scaled = x * beta
    small = (-scaled.abs()).exp()
    z = small / (2 + small)
    series: Tensor | float = 0
    for term in reversed(range(SERIES_TERMS)):
        series = series * (z * z) + 2 / (2 * term + 1)
    return torch.where(scaled > threshold, x, (scaled.relu() + z * series) / beta)


def _mish_gate(x: Tensor) -> tuple[Tensor, Tensor]:
    """tanh(softplus(x)) and its derivative, from one exp. The gate has rounded to 1 long before the clamp."""
    grown = x.clamp_max(20).exp()
    rest = grown * (grown + 2)
    inverse = 1 / (rest + 2)
    return rest * inverse, 4 * (grown * inverse) * ((grown + 1) * inverse)


def mish(x: Tensor) -> Tensor:
    return x * _mish_gate(x)[0]


def mish_backward(grad: Tensor, x: Tensor) -> Tensor:
    gate, slope = _mish_gate(x)
    return grad * (gate + x.clamp_max(20) * slope)


CHEAPER: dict[Any, Callable[..., Tensor]] = {
    aten.softplus.default: softplus,
    aten.mish.default: mish,
    aten.mish_backward.default: mish_backward,
}
