"""A stage of a run, and the inputs that its stages share."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from aifbench.data.batches import Batch, BatchSource
from aifbench.data.dataset import Dataset, balanced_rows
from aifbench.models.base import Net
from aifbench.spec.settings import RunSpec


@dataclass(frozen=True)
class Stage:
    name: str
    epochs: int
    lr: float
    build: Callable[[Net | None], Net]  # from the stage before's model; both are on the CPU


class Inputs:
    """The three splits, ready to be batched on a device."""

    def __init__(self, spec: RunSpec, dataset: Dataset, device: torch.device) -> None:
        self.classes = dataset.classes
        size = spec.image_size if dataset.train.inputs.ndim == 4 else None
        rows = None if spec.train_size is None else balanced_rows(dataset.train.labels, spec.train_size)
        self.train = BatchSource(dataset.train, device, size, rows)
        self.val = BatchSource(dataset.val, device, size)
        self.test = BatchSource(dataset.test, device, size)
        self.shape = tuple(self.example(2)[0].shape[1:])

    def example(self, size: int) -> Batch:
        """A training batch with the classes mixed, the same for every seed."""
        return next(self.train.shuffled(size, seed=0, epoch=0))
