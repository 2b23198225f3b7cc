"""What every reader returns."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aifbench.spec.errors import BadInput

Array = NDArray[Any]
OFFICIAL_VAL_SIZE = 5000


@dataclass(frozen=True)
class Split:
    # One row an image: uint8 pixels (height, width, channel), backbone features, or a file's path.
    inputs: Array
    labels: Array

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array | slice) -> "Split":
        return Split(self.inputs[rows], self.labels[rows])


@dataclass(frozen=True)
class Dataset:
    train: Split
    val: Split
    test: Split
    classes: int
    fingerprint: str

    @property
    def splits(self) -> tuple[Split, Split, Split]:
        return self.train, self.val, self.test

    @property
    def holds_paths(self) -> bool:
        return self.train.inputs.ndim == 1


def from_arrays(train: Split, val: Split, test: Split) -> Dataset:
    """A data set that is fingerprinted by its pixels and labels, whichever files they came from."""
    fingerprint = hashlib.sha256()
    for split in (train, val, test):
        fingerprint.update(np.ascontiguousarray(split.inputs).data)
        fingerprint.update(split.labels.astype(np.uint8).data)
    return Dataset(train, val, test, int(train.labels.max()) + 1, fingerprint.hexdigest()[:16])


def from_official(train: Split, test: Split) -> Dataset:
    return from_arrays(train[:-OFFICIAL_VAL_SIZE], train[-OFFICIAL_VAL_SIZE:], test)


def rank_in_class(labels: Array) -> Array:
    """For each row, how many earlier rows have its label."""
    order = np.argsort(labels, kind="stable")
    rank = np.empty(len(labels), np.int64)
    rank[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return rank


def balanced_rows(labels: Array, size: int) -> Array:
    """`size` rows, taken from each class in turn. No seed has a say."""
    classes = len(np.unique(labels))
    if not classes <= size <= len(labels):
        raise BadInput(f"train_size={size} is refused: for this data set it should be from {classes} to {len(labels)}")
    return np.sort(np.lexsort((labels, rank_in_class(labels)))[:size])
