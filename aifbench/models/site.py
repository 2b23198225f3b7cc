"""An activation site: the activation with the cheap steps around it, which can run as one kernel."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aifbench.activations.factory import ActFactory, spread

BYTE_VALUES = 256


class Site(nn.Module):
    """BatchNorm, shortcut, activation, 2×2 pooling and dropout, in that order; all but one are optional.

    It takes `width * act.shrink` channels on `axis`, and returns `width`.
    """

    def __init__(
        self,
        act: ActFactory,
        width: int,
        pool: str | None = None,
        dropout: float = 0,
        norm: bool = False,
        axis: int = 1,
    ) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(width * act.shrink) if norm else None
        self.act = act(width * act.shrink)
        self.shrink, self.grouping, self.elementwise = act.shrink, act.grouping, act.elementwise
        self.width, self.pool, self.dropout, self.axis = width, pool, dropout, axis
        # The trainer sets these two: a compiled twin of `plain`, and the dropout stream.
        self.fused: Callable[[Site, Tensor, Tensor | None, Tensor | None], Tensor] | None = None
        self.generator: torch.Generator | None = None

    def _draw_noise(self, x: Tensor) -> Tensor:
        """One random byte for each output. Eight come from each draw, the same compiled or not."""
        positions = [side // 2 if self.pool else side for side in x.shape[2:]]
        shape = torch.Size([len(x), *positions, self.width])
        words = torch.empty(-(-shape.numel() // 8), dtype=torch.int64, device=x.device)
        words.random_(-(2**63), None, generator=self.generator)
        return words.view(torch.uint8)[: shape.numel()].view(shape).movedim(-1, 1)

    def add_shortcut(self, x: Tensor, shortcut: Tensor | None) -> Tensor:
        """Each piece of a group gets the group's shortcut."""
        return x if shortcut is None else x + spread(shortcut, 1, self.shrink, self.grouping)

    def drop(self, y: Tensor, noise: Tensor | None) -> Tensor:
        """Zero the values whose random byte is low, and scale up the rest."""
        if noise is None:
            return y
        return y * (noise.to(y.dtype) >= self.dropout * BYTE_VALUES).to(y.dtype) / (1 - self.dropout)

    def plain(self, x: Tensor, shortcut: Tensor | None, noise: Tensor | None) -> Tensor:
        y = self.act(self.add_shortcut(x if self.norm is None else self.norm(x), shortcut))
        if self.pool is not None:
            y = F.max_pool2d(y, 2) if self.pool == "max" else F.avg_pool2d(y, 2)
        return self.drop(y, noise)

    def forward(self, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
        if self.axis != 1:
            x = x.movedim(self.axis, 1)
        noise = self._draw_noise(x) if self.training and self.dropout else None
        y = (self.fused or Site.plain)(self, x, shortcut, noise)
        return y if self.axis == 1 else y.movedim(1, self.axis)
