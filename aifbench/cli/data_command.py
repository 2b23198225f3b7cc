"""aifbench data"""

__lazy_modules__ = ["aifbench.data", "aifbench.models.backbone"]

from pathlib import Path

from aifbench.cli import parser_for
from aifbench.data import load_dataset
from aifbench.models.backbone import create, pretrained_config
from aifbench.spec import catalogue
from aifbench.spec.resolve import data_dir
from aifbench.spec.settings import DatasetSpec

HELP = """\
examples:
  aifbench data cifar10
  aifbench data imagenet20                      with MobileNet's weights
  aifbench data mnist5k --weights resnet18      with those of any timm model
  aifbench data mnist --url https://mirror.example/mnist/"""


def main(arguments: list[str]) -> int:
    parser = parser_for("data", HELP)
    parser.add_argument("name", metavar="NAME", help=", ".join(catalogue.entries("dataset")))
    parser.add_argument("--data-dir", type=Path, help="default: $AIFBENCH_DATA, else your cache folder")
    parser.add_argument("--url", help="a mirror to download from")
    parser.add_argument("--path", type=Path, help="the folder of `imagenet` or `folder`")
    parser.add_argument("--weights", metavar="TIMM_NAME", help="pretrained weights to fetch too")
    options = parser.parse_args(arguments)
    name = catalogue.require("dataset", options.name)
    url = options.url or catalogue.entries("dataset")[name].get("url")
    dataset = load_dataset(DatasetSpec(name=name, url=url, path=options.path), data_dir(options.data_dir))
    train, val, test = map(len, dataset.splits)
    print(
        f"{name} is ready: {train:,} training, {val:,} validation and {test:,} test images in {dataset.classes} classes"
    )
    user = catalogue.about("dataset", name).get("weights_of")
    if weights := options.weights or (user and catalogue.entries("model")[user]["name"]):
        create(weights, pretrained=True, classes=0, side=pretrained_config(weights).input_size[-1])
        print(f"the weights of {weights} are ready")
    return 0
