"""Transfer learning: three dense layers on a pretrained backbone."""

__lazy_modules__ = ["aifbench.models.backbone", "aifbench.models.swap"]  # timm takes seconds to import

from collections.abc import Iterator

from torch import Tensor, nn

from aifbench.models.backbone import Normalise, create
from aifbench.models.base import Blueprint, Layer, Net
from aifbench.models.site import Site
from aifbench.models.swap import swap_activations

HEAD_WIDTHS = (1024, 1024, 512)


class Transfer(Net):
    """Takes cached features with `swap=head`, and images with `swap=all`."""

    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        self.backbone: nn.Module = nn.Identity()
        inputs = plan.shape[0]
        if plan.options.swap == "all":
            name, side = str(plan.options.name), plan.shape[1]
            body = create(name, True, 0, side)
            swap_activations(body, plan.act, side)
            self.backbone = nn.Sequential(Normalise(name), body)
            inputs = int(body.head_hidden_size)  # type: ignore[arg-type]
        layers: list[nn.Module] = []
        for width in HEAD_WIDTHS:
            layers += [nn.Linear(inputs, width * plan.act.shrink), Site(plan.act, width)]
            inputs = width
        self.head = nn.Sequential(*layers, nn.Linear(inputs, plan.classes))

    def fresh_layers(self) -> Iterator[tuple[str, Layer]]:
        return ((name, layer) for name, layer in super().fresh_layers() if name.startswith("head."))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.backbone(x))
