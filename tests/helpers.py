"""Ways to reach the product: through its installed command, or by building a model as a run would."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from aifbench.cli.compose import make_request
from aifbench.cli.overrides import read_overrides
from aifbench.run.setup import load_stages

COMMAND = shutil.which("aifbench", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
ROOT = Path(__file__).parent.parent
TINY = ["dataset=mnist5k", "train_size=100", "epochs=1", "image_size=12"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def aifbench(*arguments, cwd, status=0, env=None):
    done = subprocess.run([COMMAND, *map(str, arguments)], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def start(*arguments, cwd):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([COMMAND, *map(str, arguments)], cwd=cwd, start_new_session=True, **pipes)


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def results(folder):
    return [json.loads(path.read_text()) for path in sorted(Path(folder).rglob("result.json"))]


def assert_same_bits(first, second):
    def read(out):
        (folder,) = out.glob("*-seed0-*")
        metrics = [line.rpartition(",")[0] for line in (folder / "metrics.csv").read_text().splitlines()]
        return torch.load(folder / "weights.pt", weights_only=True), metrics, results(out)[0]["growth"]

    (weights, *rest), (other_weights, *other_rest) = read(first), read(second)
    torch.testing.assert_close(weights, other_weights, rtol=0, atol=0)
    assert rest == other_rest


def specs(*overrides, config_dir=None):
    return make_request(read_overrides(overrides, config_dir), config_dir).specs


def stages_of(*overrides):
    """The spec, inputs and stages of one run."""
    (spec,) = specs(*overrides)
    return spec, *load_stages(spec, torch.device("cpu"))


def build(*overrides):
    """The spec, inputs and last stage's model of one run, untrained."""
    spec, inputs, stages = stages_of(*overrides)
    model = None
    for stage in stages:
        model = stage.build(model)
    return spec, inputs, model
