"""Data sets: readers, fixed splits, and batches."""

import pkgutil
from functools import lru_cache
from pathlib import Path

from aifbench.data.dataset import Dataset
from aifbench.spec import catalogue
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import DatasetSpec


@lru_cache(maxsize=3)  # a worker's runs share their data
def _read(spec: DatasetSpec, data_dir: Path) -> Dataset:
    return pkgutil.resolve_name(catalogue.about("dataset", spec.name)["code"])(spec, data_dir)


def load_dataset(spec: DatasetSpec, data_dir: Path) -> Dataset:
    """Read a data set, after fetching it if need be."""
    dataset = _read(spec.model_copy(update={"fingerprint": None}), data_dir)
    if spec.fingerprint not in (None, dataset.fingerprint):
        raise BadInput(f"the files of data set {spec.name} changed after the command started; start it again")
    return dataset
