"""A user's own images: one folder a class, with or without train, val and test above them."""

import re
from pathlib import Path

from aifbench.data.dataset import Dataset
from aifbench.data.tree import Classes, from_files, hold_out, images_in, read_classes, subfolders
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import DatasetSpec

SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def _split_named(name: str) -> str | None:
    """Also in names such as training_set and seg_test."""
    splits = {SPLIT_WORDS[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else None


def _read_splits(root: Path) -> dict[str, Classes]:
    folders = [path for path in subfolders(root).values() if images_in(path)]
    if len(folders) == 1 and subfolders(only := folders[0]):  # train/ alone, or an archive's wrapper
        return {"train": read_classes(only)} if _split_named(only.name) == "train" else _read_splits(only)
    # A class may be called "train" too; a split is a folder of folders.
    nested = [path for path in folders if subfolders(path) and not images_in(path, nested=False)]
    alike = len(nested) == len(folders) > 1 and len({tuple(subfolders(path)) for path in nested}) == 1
    if not alike and not any(_split_named(path.name) for path in nested):
        return {"train": read_classes(root)}
    splits = {_split_named(path.name): path for path in folders}
    if None in splits or "train" not in splits or len(splits) < len(folders):
        raise BadInput(
            f"{root} holds {', '.join(path.name for path in folders)}, which look like splits. "
            "Keep one train, and at most one val and one test; if they are classes, put them inside train/"
        )
    return {str(split): read_classes(path) for split, path in splits.items()}


def load(spec: DatasetSpec, data_dir: Path) -> Dataset:
    if spec.path is None or not spec.path.is_dir():
        cause = f"{spec.path} is not a folder" if spec.path else "dataset=folder needs a folder"
        raise BadInput(f"{cause}; set dataset.path=DIR, with one folder of images for each class in DIR")
    splits = _read_splits(spec.path)
    tenth = {name: max(1, round(len(paths) / 10)) for name, paths in splits["train"].items()}
    for split in ("test", "val"):
        if split not in splits:
            splits["train"], splits[split] = hold_out(splits["train"], tenth)
    return from_files(splits["train"], splits["val"], splits["test"])
