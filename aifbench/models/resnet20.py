"""ResNet20 v1 (He et al., 2016), with projection shortcuts as in Keras's example."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from aifbench.activations.factory import ActFactory
from aifbench.models.base import Blueprint, Net
from aifbench.models.site import Site


class ConvUnit(nn.Module):
    """Convolution, BatchNorm and activation; a shortcut joins just before the activation."""

    def __init__(self, act: ActFactory, inputs: int, width: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, width * act.shrink, 3, stride, padding=1, bias=False)
        self.site = Site(act, width, norm=True)

    def forward(self, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
        return self.site(self.conv(x), shortcut)


class Projection(nn.Conv2d):
    """A 1×1 convolution of stride 2. Picking the pixels first makes its backward pass several times as fast."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.movedim(1, -1)[:, ::2, ::2].movedim(-1, 1))


class ResidualBlock(nn.Module):
    def __init__(self, act: ActFactory, inputs: int, width: int) -> None:
        super().__init__()
        stride = 1 if inputs == width else 2
        self.first = ConvUnit(act, inputs, width, stride)
        self.second = ConvUnit(act, width, width)
        self.projection = Projection(inputs, width, 1) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x), self.projection(x))


class ResNet20(Net):
    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        widths = [16] + [width for width in (16, 32, 64) for _ in range(3)]
        self.mean_image = nn.Buffer(torch.zeros(1, *plan.shape))
        self.stem = ConvUnit(plan.act, plan.shape[0], widths[0])
        self.blocks = nn.Sequential(*(ResidualBlock(plan.act, *pair) for pair in pairwise(widths)))
        self.output = nn.Linear(widths[-1], plan.classes)

    def draw_weight(self, weight: Tensor) -> None:
        nn.init.kaiming_normal_(weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.blocks(self.stem(x - self.mean_image)).mean((2, 3)))
