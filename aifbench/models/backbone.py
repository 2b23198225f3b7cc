"""Making timm's models, with the preprocessing that their weights expect."""

import logging
from functools import cache

import timm
import torch
from timm.models import PretrainedCfg
from torch import Tensor, nn

from aifbench.spec.errors import BadInput, one_line, unknown

logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs every retry


@cache
def pretrained_config(name: str) -> PretrainedCfg:
    if not timm.is_model(name):
        raise unknown("timm model", name, timm.list_models())
    try:
        return timm.models.get_pretrained_cfg(name) or PretrainedCfg()
    except RuntimeError:
        raise unknown("timm model", name, timm.list_pretrained(f"{name.partition('.')[0]}.*")) from None


def create(name: str, pretrained: bool, classes: int, side: int) -> nn.Module:
    """With `classes=0` the model returns its pooled features."""
    size = {"img_size": side} if pretrained_config(name).fixed_input_size else {}
    try:
        return timm.create_model(name, pretrained=pretrained, num_classes=classes, **size)  # type: ignore[arg-type]
    except Exception as error:  # the hub's client has its own kinds
        hint = "fetch its weights with `aifbench data --weights` where there is a network, or " if pretrained else ""
        raise BadInput(f"cannot load {name} ({one_line(error)[:160]}); {hint}choose another model.name") from None


class Normalise(nn.Module):
    """Scales images as the weights expect. Grey ones broadcast to three channels."""

    def __init__(self, name: str) -> None:
        super().__init__()
        config = pretrained_config(name)
        self.mean = nn.Buffer(torch.tensor(config.mean).view(1, -1, 1, 1), persistent=False)
        self.std = nn.Buffer(torch.tensor(config.std).view(1, -1, 1, 1), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
