"""Maxout (Goodfellow et al., 2013)."""

from functools import reduce

import torch
from torch import Tensor, nn


class Maxout(nn.Module):
    """The maximum of each `pool_size` consecutive entries along `axis`."""

    grouping = "neighbours"

    def __init__(self, pool_size: int = 2, axis: int = 1) -> None:
        super().__init__()
        if not isinstance(pool_size, int) or pool_size < 1:
            raise ValueError(f"pool_size should be a whole number of at least 1, not {pool_size}")
        self.pool_size, self.axis = pool_size, axis

    @property
    def shrink(self) -> int:
        return self.pool_size

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[self.axis] % self.pool_size:
            raise ValueError(
                f"axis {self.axis} has size {x.shape[self.axis]}, which pool_size={self.pool_size} does not divide"
            )
        pieces = x.movedim(self.axis, -1).unflatten(-1, (-1, self.pool_size)).unbind(-1)
        # Several times faster than amax over so short an axis. Tied inputs split their gradient.
        return reduce(torch.maximum, pieces).movedim(-1, self.axis)

    def extra_repr(self) -> str:
        return f"pool_size={self.pool_size}, axis={self.axis}"
