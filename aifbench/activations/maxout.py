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

    def _pieces(self, x: Tensor) -> tuple[Tensor, ...]:
        return x.unflatten(-1, (-1, self.pool_size)).unbind(-1)

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[self.axis] % self.pool_size:
            raise ValueError(
                f"axis {self.axis} has size {x.shape[self.axis]}, which pool_size={self.pool_size} does not divide"
            )
        # Several times faster than amax over so short an axis. Tied inputs split their gradient.
        return reduce(torch.maximum, self._pieces(x.movedim(self.axis, -1))).movedim(-1, self.axis)

    def extra_repr(self) -> str:
        return f"pool_size={self.pool_size}, axis={self.axis}"


class MaxoutInBlocks(Maxout):
    """Maxout as the models hold it: all first pieces, then all second pieces, and so on.

    The network is the same, with the rows of the layer before in another order. Whole blocks
    vectorise, where neighbours do not, and that makes a site three times as fast.
    """

    grouping = "halves"

    def _pieces(self, x: Tensor) -> tuple[Tensor, ...]:
        return x.chunk(self.pool_size, -1)
