"""The Active Identity Function, accurate near 0 and finite everywhere."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def widened(x: Tensor) -> Tensor:
    """`x` in at least fp32."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _ratio(x: Tensor, eps: float) -> Tensor:
    """x²/(x²+eps). It has rounded to 1 long before the clamp, which only keeps out inf/inf."""
    square = (x * x).clamp_max_(torch.finfo(x.dtype).max / 4)
    return square.div_(square + eps)


class _AIF(torch.autograd.Function):
    """Saves only its input, where autograd would keep every intermediate."""

    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, eps: float, a: float) -> Tensor:
        wide = widened(x)
        return F.leaky_relu_(_ratio(wide, eps).mul_(wide), a).to(x.dtype)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, float, float], output: Tensor) -> None:
        x, ctx.eps, ctx.a = inputs
        ctx.save_for_backward(x)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:
        (x,) = ctx.saved_tensors
        wide = widened(x)
        ratio = _ratio(wide, ctx.eps)
        slope = torch.rsub(ratio, 3, alpha=2).mul_(ratio)  # the paper's equation 15, in terms of the ratio
        return torch.ops.aten.leaky_relu_backward(slope * grads[0], wide, ctx.a, False).to(x.dtype), None, None


class AIF(nn.Module):
    """s·x³/(x²+eps), where s is 1 for x ≥ 0 and `a` below."""

    def __init__(self, eps: float = 0.01, a: float = 0.1) -> None:
        super().__init__()
        if not 1e-30 <= eps <= 1e30:
            raise ValueError(f"eps should be greater than 0 (from 1e-30 to 1e30), not {eps}")
        if not math.isfinite(a):
            raise ValueError(f"a should be a finite number, not {a}")
        self.eps, self.a = float(eps), float(a)

    def forward(self, x: Tensor) -> Tensor:
        return _AIF.apply(x, self.eps, self.a)

    def extra_repr(self) -> str:
        return f"eps={self.eps}, a={self.a}"
