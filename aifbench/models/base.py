"""What the training loop needs from any model."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aifbench.activations.factory import ActFactory
from aifbench.models.site import Site
from aifbench.spec.errors import BadInput
from aifbench.spec.ids import stream_seed
from aifbench.spec.settings import ModelSpec

Layer = nn.Conv2d | nn.Linear


@dataclass(frozen=True)
class Blueprint:
    """All that a model is built from."""

    shape: tuple[int, ...]  # of one input: (channels, side, side), or (features,)
    classes: int
    act: ActFactory
    options: ModelSpec

    def require_side(self, smallest: int) -> None:
        if self.shape[1] < smallest:
            raise BadInput(f"image_size={self.shape[1]} is refused: {self.options.kind} needs at least {smallest}")


class Net(nn.Module):
    """Maps a batch to one score a class."""

    # What LSUV makes `output_scale` at the start: far from saturation, yet not silent.
    unsaturated_scale = 0.5
    output_scale_power = 1  # how `output_scale` grows with the output layer's weights
    # A model that sets this gets the mean training image in it before training.
    mean_image: Tensor

    def draw_weight(self, weight: Tensor) -> None:
        nn.init.xavier_uniform_(weight)

    def draw_weights(self, seed: int) -> None:
        """Each layer draws from the seed and its own name, so equal shapes start equal in any model."""
        for name, layer in self.fresh_layers():
            torch.manual_seed(stream_seed(seed, "weights", name))
            self.draw_weight(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)

    def loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(scores.float(), labels)

    def output_scale(self, scores: Tensor) -> Tensor:
        return scores.std()

    def fresh_layers(self) -> Iterator[tuple[str, Layer]]:
        """The layers that start from random weights; the output layer comes last."""
        return self.layers_outside_sites()

    def layers_outside_sites(self) -> Iterator[tuple[str, Layer]]:
        inside_sites = tuple(f"{site}." for site in self.sites())
        for name, module in self.named_modules():
            if isinstance(module, Layer) and not name.startswith(inside_sites):
                yield name, module

    def sites(self) -> dict[str, Site]:
        return {name: module for name, module in self.named_modules() if isinstance(module, Site)}


def seed_globally(seed: int, *purpose: object) -> None:
    """Seed every generator that a user's activation might draw from."""
    derived = stream_seed(seed, *purpose)
    torch.manual_seed(derived)
    random.seed(derived)
    np.random.seed(derived % 2**32)


def flatten_positions(x: Tensor) -> Tensor:
    """In the order that channels-last memory already has, so nothing is copied."""
    return x.movedim(1, -1).flatten(1)
