"""What an activation does in a network: the gradient through many layers, and the shape of the loss."""

import torch
from torch import Tensor, nn

from aifbench.activations.factory import ActFactory
from aifbench.models.base import Net
from aifbench.models.lsuv import apply_lsuv
from aifbench.models.site import Site

DEPTH, WIDTH, BATCH, CLASSES, SEEDS = 56, 96, 64, 10, 3
INITIALISATIONS = ("He", "PyTorch's default", "LSUV")


class Perceptron(Net):
    """Dense layers with no shortcuts and no normalisation, so that nothing hides the activation."""

    def __init__(self, act: ActFactory, depth: int, width: int) -> None:
        super().__init__()
        hidden = [(nn.Linear(width, width * act.shrink), Site(act, width)) for _ in range(depth)]
        self.layers = nn.Sequential(*(each for pair in hidden for each in pair), nn.Linear(width, CLASSES))

    def draw_weight(self, weight: Tensor) -> None:
        nn.init.kaiming_normal_(weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)


def _gradient_sizes(model: Perceptron, x: Tensor, labels: Tensor) -> Tensor:
    weights = [layer.weight for _, layer in model.fresh_layers()][:-1]
    gradients = torch.autograd.grad(nn.functional.cross_entropy(model(x), labels), weights)
    return torch.stack(gradients).square().mean((1, 2)).sqrt()


def gradient_flow(act: ActFactory) -> dict[str, list[float]]:
    """At the start of training, on normal inputs and random labels: the geometric mean over seeds."""
    sizes = []
    for seed in range(SEEDS):
        torch.manual_seed(seed)
        x, labels = torch.randn(BATCH, WIDTH, dtype=torch.float64), torch.randint(CLASSES, (BATCH,))
        model = Perceptron(act, DEPTH, WIDTH)
        default = _gradient_sizes(model.double(), x, labels)
        model.float().draw_weights(seed)
        he = _gradient_sizes(model.double(), x, labels)
        apply_lsuv(model, x)
        sizes.append(torch.stack([he, default, _gradient_sizes(model, x, labels)]))
    means = torch.stack(sizes).log().mean(0).exp().tolist()
    return {name: [float(f"{size:.4g}") for size in row] for name, row in zip(INITIALISATIONS, means, strict=True)}


@torch.no_grad()
def loss_on_segment(act: ActFactory) -> tuple[float, float, float]:
    """The squared error of a two-unit network at its best weights, with the units swapped, and halfway.

    Both ends fit the targets exactly. A convex loss could be no higher in between.
    """
    torch.manual_seed(0)
    site = Site(act, 2).double().eval()
    x = torch.randn(256, 2, dtype=torch.float64)
    inward, outward = torch.randn(2, 2 * act.shrink, dtype=x.dtype), torch.tensor([1.0, -1.0], dtype=x.dtype)
    units = act.spread(torch.arange(2), 0)
    swapped = inward.clone()
    swapped[:, units == 0], swapped[:, units == 1] = inward[:, units == 1], inward[:, units == 0]
    targets = site(x @ inward) @ outward

    def loss(share: float) -> float:
        outputs = site(x @ inward.lerp(swapped, share)) @ outward.lerp(outward.flip(0), share)
        return round(float((outputs - targets).square().mean()), 6)

    return loss(0), loss(0.5), loss(1)
