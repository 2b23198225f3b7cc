"""ILSVRC 2012, with val/ sorted into class folders, or flat with Kaggle's LOC_val_solution.csv."""

__lazy_modules__ = ["pandas"]

from pathlib import Path

import pandas as pd

from aifbench.data.dataset import Dataset
from aifbench.data.tree import Classes, from_files, hold_out, images_in, read_classes
from aifbench.records.files import reading
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import DatasetSpec

SOLUTION = "LOC_val_solution.csv"
KAGGLE_IMAGES = Path("ILSVRC", "Data", "CLS-LOC")


def _label_flat_folder(images: list[str], root: Path) -> Classes:
    places = [root / "val", root, *list(root.absolute().parents)[:3]]
    solution = next((place / SOLUTION for place in places if (place / SOLUTION).exists()), None)
    if solution is None:
        raise BadInput(f"{root / 'val'} has no class folders; sort it into them, or put Kaggle's {SOLUTION} in {root}")
    with reading(solution):
        table = pd.read_csv(solution, sep=None, engine="python", dtype=str, encoding="utf-8-sig")
        table = table.rename(columns=lambda name: name.strip().lower()).dropna(how="all")
        if not {"imageid", "predictionstring"} <= set(table):
            raise ValueError("its first line should be ImageId,PredictionString")
        rows = zip(table["imageid"], table["predictionstring"], strict=True)
        synsets = {image.strip(): boxes.split()[0] for image, boxes in rows}
    classes: Classes = {}
    for image in images:
        if Path(image).stem not in synsets:
            raise BadInput(f"{solution} has no row for {image}; use the whole file, as Kaggle gives it")
        classes.setdefault(synsets[Path(image).stem], []).append(image)
    return classes


def read(root: Path) -> Dataset:
    """A pretrained backbone has seen every training image, so val/ gives both validation and test."""
    flat = images_in(root / "val", nested=False)
    official = _label_flat_folder(flat, root) if flat else read_classes(root / "val")
    test, val = hold_out(official, {name: max(1, len(paths) // 2) for name, paths in official.items()})
    return from_files(read_classes(root / "train"), val, test)


def load(spec: DatasetSpec, data_dir: Path) -> Dataset:
    given = spec.path or data_dir / "imagenet"
    for root in (given, given / KAGGLE_IMAGES):
        if (root / "train").is_dir() and (root / "val").is_dir():
            return read(root)
    raise BadInput(
        f"{given} lacks train/ and val/ of ILSVRC 2012, which you must get from image-net.org or Kaggle.\n"
        "Name your copy with dataset.path=DIR, or use dataset=imagenet20 or dataset=mnist5k."
    )
