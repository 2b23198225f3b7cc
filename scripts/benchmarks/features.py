"""The time and memory of everything that the yardstick has no counterpart for."""

import statistics
import subprocess
import sys
import time

from aifbench import load_runs
from benchmarks.fabricate import fabricate_paper
from benchmarks.harness import Bench, Rows


def startup(bench: Bench) -> Rows:
    fabricate_paper(bench.scratch / "runs", seeds=5)
    for arguments in (["--help"], ["list"], ["status", "runs"], ["run", "act=swsh"]):
        times = []
        for _ in range(5):
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "aifbench", *arguments], cwd=bench.scratch, capture_output=True)
            times.append(time.perf_counter() - start)
        yield {"command": " ".join(arguments), "s": statistics.median(times)}


def memory(bench: Bench) -> Rows:
    out = bench.new_path()
    sweep = ["act=aif,swish,relu,maxout", "seed=range(10)", "jobs=1", "compile=true", f"out={out}"]
    bench.alone("run", "dataset=mnist5k", "train_size=256", "epochs=1", *sweep)
    for seed, peak in load_runs(out).groupby("seed").peak_memory_mb.max().iloc[[0, 1, 4, 9]].items():
        yield {"in one worker, after run": 4 * (int(str(seed)) + 1), "resident MB": peak}


def transfer(bench: Bench) -> Rows:
    cache, out = str(bench.new_path()), bench.new_path()
    first = bench.alone("run", "model=mobilenet", "epochs=1", AIFBENCH_CACHE=cache)
    again = bench.alone("run", "model=mobilenet", "epochs=1", AIFBENCH_CACHE=cache)
    full = bench.alone("run", "model=mobilenet", f"out={out}", AIFBENCH_CACHE=cache)
    yield {
        "one pass through the backbone, s": first.seconds - again.seconds,
        "50 epochs, whole command, s": full.seconds,
        "test accuracy, %": 100 * load_runs(out).test_acc[0],
    }


def streaming(bench: Bench) -> Rows:
    """A tiny network at 128 px, so that decoding and reading weigh as much as they can."""
    for copies in (1, 10):
        folder, cache = bench.new_path(), bench.new_path()
        for path in (bench.data / "imagenet20").glob("*/*/*.JPEG"):
            (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
            for copy in range(copies):
                (folder / path.parent.name / f"{copy}{path.name}").symlink_to(path)
        model = [
            "model=timm",
            "model.name=test_convnext",
            "act=relu",
            "image_size=128",
            "epochs=1",
            "compile=false",
        ]
        racer = bench.alone("run", *model, "dataset=folder", f"dataset.path={folder}", AIFBENCH_CACHE=str(cache))
        yield {
            "images": 5000 * copies,
            "whole command, s": racer.seconds,
            "unpageable GB": racer.peak_unpageable / 1e9,
            "cache GB": sum(path.stat().st_size for path in cache.glob("*/*")) / 1e9,
        }


def report(bench: Bench) -> Rows:
    for seeds in (5, 50):
        folder = bench.new_path()
        fabricate_paper(folder, seeds)
        first, again = bench.alone("report", folder), bench.alone("report", folder)
        yield {
            "command": f"report, {30 * seeds:,} runs",
            "first time, s": first.seconds,
            "again, s": again.seconds,
        }
    first, again = (bench.alone("inspect", "x*erf(softplus(x))") for _ in range(2))
    yield {"command": "inspect", "first time, s": first.seconds, "again, s": again.seconds}


def trial(bench: Bench) -> Rows:
    """With a cold compile cache, as on a new machine."""
    out = bench.new_path()
    cold = str(bench.new_path())
    demo = [
        bench.alone("run", "experiment=demo", f"out={out}", TORCHINDUCTOR_CACHE_DIR=cold),
        bench.alone("report", out),
    ]
    yield {"command": "make demo, after installing", "s": sum(each.seconds for each in demo)}
    arguments = ["act=x*erf(softplus(x))", "dataset=mnist5k", "epochs=3", "seeds=5"]
    racer = bench.alone("compare", *arguments, TORCHINDUCTOR_CACHE_DIR=str(bench.new_path()))
    told = [line for line in racer.log.read_text().splitlines() if line.startswith(("estimate", "verdict"))]
    yield {"command": f"compare {' '.join(arguments)}", "s": racer.seconds, "it said": " / ".join(told)}
