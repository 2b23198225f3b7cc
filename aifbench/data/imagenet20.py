"""20 ImageNet classes, picked by a list of file names from fast.ai's Imagenette and Imagewoof."""

import lzma
from pathlib import Path

from aifbench.data import imagenet
from aifbench.data.dataset import Dataset
from aifbench.data.download import Source, read_tar
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import DatasetSpec

FINGERPRINT = "27af532d8aae9e02"


def _listed_files() -> dict[str, dict[str, str]]:
    """For each archive, the checksum of each file that is taken from it."""
    archives: dict[str, dict[str, str]] = {}
    for line in lzma.decompress(Path(__file__).with_name("imagenet20_files.txt.xz").read_bytes()).splitlines():
        archive, name, checksum = line.decode().split()
        archives.setdefault(archive, {})[name] = checksum
    return archives


def load(spec: DatasetSpec, data_dir: Path) -> Dataset:
    root = data_dir / "imagenet20"
    sources = {archive: Source(spec.url, root, files) for archive, files in _listed_files().items()}
    for archive, source in sources.items():
        if source.missing():
            source.extract(archive, read_tar, beside=data_dir)
    dataset = imagenet.read(root)
    if dataset.fingerprint != FINGERPRINT:
        for source in sources.values():
            for name in source.checksums:
                source.read(name)  # names the file that differs
        raise BadInput(f"{root} holds images that are not part of imagenet20; remove them, or use dataset=folder")
    return dataset
