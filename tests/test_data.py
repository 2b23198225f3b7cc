"""MNIST and CIFAR-10: readers, splits, downloads and batches."""

import functools
import gzip
import http.server
import io
import pickle
import socket
import tarfile
import threading

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import torchvision
from helpers import aifbench

from aifbench.data import batches, load_dataset
from aifbench.data.batches import BatchSource, shift_and_flip
from aifbench.data.dataset import Split, balanced_rows
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import DatasetSpec

CPU = torch.device("cpu")


def load(name, folder, url=None):
    return load_dataset(DatasetSpec(name=name, url=url), folder)


@pytest.fixture
def mirror(tmp_path):
    """A folder, and its address on loopback."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_mnist_is_what_torchvision_reads_and_mnist5k_is_part_of_it(full_data):
    ours = load("mnist", full_data)
    train, test = (torchvision.datasets.MNIST(full_data, train=flag) for flag in (True, False))
    for split, source, rows in [
        (ours.train, train, slice(55000)),
        (ours.val, train, slice(55000, None)),
        (ours.test, test, slice(None)),
    ]:
        assert np.array_equal(split.inputs[..., 0], source.data[rows]) and np.array_equal(
            split.labels, source.targets[rows]
        )
    labels = {image.tobytes(): label for image, label in zip(train.data.numpy(), train.targets.tolist(), strict=True)}
    for split in load("mnist5k", full_data).splits:
        assert [labels[image.tobytes()] for image in split.inputs] == split.labels.tolist()


def test_mnist5k_splits_are_balanced_and_disjoint(tmp_path):
    splits = load("mnist5k", tmp_path).splits
    assert [np.bincount(split.labels).tolist() for split in splits] == [[350] * 10, [50] * 10, [100] * 10]
    assert len({image.tobytes() for split in splits for image in split.inputs}) == 5000


def test_cifar_reads_the_same_from_both_versions(full_data, tmp_path):
    binary = load("cifar10", full_data)
    assert [len(split) for split in binary.splits] == [45000, 5000, 10000]
    # Facts of the official files.
    assert binary.train.labels[:5].tolist() == [6, 9, 9, 4, 1] and binary.train.inputs[0, 0, 0].tolist() == [
        59,
        62,
        63,
    ]
    (tmp_path / "cifar-10-batches-py").mkdir()
    for path in (full_data / "cifar-10-batches-bin").glob("*.bin"):
        rows = np.fromfile(path, np.uint8).reshape(-1, 3073)
        (tmp_path / "cifar-10-batches-py" / path.stem).write_bytes(
            pickle.dumps({"data": rows[:, 1:], "labels": rows[:, 0].tolist()})
        )
    assert load("cifar10", tmp_path).fingerprint == binary.fingerprint
    assert [path.name for path in tmp_path.iterdir()] == ["cifar-10-batches-py"]


def test_mnist_downloads_from_a_mirror_and_never_leaves_half_a_file(full_data, mirror, tmp_path):
    served, url = mirror
    originals = sorted((full_data / "MNIST/raw").glob("*-ubyte"))
    for path in originals:
        (served / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    victim, raw = served / "t10k-images-idx3-ubyte.gz", tmp_path / "data/MNIST/raw"
    whole = victim.read_bytes()
    for damaged, cause in [(whole[:-500], "EOFError"), (gzip.compress(b"other data"), "checksum")]:
        victim.write_bytes(damaged)
        assert cause in aifbench("data", "mnist", "--url", url, "--data-dir", "data", cwd=tmp_path, status=2).stderr
        assert {path.name for path in raw.iterdir()} - {".lock"} == {
            "train-images-idx3-ubyte",
            "train-labels-idx1-ubyte",
        }
    victim.write_bytes(whole)
    done = aifbench("data", "MNIST", "--url", url, "--data-dir", "data", cwd=tmp_path)
    assert "55,000 training" in done.stdout and "%|" in done.stderr
    assert all((raw / path.name).read_bytes() == path.read_bytes() for path in originals)

    (raw / "t10k-labels-idx1-ubyte").write_bytes(b"\0\0\x08\x01")
    with pytest.raises(BadInput, match="t10k-labels-idx1-ubyte is truncated"):
        load("mnist", tmp_path / "data")


def test_cifar_downloads_from_a_mirror(full_data, mirror, tmp_path):
    served, url = mirror
    with tarfile.open(served / "cifar-10-binary.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add(full_data / "cifar-10-batches-bin", "cifar-10-batches-bin")
    assert load("cifar10", tmp_path / "data", url).fingerprint == load("cifar10", full_data).fingerprint


def test_imagenet20_is_built_from_fast_ais_archives(full_data, mirror, tmp_path):
    served, url = mirror
    dogs = {path.name for path in (full_data / "imagenet20/val").glob("n02[01]*")} - {"n02102040"}
    for stem in ("imagenette2-160", "imagewoof2-160"):
        with tarfile.open(served / f"{stem}.tgz", "w:gz", compresslevel=0) as archive:
            archive.addfile(tarfile.TarInfo(f"{stem}/val/n01440764/unlisted.JPEG"), io.BytesIO())
            for path in (full_data / "imagenet20").glob("*/*/*.JPEG"):
                if (path.parent.name in dogs) == ("woof" in stem):  # their splits are not ImageNet's
                    archive.add(path, f"{stem}/train/{path.parent.name}/{path.name}")
    built = load("imagenet20", tmp_path / "data", url)
    assert built.fingerprint == load("imagenet20", full_data).fingerprint
    assert [np.bincount(split.labels).tolist() for split in built.splits] == [
        [200] * 20,
        [25] * 20,
        [25] * 20,
    ]
    assert all("ILSVRC2012_val" in path for split in (built.val, built.test) for path in split.inputs)


def test_missing_data_without_a_network_names_the_way_out(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"dataset.url=http://127.0.0.1:{closed.getsockname()[1]}"
        error = aifbench("run", "model=resnet20", "data_dir=empty", url, cwd=tmp_path, status=2).stderr
    assert all(part in error for part in ("empty/cifar-10-batches-bin", "data_batch_1.bin", "dataset=mnist5k"))
    assert len(error.splitlines()) == 2 and not (tmp_path / "results").exists()


def test_shift_and_flip_is_a_crop_of_the_edge_padded_image():
    pixels = torch.randint(256, (49, 8, 8, 3), dtype=torch.uint8)
    shifts, flips = torch.cartesian_prod(torch.arange(-3, 4), torch.arange(-3, 4)), torch.arange(49) % 2 == 0
    padded = F.pad(pixels.movedim(-1, 1), [3] * 4, "replicate")
    for image, (down, right), flip, found in zip(
        padded, shifts + 3, flips, shift_and_flip(pixels, shifts, flips), strict=True
    ):
        crop = image[:, down : down + 8, right : right + 8]
        assert torch.equal(found.movedim(-1, 0), crop.flip(2) if flip else crop)


def test_an_epoch_has_each_image_once_and_streaming_gives_the_same_batches(monkeypatch):
    split = Split(np.random.default_rng(0).integers(256, size=(33, 6, 6, 3), dtype=np.uint8), np.arange(33))
    held = list(BatchSource(split, CPU, 6).shuffled(8, 0, 1, True, True))
    assert sorted(torch.cat([labels for _, labels in held]).tolist()) == list(range(33))
    assert [len(labels) for _, labels in held] == [8, 8, 8, 9]
    monkeypatch.setattr(batches, "HELD_BYTES", 0)
    torch.testing.assert_close(list(BatchSource(split, CPU, 6).shuffled(8, 0, 1, True, True)), held, rtol=0, atol=0)


def test_train_size_is_class_balanced():
    labels = np.repeat([0, 1, 2], [50, 3, 20])
    assert np.bincount(labels[balanced_rows(labels, 13)]).tolist() == [5, 3, 5]
    with pytest.raises(BadInput, match="from 3 to 73"):
        balanced_rows(labels, 74)
