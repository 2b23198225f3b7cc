"""MNIST, in torchvision's layout."""

from pathlib import Path

import numpy as np

from aifbench.data.dataset import Dataset, Split, from_official
from aifbench.data.download import Source, read_gzip
from aifbench.spec.settings import DatasetSpec

CHECKSUMS = {
    "train-images-idx3-ubyte": "sha256:ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte": "sha256:65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-images-idx3-ubyte": "sha256:0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte": "sha256:ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}


def load(spec: DatasetSpec, data_dir: Path) -> Dataset:
    source = Source(spec.url, data_dir / "MNIST" / "raw", CHECKSUMS)
    for name in source.missing():
        source.extract(f"{name}.gz", read_gzip)

    def split(stem: str) -> Split:
        images = np.frombuffer(source.read(f"{stem}-images-idx3-ubyte"), np.uint8, offset=16)
        labels = np.frombuffer(source.read(f"{stem}-labels-idx1-ubyte"), np.uint8, offset=8)
        return Split(images.reshape(-1, 28, 28, 1), labels)

    return from_official(split("train"), split("t10k"))
