"""Times every feature through the command line, beside a yardstick script where it has a counterpart.

    python scripts/benchmark.py --yardstick PATH/yardstick.py            everything
    python scripts/benchmark.py startup report                           some sections

It prints Markdown. AIFBENCH_DATA must hold MNIST, CIFAR-10's binary version and imagenet20.
"""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

import torch
from benchmarks import features, training
from benchmarks.harness import Bench
from tabulate import tabulate

from aifbench.spec.resolve import data_dir

SECTIONS = {
    "startup": features.startup,
    "kernel": training.kernel,
    "epochs": training.epochs,
    "fp32": training.fp32,
    "sweeps": training.sweeps,
    "sizes": training.sizes,
    "memory": features.memory,
    "transfer": features.transfer,
    "streaming": features.streaming,
    "report": features.report,
    "trial": features.trial,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="default: all")
    parser.add_argument("--yardstick", type=Path, help="the plain PyTorch script to race against")
    parser.add_argument("--models", nargs="+", default=["cnn", "resnet20", "capsnet", "net2net"])
    parser.add_argument("--acts", nargs="+", default=training.ACTS)
    parser.add_argument("--share", type=float, default=1, help="of the training images, for both sides")
    parser.add_argument("--textbook", action="store_true", help="race the yardstick's slow style too")
    options = parser.parse_args()
    sections = options.sections or list(SECTIONS)
    if "sweeps" in sections and not options.yardstick:
        parser.error("the section sweeps needs --yardstick")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the racers end too
    for name in sections:
        with tempfile.TemporaryDirectory() as scratch:
            rows = []
            bench = Bench(Path(scratch), data_dir(None).absolute(), options, torch.cuda.is_available())
            for row in SECTIONS[name](bench):
                print(name, row, file=sys.stderr)  # a section can take an hour
                rows.append(row)
        print(f"## {name}\n\n{tabulate(rows, 'keys', 'github', floatfmt='.2f')}\n", flush=True)


if __name__ == "__main__":
    main()
