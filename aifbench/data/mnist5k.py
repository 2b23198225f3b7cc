"""The 5,000 MNIST digits that ship with aifbench; see CREDITS.md."""

from pathlib import Path

import numpy as np

from aifbench.data.dataset import Dataset, Split, from_arrays, rank_in_class
from aifbench.spec.settings import DatasetSpec


def load(spec: DatasetSpec, data_dir: Path) -> Dataset:
    with np.load(Path(__file__).with_suffix(".npz")) as arrays:
        digits = Split(arrays["images"][..., None], arrays["labels"])
    rank = rank_in_class(digits.labels)
    return from_arrays(digits[rank < 350], digits[(rank >= 350) & (rank < 400)], digits[rank >= 400])
