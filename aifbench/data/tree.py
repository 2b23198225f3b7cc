"""Image files in one folder a class: listing, splitting and fingerprinting them."""

import hashlib
import os
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from aifbench.data.cache import cached_file
from aifbench.data.dataset import Dataset, Split
from aifbench.data.photos import opened
from aifbench.spec.errors import BadInput

Classes = dict[str, list[str]]  # the paths of each class
LITTER = {"__macosx", "__pycache__", "@eadir", "$recycle.bin"}
# Pictures that Pillow cannot decode must be named, not passed over as litter.
OTHER_PICTURES = {".heic", ".heif", ".jxl", ".dng", ".cr2", ".nef", ".arw", ".dcm", ".svg"}
NOT_PICTURES = {".pdf", ".h5", ".hdf", ".mpg", ".mpeg", ".ps", ".eps", ".ico", ".icns"}


def _spelled(name: str) -> str:
    """macOS stores accents apart from their letters; both forms are one name."""
    return unicodedata.normalize("NFC", name)


def _visible(folder: Path | str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [entry for entry in entries if entry.name[0] != "." and entry.name.lower() not in LITTER]
    return sorted(kept, key=lambda entry: _spelled(entry.name))


def subfolders(folder: Path) -> dict[str, Path]:
    return {_spelled(entry.name): Path(entry) for entry in _visible(folder) if entry.is_dir()}


def images_in(folder: Path | str, nested: bool = True) -> list[str]:
    endings = (Image.registered_extensions().keys() | OTHER_PICTURES) - NOT_PICTURES
    found = []
    for entry in _visible(folder):
        if entry.is_dir():
            found += images_in(entry.path) if nested else []
        elif "." + entry.name.rpartition(".")[2].lower() in endings:
            found.append(entry.path)
    return found


def read_classes(folder: Path) -> Classes:
    if loose := images_in(folder, nested=False):
        raise BadInput(f"{loose[0]} lies outside any class folder; move it into one, or remove it")
    classes = {name: paths for name, path in subfolders(folder).items() if (paths := images_in(path))}
    if not classes:
        raise BadInput(f"{folder} holds no images; it needs one folder of images for each class")
    return classes


def hold_out(classes: Classes, counts: dict[str, int]) -> tuple[Classes, Classes]:
    """What stays, and `counts` files of each class, picked by a hash of their names."""
    kept, held = {}, {}
    for name, paths in classes.items():
        if counts[name] >= len(paths):
            raise BadInput(f"class '{name}' has too few images to split; add some, or remove the class")
        shuffled = sorted(paths, key=lambda path: hashlib.sha256(os.fsencode(_spelled(Path(path).name))).digest())
        chosen = set(shuffled[: counts[name]])
        kept[name] = [path for path in paths if path not in chosen]
        held[name] = [path for path in paths if path in chosen]
    return kept, held


def _content_hash(path: str) -> bytes:
    with opened(path):
        return hashlib.sha256(Path(path).read_bytes()).digest()


def _fingerprint(splits: list[Split]) -> str:
    """A hash of every file's content, which is read again only when the file system shows a change."""
    layout = hashlib.sha256(b"|".join(split.labels.tobytes() for split in splits))
    paths = [path for split in splits for path in split.inputs]
    listing = layout.copy()
    for path in paths:
        try:
            stat = os.stat(path)  # noqa: PTH116  (a million paths)
        except OSError as error:
            raise BadInput(f"{path} cannot be read ({error.strerror}); replace or remove it") from None
        listing.update(os.fsencode(f"{path} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"))

    def hash_contents(draft: Path) -> None:
        with ThreadPoolExecutor() as threads:
            for start in range(0, len(paths), 1024):
                layout.update(b"".join(threads.map(_content_hash, paths[start : start + 1024])))
        draft.write_text(layout.hexdigest()[:16])

    return cached_file("fingerprints", listing.hexdigest(), hash_contents).read_text()


def from_files(train: Classes, val: Classes, test: Classes) -> Dataset:
    """Classes are matched across the splits by name."""
    index = {name: label for label, name in enumerate(sorted(train))}
    if len(index) < 2:
        raise BadInput(f"the training images have only the class '{next(iter(index))}'; at least two are needed")
    splits = []
    for classes in (train, val, test):
        for name in sorted(classes.keys() - index.keys()):
            raise BadInput(f"class '{name}' ({classes[name][0]}) has no training images; add some, or rename it")
        rows = [(path, index[name]) for name in sorted(classes) for path in classes[name]]
        paths, labels = zip(*rows, strict=True)
        splits.append(Split(np.array(paths, object), np.array(labels, np.int64)))
    return Dataset(splits[0], splits[1], splits[2], len(index), _fingerprint(splits))
