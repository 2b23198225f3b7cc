"""What only a GPU does: graphs of whole steps, and runs side by side. Neither may change a bit."""

import pytest
from helpers import aifbench, assert_same_bits, needs_gpu, results

pytestmark = needs_gpu
SMALL = ["dataset=mnist5k", "device=cuda", "epochs=3", "recipe.augment=true"]
AWKWARD = """
import random
import torch

def branching(x):
    return x.relu() if x.mean() > 0 else x.tanh()

def jittered(x):
    return x.relu() * random.uniform(0.9, 1.1)

def plain(x):
    return x * torch.sigmoid(x)
"""


@pytest.mark.parametrize("model", ["cnn", "resnet20", "capsnet", "net2net", "mobilenet"])
def test_graphed_runs_side_by_side_give_the_bits_of_plain_runs_alone(model, tmp_path):
    command = ["run", *SMALL, f"model={model}", "act=x*sigmoid(b*x); b=1", "image_size=32"]
    command += ["recipe.augment=false"] * (model == "mobilenet")
    assert "without a CUDA graph" not in aifbench(*command, "seed=range(4)", "out=packed", cwd=tmp_path).stderr
    aifbench(*command, "compile=false", "out=alone", cwd=tmp_path)
    assert_same_bits(tmp_path / "alone", tmp_path / "packed")
    assert [result["machines"][0]["concurrency"] for result in results(tmp_path / "packed")] == [4] * 4


def test_code_that_a_graph_would_freeze_trains_without_one(tmp_path):
    (tmp_path / "mine.py").write_text(AWKWARD)
    said = aifbench("run", *SMALL, "act=mine.py:branching,mine.py:jittered,mine.py:plain", cwd=tmp_path).stderr
    ungraphed = [line.split()[2] for line in said.splitlines() if "without a CUDA graph" in line]
    assert sorted(ungraphed) == ["branching", "jittered"]
    assert all(result["test_acc"] > 0.5 for result in results(tmp_path))
