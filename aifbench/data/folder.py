"""A user's own images: one folder a class, with or without train, val and test above them."""

from pathlib import Path

from aifbench.data.dataset import Dataset
from aifbench.data.tree import Classes, from_files, hold_out, read_classes, subfolders
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import DatasetSpec

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def _read_splits(root: Path) -> dict[str, Classes]:
    folders = subfolders(root)
    if len(folders) == 1 and subfolders(only := next(iter(folders.values()))):
        return _read_splits(only) if only.name.lower() not in SPLIT_NAMES else {"train": read_classes(only)}
    # A class may be called "train" too; a split is a folder of folders.
    named = {path: SPLIT_NAMES[name.lower()] for name, path in folders.items() if name.lower() in SPLIT_NAMES}
    if not any(subfolders(path) for path in named):
        return {"train": read_classes(root)}
    if "train" not in named.values() or len(set(named.values())) < len(named):
        found = ", ".join(path.name for path in named)
        raise BadInput(f"{root} has the splits {found}; it needs one train, and at most one val and one test")
    return {split: read_classes(path) for path, split in named.items()}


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
