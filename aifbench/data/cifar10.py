"""CIFAR-10, from its binary version or from the Python version that torchvision downloads."""

import pickle
from pathlib import Path

import numpy as np

from aifbench.data.dataset import Array, Dataset, Split, from_official
from aifbench.data.download import Source, matches, read_tar
from aifbench.records.files import reading
from aifbench.spec.settings import DatasetSpec

BINARY = {
    "data_batch_1.bin": "sha256:cee916563c9f80d84e3cc88e17fdc0941787f1244f00a67874d45b261883ada5",
    "data_batch_2.bin": "sha256:a591ca11fa1708a91ee40f54b3da4784ccd871ecf2137de63f51ada8b3fa57ed",
    "data_batch_3.bin": "sha256:bbe8596564c0f86427f876058170b84dac6670ddf06d79402899d93ceea26f67",
    "data_batch_4.bin": "sha256:014e562d6e23c72197cc727519169a60359f5eccd8945ad5a09d710285ff4e48",
    "data_batch_5.bin": "sha256:755304fc0b379caeae8c14f0dac912fbc7d6cd469eb67a1029a08a39453a9add",
    "test_batch.bin": "sha256:8e2eb146ae340b09e24670f29cabc6326dba54da8789dab6768acf480273f65b",
}
# What unpickling NumPy arrays takes. Anything else in a batch file is refused.
ARRAY_PARTS = {"_reconstruct", "_frombuffer", "ndarray", "dtype"}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        if (module.partition(".")[0] == "numpy" and name in ARRAY_PARTS) or (module, name) == (
            "_codecs",
            "encode",
        ):
            return super().find_class(module.replace("numpy.core", "numpy._core"), name)
        raise pickle.UnpicklingError(f"it names {module}.{name}")


def _pickled_as_binary(path: Path) -> bytes:
    """A batch of the Python version, checked against the same checksum as the binary one."""
    with reading(path), path.open("rb") as file:
        batch = _ArrayUnpickler(file, encoding="latin1").load()
        rows = np.column_stack([np.array(batch["labels"], np.uint8), batch["data"]]).tobytes()
        if not matches(rows, BINARY[f"{path.name}.bin"]):
            raise ValueError("its checksum is wrong")
        return rows


def _split(batches: list[bytes]) -> Split:
    rows: Array = np.frombuffer(b"".join(batches), np.uint8).reshape(-1, 3073)
    return Split(rows[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1).copy(), rows[:, 0].copy())


def load(spec: DatasetSpec, data_dir: Path) -> Dataset:
    source = Source(spec.url, data_dir / "cifar-10-batches-bin", BINARY)
    pickled = [data_dir / "cifar-10-batches-py" / name.removesuffix(".bin") for name in BINARY]
    if source.missing() and all(path.exists() for path in pickled):
        batches = [_pickled_as_binary(path) for path in pickled]
    else:
        if source.missing():
            source.extract("cifar-10-binary.tar.gz", read_tar, beside=data_dir)
        batches = [source.read(name) for name in BINARY]
    return from_official(_split(batches[:-1]), _split(batches[-1:]))
