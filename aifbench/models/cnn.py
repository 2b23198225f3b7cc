"""The paper's CNN, after Keras's MNIST example."""

from torch import Tensor, nn

from aifbench.models.base import Blueprint, Net, flatten_positions
from aifbench.models.site import Site


class CNN(Net):
    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        plan.require_side(6)
        channels, side, _ = plan.shape
        act, wider = plan.act, plan.act.shrink
        self.conv1 = nn.Conv2d(channels, 32 * wider, 3)
        self.site1 = Site(act, 32)
        self.conv2 = nn.Conv2d(32, 64 * wider, 3)
        self.site2 = Site(act, 64, pool="max", dropout=0.25)
        self.dense = nn.Linear(64 * ((side - 4) // 2) ** 2, 128 * wider)
        self.site3 = Site(act, 128, dropout=0.5)
        self.output = nn.Linear(128, plan.classes)

    def forward(self, x: Tensor) -> Tensor:
        x = self.site2(self.conv2(self.site1(self.conv1(x))))
        return self.output(self.site3(self.dense(flatten_positions(x))))
