"""A capsule network (Sabour et al., 2017), after Keras's CIFAR-10 example."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aifbench.activations.aif import widened
from aifbench.models.base import Blueprint, Net
from aifbench.models.site import Site

CAPSULE_SIZE = 16
ROUTING_ROUNDS = 3
TINY = 1e-7  # keeps the gradient of a zero capsule's length finite


def length(capsules: Tensor) -> Tensor:
    return (capsules.square().sum(-1) + TINY).sqrt()


def squash(capsules: Tensor) -> Tensor:
    norm = length(capsules).unsqueeze(-1)
    return capsules * norm / (0.5 + norm.square())


def route(features: Tensor, transform: Tensor) -> tuple[Tensor, Tensor]:
    """Routing by agreement: the output capsules, and the couplings (image, class, position).

    `features` is (image, position, channel), and `transform` (class, capsule, channel). A vote is
    transform @ feature. All positions share the transform, so it is applied after summing over
    them, and the votes themselves are never formed. As in Keras's example, each round's
    agreement replaces the last.
    """
    agreement = features.new_zeros(len(features), len(transform), features.shape[1])
    for rounds_left in reversed(range(ROUTING_ROUNDS)):
        couplings = widened(agreement).softmax(1)
        capsules = squash(widened(torch.einsum("bkc,kdc->bkd", couplings @ features, transform)))
        if rounds_left:
            agreement = (features @ torch.einsum("bkd,kdc->bck", capsules, transform)).mT
    return capsules, couplings


class CapsNet(Net):
    unsaturated_scale = 0.3
    output_scale_power = 2  # a short capsule is squashed to about twice its squared length

    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        plan.require_side(14)
        layers: list[nn.Module] = []
        inputs = plan.shape[0]
        for width, pool in [(64, None), (64, "average"), (128, None), (128, None)]:
            layers += [nn.Conv2d(inputs, width * plan.act.shrink, 3), Site(plan.act, width, pool)]
            inputs = width
        self.convs = nn.Sequential(*layers)
        self.votes = nn.Linear(inputs, plan.classes * CAPSULE_SIZE, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        features = self.convs(x).movedim(1, -1).flatten(1, 2)
        capsules, _ = route(features, self.votes.weight.unflatten(0, (-1, CAPSULE_SIZE)))
        return length(capsules)

    def loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The margin loss: the right capsule should be longer than 0.9, the others shorter than 0.1."""
        right = labels[:, None] == torch.arange(scores.shape[1], device=labels.device)
        return torch.where(right, F.relu(0.9 - scores) ** 2, 0.5 * F.relu(scores - 0.1) ** 2).sum(1).mean()

    def output_scale(self, scores: Tensor) -> Tensor:
        """With few positions, one capsule wins every vote before the mean gets there, so the longest counts too."""
        return torch.maximum(scores.mean(), scores.amax(1).mean() / 2)
