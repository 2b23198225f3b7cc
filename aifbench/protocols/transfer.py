"""Transfer learning. A frozen backbone's features are computed once, for all activations and seeds."""

import hashlib
from collections.abc import Iterator
from dataclasses import astuple
from functools import lru_cache

import numpy as np
import torch
from torch import nn

from aifbench.data.batches import to_float_images
from aifbench.data.cache import converted
from aifbench.data.dataset import Array, Dataset, Split
from aifbench.data.photos import CHUNK, decode_in_chunks
from aifbench.models.backbone import Normalise, create
from aifbench.protocols import scratch
from aifbench.protocols.scratch import crop_of, stages
from aifbench.spec.settings import RunSpec
from aifbench.training.hardware import configure, pick_device

__all__ = ["prepare", "stages"]


@lru_cache(maxsize=1)
def _frozen_backbone(name: str, side: int) -> tuple[nn.Module, str]:
    """The backbone, and a hash of its weights."""
    backbone = nn.Sequential(Normalise(name), create(name, True, 0, side)).eval()
    weights = hashlib.sha256()
    for tensor in backbone.state_dict().values():
        weights.update(tensor.numpy().tobytes())
    return backbone, weights.hexdigest()


def prepare(spec: RunSpec, dataset: Dataset) -> Dataset:
    if spec.model.swap == "all":
        return scratch.prepare(spec, dataset)
    crop = crop_of(spec)
    backbone, weights = _frozen_backbone(str(spec.model.name), crop.size)

    @torch.no_grad()
    def features(split: Split) -> Iterator[Array]:
        """Always in fp32, so that one cache serves every precision."""
        device = pick_device(spec.device)
        configure(device, torch.get_num_threads())
        backbone.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        held = () if dataset.holds_paths else np.split(split.inputs, range(CHUNK, len(split), CHUNK))
        for pixels in held or decode_in_chunks(split.inputs, crop):
            yield backbone(to_float_images(torch.tensor(pixels, device=device), crop.size)).cpu().numpy()

    return converted(dataset, "features", (spec.model.name, weights, astuple(crop)), features)
