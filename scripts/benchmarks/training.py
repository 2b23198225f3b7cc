"""Training speed, against the yardstick."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch

from aifbench.activations import AIF
from benchmarks.harness import Bench, Racer, Rows

ACTS = ["aif", "relu", "swish", "leaky_relu", "maxout", "x*sigmoid(x)"]
YARDSTICK_MODELS = {"cnn": 55_000, "resnet20": 45_000, "capsnet": 45_000}  # with their training images
VAL_SIZE = 5000
# The textbook style hands its data loaders a local function, which only a forked worker can use.
FORKING = (
    "import multiprocessing, runpy, sys; multiprocessing.set_start_method('fork');"
    "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)


def _train_size(bench: Bench, model: str) -> int:
    return round(YARDSTICK_MODELS.get(model, 55_000) * bench.options.share)


def _yardsticks_data(bench: Bench, model: str) -> Path:
    """The data folder, cut to the same number of training images as ours."""
    if bench.options.share == 1:
        return bench.data
    folder, count = bench.new_path(), _train_size(bench, model) + VAL_SIZE
    part = "MNIST/raw" if model == "cnn" else "cifar-10-batches-bin"
    (folder / part).mkdir(parents=True)
    for path in (bench.data / part).glob("t[1e]*"):
        (folder / part / path.name).symlink_to(path)
    if model == "cnn":
        for name, size in [
            ("train-images-idx3-ubyte", 16 + 784 * count),
            ("train-labels-idx1-ubyte", 8 + count),
        ]:
            (folder / part / name).write_bytes((bench.data / part / name).read_bytes()[:size])
    else:
        rows = b"".join(path.read_bytes() for path in sorted((bench.data / part).glob("data_batch_*.bin")))
        (folder / part / "data_batch_1.bin").write_bytes(rows[: 3073 * count])
    return folder


def _ours(bench: Bench, model: str, *overrides: str) -> Racer:
    # With fewer images, auto would decide otherwise than for the real thing.
    fewer = [f"train_size={_train_size(bench, model)}", "compile=true"] if bench.options.share < 1 else []
    return bench.aifbench("run", f"model={model}", "epochs=2", *fewer, *overrides)


def _experts(bench: Bench, data: Path, model: str, act: str, *flags: str) -> list[Racer]:
    """With and without --compile; the faster counts."""
    command = [bench.options.yardstick.absolute(), data, model, act, "expert", "--epochs", 2, *flags]
    return [bench.python(*command, "--compile"), bench.python(*command)]


def _epochs(bench: Bench, overrides: list[str], flags: list[str]) -> Rows:
    count = 5 if bench.on_gpu else 2
    overrides, flags = [*overrides, f"epochs={count}", "compile=true"], [*flags, "--epochs", str(count)]
    for model in bench.options.models:
        ours = {act: _ours(bench, model, f"act={act}", *overrides) for act in bench.options.acts}
        theirs, textbook = {}, []
        if model in YARDSTICK_MODELS and bench.options.yardstick:
            data = _yardsticks_data(bench, model)
            theirs = {act: _experts(bench, data, model, act, *flags) for act in ours if act in ("aif", "relu")}
            if bench.options.textbook:
                script = bench.options.yardstick.absolute()
                textbook = [bench.python("-c", FORKING, script, data, model, "aif", "textbook", *flags)]
        bench.race_epochs(*ours.values(), *(racer for pair in theirs.values() for racer in pair), *textbook)
        for act, racer in ours.items():
            row: dict[str, object] = {"model": model, "act": act, "s/epoch": racer.epoch_seconds}
            if "relu" in ours:
                row["over ReLU's"] = racer.epoch_seconds / ours["relu"].epoch_seconds
            if act in theirs:
                compiled, eager = (each.epoch_seconds for each in theirs[act])
                row |= {"expert --compile": compiled, "expert": eager}
                row["speed-up"] = min(compiled, eager) / racer.epoch_seconds
            if act == "aif" and textbook:
                row["over textbook"] = textbook[0].epoch_seconds / racer.epoch_seconds
            yield row | {"peak GB": racer.peak_resident / 1e9}


def epochs(bench: Bench) -> Rows:
    return _epochs(bench, [], [])


def fp32(bench: Bench) -> Rows:
    return _epochs(bench, ["precision=fp32"], ["--fp32"])


def sweeps(bench: Bench) -> Rows:
    """3 activations × 2 seeds × 2 epochs. For each activation, the yardstick's faster command counts twice."""
    for model in (each for each in ("cnn", "resnet20") if each in bench.options.models):
        ours, data = _ours(bench, model, "act=aif,swish,relu", "seed=0,1"), _yardsticks_data(bench, model)
        theirs = [_experts(bench, data, model, act) for act in ("aif", "swish", "relu")]
        for compiled, eager in theirs:
            compiled.rival, eager.rival = eager, compiled
        bench.race(ours, *(racer for pair in theirs for racer in reversed(pair)))
        six = sum(2 * min(racer.seconds for racer in pair) for pair in theirs)
        yield {
            "model": model,
            "one sweep, s": ours.seconds,
            "six commands, s": six,
            "speed-up": six / ours.seconds,
        }


def sizes(bench: Bench) -> Rows:
    """Runs of about ten seconds, at sizes that nothing was tuned for, and a cold compile cache."""
    short = ["run", "dataset=mnist5k", "epochs=3"]
    photos = [
        "dataset=folder",
        f"dataset.path={bench.data / 'imagenet20'}",
        "image_size=64",
        "epochs=2",
        "train_size=1000",
    ]
    cases = {
        "mnist5k, 3 epochs, defaults": [],
        "uncompiled": ["compile=false"],
        "compiled": ["compile=true"],
        "compiled, batch 32": ["compile=true", "batch_size=32"],
        "compiled, batch 512": ["compile=true", "batch_size=512"],
        "compiled, 1,000 photographs of 64 px": ["compile=true", *photos],
    }
    cold = {"TORCHINDUCTOR_CACHE_DIR": str(bench.new_path()), "AIFBENCH_CACHE": str(bench.new_path())}
    racers = {"compiled, cold cache": bench.alone(*short, "compile=true", **cold)}
    warm = {name: bench.aifbench(*short, *overrides, **cold) for name, overrides in cases.items()}
    bench.race(*warm.values())
    for name, racer in (racers | warm).items():
        yield {"run": name, "whole command, s": racer.seconds, "s/epoch": racer.epoch_seconds}


def kernel(bench: Bench) -> Rows:
    """Forward and backward on 2M values, in this process, in turns."""
    functions: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
        "the paper's one-liner": lambda x: torch.where(x >= 0, 1.0, 0.1) * x**3 / (x**2 + 0.01),
        "F.silu": torch.nn.functional.silu,
        "AIF()": AIF(),
        "AIF(), compiled": torch.compile(AIF()),
    }
    x, gradient = torch.randn(2**21, requires_grad=True), torch.randn(2**21)
    times: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(40):
        for name, function in functions.items():
            start = time.perf_counter()
            torch.autograd.grad(function(x), x, gradient)
            times[name].append(1000 * (time.perf_counter() - start))
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        yield {
            "function": name,
            "ms": median,
            "speed-up over the one-liner": medians["the paper's one-liner"] / median,
        }
