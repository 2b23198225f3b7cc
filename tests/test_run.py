"""`aifbench run`, through the installed command."""

import csv
import json
import os

import pytest
import torch
import yaml
from helpers import ROOT, TINY, aifbench, results

from aifbench import load_runs
from aifbench.activations.check import settle_activations
from aifbench.spec.activation import act_spec
from aifbench.spec.errors import BadInput

AWKWARD = '50% <b>&_$x$ ${y}, "it\'s"'
USER_CODE = """
import torch
from torch import nn

class PerChannel(nn.Module):
    def __init__(self, channels, start=0.5):
        super().__init__()
        self.slope = nn.Parameter(torch.full((channels,), start))

    def forward(self, x):
        return torch.where(x > 0, x, x * self.slope.view(-1, *[1] * (x.ndim - 2)))

def in_place(x):
    return x.relu_()

def halved(x):
    return x[:, ::2]

def detached(x):
    return x.detach()

def out_of_memory(x):
    if len(x) > 50:
        raise MemoryError("no room")
    return x

def fatal(x):
    if len(x) > 50:
        import os
        os.kill(os.getpid(), 9)
    return x
"""


def test_a_sweep_records_skips_and_survives_damage(tmp_path):
    command = ["run", "-m", *TINY, "epochs=2", "act=AIF,aif,maxout", "seed=range(2)", "out=mes résultats"]
    first, out = aifbench(*command, cwd=tmp_path), tmp_path / "mes résultats"
    assert [path.name for path in tmp_path.iterdir()] == [out.name]
    assert (
        "Maxout" in first.stdout
        and "epoch 2/2" in first.stderr
        and "on cpu" in first.stderr
        and "\r" not in first.stderr
    )
    frame = load_runs(out)
    assert sorted(zip(frame.act, frame.seed, frame.status, strict=True)) == [
        (act, seed, "done") for act in ("aif", "maxout") for seed in (0, 1)
    ]
    assert frame.setting_id.nunique() == 1

    folder = next(out.glob("cnn-mnist5k-aif-seed0-*"))
    result = json.loads((folder / "result.json").read_text())
    rows = list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))
    assert list(rows[0]) == [
        "stage",
        "epoch",
        "train_loss",
        "train_acc",
        "val_loss",
        "val_acc",
        "lr",
        "seconds",
    ]
    assert [row["epoch"] for row in rows] == ["1", "2"]
    assert (folder / "test_correct.txt").read_text().count("1") / 1000 == result["test_acc"]
    assert (
        sum(each.numel() for each in torch.load(folder / "weights.pt", weights_only=True).values()) == result["params"]
    )

    # Damage is named and left as it is, and the finished runs are not touched.
    (folder / "metrics.csv").write_text((folder / "metrics.csv").read_text()[:-9])
    before = {path: path.read_bytes() for path in out.glob("cnn*/*")}
    again = aifbench(*command, cwd=tmp_path, status=1)
    assert "3 already done, 0 to train" in again.stderr and "metrics.csv is damaged" in again.stderr
    assert before == {path: path.read_bytes() for path in out.glob("cnn*/*")}
    assert "3 done, 1 unreadable" in aifbench("status", out, cwd=tmp_path).stdout


def test_resnet20_learns_cifar10(full_data, tmp_path):
    aifbench(
        "run",
        "model=resnet20",
        "train_size=1500",
        "batch_size=32",
        "epochs=1",
        "image_size=12",
        "act=relu",
        cwd=tmp_path,
    )
    (result,) = results(tmp_path)
    assert result["test_acc"] > 0.18 and result["test_size"] == 10_000


def test_user_code_trains_and_failures_stop_no_other_run(tmp_path):
    (tmp_path / "my act.py").write_text(USER_CODE)
    acts = ",".join(f"my act.py:{name}" for name in ("out_of_memory", "fatal", "PerChannel", "in_place"))
    done = aifbench("run", *TINY, f"act={acts},exp(99*x)", "act.start=0.3", "jobs=2", cwd=tmp_path, status=1)
    statuses = {result["act"]: result["status"] for result in results(tmp_path)}
    assert statuses == {
        "out_of_memory": "failed",
        "fatal": "failed",
        "PerChannel [start=0.3]": "done",
        "in_place": "done",
        "exp(99*x)": "diverged",
    }
    assert "2 of 5 run(s) failed" in done.stderr and "no room" in done.stderr and "worker died" in done.stderr
    folder = next(tmp_path.glob("results/runs/*PerChannel*"))
    assert yaml.safe_load((folder / "config.yaml").read_text())["act"]["source"] == USER_CODE
    history = json.loads((folder / "learned.json").read_text())["history"]
    assert [(each["epoch"], each["site"]) for each in history] == [
        (epoch, f"site{n}") for epoch in (0, 1) for n in (1, 2, 3)
    ]
    assert history[0]["max"] == pytest.approx(0.3) and history[-1]["min"] < history[-1]["max"]


def test_a_label_stays_text_and_a_missing_compiler_is_survived(tmp_path):
    env = os.environ | {"CXX": "no-such-compiler", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "inductor")}
    done = aifbench("run", *TINY, "compile=true", f"act.name={AWKWARD}", cwd=tmp_path, env=env)
    assert "goes on uncompiled" in done.stderr and AWKWARD in done.stdout
    (result,) = results(tmp_path)
    assert (result["act"], result["status"], result["machines"][0]["compiled"]) == (AWKWARD, "done", False)
    assert yaml.safe_load(next(tmp_path.rglob("config.yaml")).read_text())["act"]["name"] == AWKWARD


def test_output_survives_a_locale_that_lacks_its_characters(tmp_path):
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert r"\xb1" in aifbench("run", "act.name=±", "--cfg", "job", cwd=tmp_path, env=env).stdout


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("act.eps=0.1,0", "greater than 0"),
        ("image_size=12,4", "at least 6"),
        pytest.param("device=cuda", "0 GPU", marks=pytest.mark.skipif(torch.cuda.is_available(), reason="has a GPU")),
    ],
)
def test_a_sweep_checks_all_its_runs_before_any_trains(override, message, tmp_path):
    error = aifbench("run", *TINY, override, cwd=tmp_path, status=2).stderr
    assert message in error.splitlines()[-1] and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("a.py:halved", {}, "shrink = k"),
        ("a.py:detached", {}, "no gradient"),
        ("a.py:PerChanel", {}, "Did you mean PerChannel"),
        ("a.py:PerChannel", {"strat": 1}, "no activation of this command has a parameter 'strat'"),
        ("broken.py:f", {}, "No module named 'nowhere'"),
        ("nowhere.module:f", {}, "cannot import"),
    ],
)
def test_faults_in_user_code_are_named(name, params, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").write_text(USER_CODE)
    (tmp_path / "broken.py").write_text("import nowhere")
    with pytest.raises(BadInput, match=message):
        settle_activations([act_spec(name, params)], set(params))


def test_runs_go_through_submitit_with_their_code(tmp_path):
    (tmp_path / "a.py").write_text(USER_CODE)
    launcher = ["launcher=slurm", "launcher.cluster=local", "launcher.gpus=0", "launcher.cpus=1"]
    done = aifbench("run", *TINY, *launcher, "act=a.py:in_place,a.py:out_of_memory", cwd=tmp_path, status=1)
    assert [result["status"] for result in results(tmp_path)] == ["done", "failed"]
    assert "submitted 2 job(s)" in done.stderr and "no room" in done.stderr


def test_records_of_format_1_still_open():
    frame = load_runs(ROOT / "tests/records/format1")
    assert sorted(frame.status) == ["diverged", "done", "done"]
    assert frame.set_index("act").loc["prelu", "test_acc"] == 0.102
