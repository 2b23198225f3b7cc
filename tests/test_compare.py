"""`aifbench compare`, and the page of docs that leads through it."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from benchmarks.fabricate import fabricate, specs_of
from helpers import COMMAND, ROOT, aifbench, results

from aifbench.compare.trial import OpenTrial, Rules
from aifbench.report.comparisons import headline
from aifbench.report.contents import Contents


def searched(out, accuracy):
    """A trial of AIF against ReLU, on made-up runs whose accuracy is a function of activation and rate."""
    base, rival = (
        spec.but(dataset=spec.dataset.model_copy(update={"fingerprint": "made-up mnist"}))
        for spec in specs_of("act=aif,relu", f"out={out}")
    )
    trial = OpenTrial(base, Rules([base.act, rival.act], range(3), True, None, "aifbench compare"))
    while trial.best is None:
        for spec in trial.search_specs():
            fabricate(out, spec, accuracy(spec.act.name, spec.recipe.lr))
        trial.judge_finished_rounds()
    for spec in trial.final_specs():
        fabricate(out, spec, accuracy(spec.act.name, spec.recipe.lr))
    trial.save()
    contents = Contents(out)
    return contents.trials[0].arms, contents


def test_the_grid_grows_for_all_at_most_twice_and_flags_a_winner_on_its_edge(tmp_path):
    (aif, relu), contents = searched(
        tmp_path, lambda act, lr: 0.5 + 10 * lr if act == "aif" else 0.9 - 0.1 * (lr != 0.001)
    )
    assert (
        [each.lr for each in aif.search] == [each.lr for each in relu.search] == [0.000333, 0.001, 0.003, 0.009, 0.027]
    )
    assert [(arm.lr, arm.on_edge) for arm in (aif, relu)] == [(0.027, True), (0.001, False)]
    (experiment,) = contents.experiments  # the search stays out of the tables
    assert [list(entry.runs) for entry in experiment.entries] == [[0, 1, 2]] * 2
    assert "on the edge" in " ".join(contents.trial_notes(experiment))


def test_a_rate_that_diverged_cannot_win(tmp_path):
    (aif, relu), contents = searched(tmp_path, lambda act, lr: None if act == "aif" or lr > 0.002 else 0.5 + 100 * lr)
    assert (aif.lr, aif.final, relu.lr) == (None, [], 0.001)
    assert contents.comparisons[0][0].verdict == "unstable"


@pytest.mark.parametrize(
    "size",
    [
        ["image_size=12", "batch_size=64", "lr=0.003", "tune=false", "compile=false", "jobs=2"],
        pytest.param([], marks=pytest.mark.slow),
    ],
    ids=["small", "full"],
)
def test_linear_loses_to_relu_and_relu_as_a_formula_does_not(size, tmp_path):
    common = ["dataset=mnist5k", "epochs=3", "seeds=5", "against=[relu]", *size]
    same = aifbench("compare", "act=max(0,x)", *common, cwd=tmp_path).stdout
    assert "max(0,x) is the same function as relu" in same
    assert re.search(r"^verdict: (equivalent|inconclusive)", same, re.MULTILINE)
    second = aifbench("compare", "act=linear", *common, cwd=tmp_path)
    assert re.search(r"^verdict: worse: Linear loses to ReLU", second.stdout, re.MULTILINE)
    assert "Candidates tried on this test set in this folder: 2" in second.stdout
    assert size == [] or "relu seed" not in second.stderr  # the rival's runs are reused


def test_a_dry_run_trains_nothing(tmp_path):
    plan = aifbench(
        "compare",
        "act=aif",
        "dataset=mnist5k",
        "model=cnn,net2net",
        "image_size=8",
        "epochs=3",
        "compile=false",
        "dry_run=true",
        cwd=tmp_path,
    ).stdout
    assert "rivals: relu, swish, gelu, leaky_relu" in plan and "0.000333, 0.001, 0.003" in plan and "init=lsuv" in plan
    assert "estimate: 130 runs to train" in plan and results(tmp_path) == []


def test_the_commands_of_the_guide_lead_from_a_formula_to_latex(tmp_path):
    """Trials are shrunk by later overrides; all else runs as the page prints it."""
    page = (ROOT / "docs/test-your-activation.md").read_text()
    for name, code in re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code)
    env = os.environ | {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    small = {
        "run": " image_size=8 train_size=100 epochs=1",
        "compare": " image_size=8 train_size=100 epochs=1 seeds=2 against=[relu]",
    }
    lines = [line for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) for line in block.splitlines()]
    for line in lines:
        done = subprocess.run(
            line + small.get(line.split()[1], ""),
            shell=True,
            cwd=tmp_path,
            env=env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"
    report = tmp_path / "results/runs/report"
    assert "x*erf(softplus(x))" in (report / "table1.tex").read_text()
    (trial,) = [json.loads(path.read_text()) for path in tmp_path.glob("results/runs/trials/*.json")]
    assert [arm["act"] for arm in trial["arms"]] == ["x*erf(softplus(x))", "relu", "mish"]
    assert pd.read_csv(report / "table1.csv").query("experiment.str.startswith('Trial')").n.tolist() == [2] * 3
    assert list(report.glob("figures/search_*.pdf")) and list(report.glob("figures/learned_*.pdf"))


def test_an_unfinished_trial_has_no_winner(tmp_path):
    _, contents = searched(tmp_path, lambda act, lr: 0.9 if act == "aif" else 0.5)
    assert headline(contents.comparisons[0]).startswith("better")
    shutil.rmtree(next(tmp_path.glob("*relu-seed2-*")))
    assert headline(Contents(tmp_path).comparisons[0]).startswith("no verdict")
