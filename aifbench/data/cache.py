"""Results that are slow to compute, kept in the user's cache folder under a hash of what shapes them."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import filelock
import numpy as np
from tqdm import tqdm

from aifbench.data.dataset import Array, Dataset, Split
from aifbench.records.files import reading, replacing
from aifbench.spec.errors import BadInput
from aifbench.spec.ids import digest
from aifbench.spec.resolve import cache_dir


def cached_file(kind: str, key: object, write: Callable[[Path], object]) -> Path:
    """The file for `key`. The first process to ask writes it, and the others wait."""
    path = cache_dir() / kind / digest(key)
    if not path.exists():
        with filelock.FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with replacing(path) as draft:
                    write(draft)
    return path


def _stream_to(path: Path, chunks: Iterable[Array], rows: int, kind: str) -> None:
    """Write a .npy file chunk by chunk, so that memory stays flat."""
    with path.open("wb") as file, tqdm(total=rows, desc=kind, unit="image", disable=None, leave=False) as bar:
        for chunk in chunks:
            if file.tell() == 0:
                needed, free = rows * chunk[0].nbytes, shutil.disk_usage(path.parent).free
                if needed > free:
                    raise BadInput(
                        f"the cached {kind} need {needed / 1e9:.1f} GB, and {path.parent} has {free / 1e9:.1f}; "
                        "point AIFBENCH_CACHE at a larger disk"
                    )
                header = np.lib.format.header_data_from_array_1_0(chunk) | {"shape": (rows, *chunk.shape[1:])}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(chunk.tobytes())
            bar.update(len(chunk))


def converted(dataset: Dataset, kind: str, key: object, convert: Callable[[Split], Iterable[Array]]) -> Dataset:
    """`dataset` with its inputs converted once, and then mapped from disk."""

    def convert_split(name: str, split: Split) -> Split:
        path = cached_file(
            kind,
            (dataset.fingerprint, name, key),
            lambda draft: _stream_to(draft, convert(split), len(split), kind),
        )
        with reading(path):
            return Split(np.load(path, mmap_mode="r"), split.labels)

    return replace(
        dataset,
        train=convert_split("train", dataset.train),
        val=convert_split("val", dataset.val),
        test=convert_split("test", dataset.test),
    )
