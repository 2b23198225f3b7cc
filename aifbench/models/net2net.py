"""The networks that Net2Net (Chen et al., 2016) grows through, after Keras's MNIST example."""

from torch import Tensor, nn

from aifbench.models.base import Blueprint, Layer, Net, flatten_positions
from aifbench.models.site import Site

TEACHER = {"conv1": 64, "conv2": 64, "dense1": 64}
WIDER = TEACHER | {"conv1": 128, "dense1": 128}
DEEPER = {"conv1": 128, "conv2": 64, "conv3": 64, "dense1": 128, "dense2": 128}


class GrowingNet(Net):
    """Pools after the first convolution and after the last."""

    def __init__(self, plan: Blueprint, widths: dict[str, int] = TEACHER) -> None:
        super().__init__()
        self.widths = widths
        self.layers, self.activations = nn.ModuleDict(), nn.ModuleDict()
        inputs, side, _ = plan.shape
        last_conv = max(name for name in widths if name.startswith("conv"))
        for name, width in widths.items():
            outputs = width * plan.act.shrink
            is_conv = name.startswith("conv")
            self.layers[name] = nn.Conv2d(inputs, outputs, 3, padding=1) if is_conv else nn.Linear(inputs, outputs)
            self.activations[name] = Site(plan.act, width, pool="max" if name in ("conv1", last_conv) else None)
            inputs = width * (side // 4) ** 2 if name == last_conv else width
        self.layers["output"] = nn.Linear(inputs, plan.classes)

    def layer(self, name: str) -> Layer:
        layer = self.layers[name]
        assert isinstance(layer, Layer)
        return layer

    def forward(self, x: Tensor) -> Tensor:
        for name, site in self.activations.items():
            x = site(self.layers[name](flatten_positions(x) if name == "dense1" else x))
        return self.layers["output"](x)
