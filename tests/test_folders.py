"""A user's own images, and ImageNet's layouts."""

import struct
import unicodedata
import zlib

import numpy as np
import pytest
from helpers import aifbench, results
from PIL import Image

from aifbench.data import folder, imagenet
from aifbench.data.photos import Crop, decode
from aifbench.spec.errors import BadInput
from aifbench.spec.settings import DatasetSpec

COLOURS = {"red": (200, 30, 30), "bleué": (30, 30, 200)}


def fill(root, counts, stem="image"):
    for name, count in counts.items():
        (root / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            Image.new("RGB", (20 + number, 16), COLOURS.get(name, (number, 0, 0))).save(
                root / name / f"{stem}{number}.png"
            )


def load(root):
    return folder.load(DatasetSpec(name="folder", path=root), root)


@pytest.mark.parametrize(
    ("name", "image", "kind", "expected"),
    [
        ("grey.jpg", Image.new("L", (30, 9), 90), "JPEG", (90, 90, 90)),
        ("cmyk.JPG", Image.new("CMYK", (9, 30), (255, 0, 0, 0)), "JPEG", (0, 255, 255)),
        ("clear.png", Image.new("RGBA", (9, 9), (255, 0, 0, 0)), "PNG", (255, 255, 255)),
        ("deep.png", Image.fromarray(np.full((9, 9), 0x8000, np.uint16)), "PNG", (128, 128, 128)),
        ("palette.gif", Image.new("RGB", (9, 9), (0, 255, 0)).quantize(), "GIF", (0, 255, 0)),
        ("png.JPEG", Image.new("RGB", (1, 1), (1, 2, 3)), "PNG", (1, 2, 3)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_decodes_to_the_colour_that_a_viewer_shows(name, image, kind, expected, tmp_path):
    image.save(tmp_path / name, kind)
    np.testing.assert_allclose(decode(str(tmp_path / name), Crop(8)), np.broadcast_to(expected, (8, 8, 3)), atol=2)


def test_exif_rotation_is_applied(tmp_path):
    white_on_the_left, exif = Image.new("L", (16, 16)), Image.Exif()
    white_on_the_left.paste(255, (0, 0, 8, 16))
    exif[0x0112] = 6  # shown a quarter turn clockwise
    white_on_the_left.save(tmp_path / "turned.jpg", exif=exif)
    pixels = decode(str(tmp_path / "turned.jpg"), Crop(16))
    assert pixels[:7].min() > 240 and pixels[9:].max() < 15


def test_a_folder_with_litter_trains(tmp_path):
    root = tmp_path / "mes photos, été"
    fill(root, {"red": 20, "bleué": 30, "__MACOSX": 1, ".ipynb_checkpoints": 1})
    for litter in ("red/._image0.png", "red/Thumbs.db", ".DS_Store", "notes.txt"):
        (root / litter).write_bytes(b"\0\5")
    assert [np.bincount(split.labels).tolist() for split in load(root).splits] == [[24, 16], [3, 2], [3, 2]]
    aifbench(
        "run",
        "dataset=folder",
        f"dataset.path={root}",
        "epochs=6",
        "batch_size=8",
        "image_size=8",
        cwd=tmp_path,
    )
    assert results(tmp_path / "results")[0]["test_acc"] == 1


def test_classes_are_matched_across_splits_by_name(tmp_path):
    fill(tmp_path / "Train", {"a": 10, "bleué": 10, "red": 10})
    fill(tmp_path / "VALID", {"red": 2, unicodedata.normalize("NFD", "bleué"): 1})
    dataset = load(tmp_path)
    assert dataset.val.labels.tolist() == [1, 2, 2] and [len(dataset.train), len(dataset.test)] == [27, 3]
    fill(tmp_path / "test", {"green": 1})
    with pytest.raises(BadInput, match="class 'green'"):
        load(tmp_path)


def test_a_class_may_be_called_train(tmp_path):
    fill(tmp_path, {"train": 5, "bus": 5})
    assert load(tmp_path).classes == 2


def test_unreadable_and_huge_images_are_named(tmp_path):
    fill(tmp_path, {"red": 4, "bleué": 4})
    good = (tmp_path / "red/image0.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 13_000, 13_000) + good[24:29]
    for content, cause in [
        (b"<html>", "not a readable"),
        (good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:], "150 megapixels"),
    ]:
        (tmp_path / "red/bad.png").write_bytes(content)
        with pytest.raises(BadInput, match=f"bad.png is .*{cause}"):
            load(tmp_path)
    (tmp_path / "red/bad.png").write_bytes(good[:-25])
    with pytest.raises(BadInput, match=r"bad\.png is not a readable"):
        decode(str(tmp_path / "red/bad.png"), Crop(8))


@pytest.mark.parametrize("dialect", ["{},{} 1 2 3 4 \n", '"{}";"{} 1 2 3 4"\r\n'])
def test_imagenet_reads_the_same_sorted_or_as_kaggle_has_it(tmp_path, dialect):
    root = tmp_path / "ILSVRC/Data/CLS-LOC"
    fill(root / "train", {"n01": 3, "n02": 3})
    for synset in ("n01", "n02"):
        fill(root / "val", {synset: 4}, stem=f"ILSVRC2012_val_{9 - int(synset[1:])}")
    spec = DatasetSpec(name="imagenet", path=tmp_path)
    in_folders = imagenet.load(spec, tmp_path)
    assert [split.labels.tolist() for split in in_folders.splits[1:]] == [[0, 0, 1, 1]] * 2
    rows = "\ufeffImageId" + (";" if ";" in dialect else ",") + "PredictionString\n"
    for path in sorted((root / "val").glob("*/*")):
        rows += dialect.format(path.stem, path.parent.name)
        path.rename(root / "val" / path.name)
    with pytest.raises(BadInput, match="LOC_val_solution"):
        imagenet.load(spec, tmp_path)
    (tmp_path / "LOC_val_solution.csv").write_text(rows.partition("\n")[2])
    with pytest.raises(BadInput, match="first line should be ImageId"):
        imagenet.load(spec, tmp_path)
    (tmp_path / "LOC_val_solution.csv").write_bytes(rows.encode())
    assert imagenet.load(spec, tmp_path).fingerprint == in_folders.fingerprint


def test_split_folders_are_never_taken_for_classes_or_dropped(tmp_path):
    for split in ("training_set", "test_set"):
        fill(tmp_path / split, {"a": 10, "b": 10, "c": 10})
    assert [len(split) for split in load(tmp_path).splits] == [27, 3, 30]
    for old, new in [("test_set", "eval"), ("training_set", "fit")]:
        (tmp_path / old).rename(tmp_path / new)
        with pytest.raises(BadInput, match="look like splits"):
            load(tmp_path)
