"""Any timm classifier, with its hidden activations replaced."""

from collections.abc import Iterator

from torch import Tensor

from aifbench.models.backbone import Normalise, create
from aifbench.models.base import Blueprint, Layer, Net
from aifbench.models.swap import swap_activations


class TimmClassifier(Net):
    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        name, side = str(plan.options.name), plan.shape[1]
        self.pretrained = bool(plan.options.pretrained)
        self.normalise = Normalise(name)
        self.body = create(name, self.pretrained, plan.classes, side)
        swap_activations(self.body, plan.act, side)

    def draw_weights(self, seed: int) -> None:
        """timm drew them its own way, before any activation was swapped in."""

    def fresh_layers(self) -> Iterator[tuple[str, Layer]]:
        layers = list(super().fresh_layers())
        return iter(layers[-1:] if self.pretrained else layers)

    def forward(self, x: Tensor) -> Tensor:
        return self.body(self.normalise(x))
