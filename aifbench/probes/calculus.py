"""Derivatives of a function of one variable, and where they jump."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

Scalar = Callable[[Tensor], Tensor]  # maps each entry on its own
HIGHEST_ORDER = 4
SUSPECTS, ZOOMS = 12, 6


def derivatives(f: Scalar, x: Tensor, order: int) -> list[Tensor]:
    """f, f′ and so on up to `order`, by autograd."""
    x = x.detach().requires_grad_()
    found = [f(x)]
    for step in range(order):
        if found[-1].requires_grad:
            found += torch.autograd.grad(found[-1].sum(), x, create_graph=step + 1 < order, materialize_grads=True)
        else:
            found.append(torch.zeros_like(x))
    return [each.detach() for each in found]


def _jumps(f: Scalar, order: int) -> bool:
    """Zoom in on the sharpest steps. A jump keeps its height, and a slope loses it."""
    # The offset keeps the grid off round numbers, where a derivative is a matter of convention.
    x = torch.linspace(-12, 12, 2401, dtype=torch.float64) + 0.00123456789
    steps = derivatives(f, x, order)[-1].diff()
    suspects = (steps[1:-1] - (steps[:-2] + steps[2:]) / 2).abs().nan_to_num(0).topk(SUSPECTS).indices + 1
    left, right = x[suspects], x[suspects + 1]
    for _ in range(ZOOMS):
        points = torch.lerp(left[:, None], right[:, None], torch.linspace(0, 1, 38, dtype=torch.float64))
        values = derivatives(f, points.flatten(), order)[-1].view_as(points)
        heights, where = values.diff().abs().nan_to_num(0).max(1, keepdim=True)
        left, right = points.gather(1, where)[:, 0], points.gather(1, where + 1)[:, 0]
    heights, rounding = heights[:, 0], 1e-7 * (1 + values.abs().amin(1))
    return bool(((heights > 1e-4 * steps[suspects].abs()) & (heights > rounding)).any())


def continuity(f: Scalar) -> int | Literal["smooth"] | None:
    """The highest order of derivative without a jump on [-12, 12]; `smooth` if none up to the fourth has one."""
    try:
        return next((order - 1 for order in range(HIGHEST_ORDER + 1) if _jumps(f, order)), "smooth")
    except (RuntimeError, NotImplementedError):  # the user's code cannot be differentiated that often
        return None
