"""Interrupting runs in every way, through the installed command."""

import os
import resource
import signal
import subprocess

import psutil
import pytest
from helpers import COMMAND, TINY, aifbench, assert_same_bits, on_each_device, results, start, wait_until

SMALL = ["dataset=mnist5k", "train_size=640", "batch_size=16", "image_size=13"]


def epochs_done(folder):
    return sum(result["epochs_done"] for result in results(folder))


def stop(process, sent, whole_group=False):
    """Returns the exit status, once every worker is gone too."""
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if whole_group else os.kill)(process.pid, sent)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers), 20)
    return process.returncode


@on_each_device
def test_a_killed_compiled_run_resumes_to_the_same_bits(device, tmp_path):
    command = [
        "run",
        *SMALL,
        f"device={device}",
        f"epochs={5 if device == 'cpu' else 40}",
        "recipe.augment=true",
        "compile=true",
    ]
    aifbench(*command, "out=unbroken", cwd=tmp_path)
    process = start(*command, "out=killed", cwd=tmp_path)
    wait_until(lambda: epochs_done(tmp_path / "killed") >= 1)
    assert stop(process, signal.SIGKILL) == -signal.SIGKILL
    assert "1 interrupted" in aifbench("status", "killed", cwd=tmp_path).stdout
    assert "epoch 1/" not in aifbench(*command, "out=killed", "compile=false", cwd=tmp_path).stderr
    assert [machine["compiled"] for machine in results(tmp_path / "killed")[0]["machines"]] == [True]
    assert_same_bits(tmp_path / "unbroken", tmp_path / "killed")


def test_net2net_resumes_in_any_stage_after_ctrl_c_or_sigterm(tmp_path):
    command = ["run", *SMALL, "model=net2net", "act=prelu", "epochs=9", "image_size=6", "compile=false"]
    aifbench(*command, "out=unbroken", cwd=tmp_path)
    for epochs, sent in [(3, signal.SIGINT), (7, signal.SIGTERM)]:
        process = start(*command, "out=broken", cwd=tmp_path)
        wait_until(lambda epochs=epochs: epochs_done(tmp_path / "broken") >= epochs)
        assert stop(process, sent, whole_group=sent == signal.SIGINT) == 130
    aifbench(*command, "out=broken", cwd=tmp_path)
    assert_same_bits(tmp_path / "unbroken", tmp_path / "broken")
    assert [(each["stage"], each["after_epoch"]) for each in results(tmp_path / "broken")[0]["growth"]] == [
        ("wider", 3),
        ("deeper", 6),
    ]


def test_two_sweeps_on_one_folder_train_each_run_once(tmp_path):
    sweeps = [
        start("run", *TINY, "epochs=2", "seed=range(6)", "jobs=2", f"act.name={name}", cwd=tmp_path) for name in "ab"
    ]
    logs = "".join(process.communicate()[1] for process in sweeps)
    assert [process.returncode for process in sweeps] == [0, 0], logs
    assert [logs.count(f"seed {seed}: epoch 1/2") for seed in range(6)] == [1] * 6
    assert [result["status"] for result in results(tmp_path)] == ["done"] * 6


def test_a_full_disk_fails_the_run_cleanly_and_it_carries_on_later(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    full = subprocess.run([COMMAND, "run", *TINY], cwd=tmp_path, preexec_fn=small_disk, capture_output=True, text=True)
    assert full.returncode == 1 and "File too large" in full.stderr and "Traceback" not in full.stderr
    assert not list(tmp_path.rglob("*.part")) and not list(tmp_path.rglob("*.pt"))
    aifbench("run", *TINY, cwd=tmp_path)
    assert [(result["status"], result["error"]) for result in results(tmp_path)] == [("done", None)]


@pytest.mark.slow
def test_more_activations_than_torchs_recompile_limit_all_compile(tmp_path):
    aifbench("run", *TINY, "act=glob(*)", "compile=true", "jobs=1", cwd=tmp_path)
    assert [result["machines"][0]["compiled"] for result in results(tmp_path)] == [True] * 15


@pytest.mark.slow
@on_each_device
@pytest.mark.parametrize("model", ["cnn", "resnet20", "capsnet", "net2net", "mobilenet", "timm"])
def test_every_model_trains_and_resumes(model, device, tmp_path, monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")  # with all the threads that a single run gets
    command = [
        "run",
        *SMALL,
        f"model={model}",
        f"device={device}",
        "image_size=32",
        "epochs=9",
        "compile=true",
        "init=lsuv",
    ]
    process = start(*command, cwd=tmp_path)
    wait_until(lambda: epochs_done(tmp_path) >= 1 or process.poll() is not None)
    assert stop(process, signal.SIGKILL) == -signal.SIGKILL
    assert "epoch 1/9" not in aifbench(*command, cwd=tmp_path).stderr
    (result,) = results(tmp_path)
    assert result["test_acc"] > 0.5
    assert [(machine["device"], machine["compiled"]) for machine in result["machines"]] == [(device, True)]


def test_a_cluster_job_that_is_told_to_leave_requeues_and_resumes(tmp_path):
    launcher = ["launcher=slurm", "launcher.cluster=local", "launcher.gpus=0", "launcher.cpus=1"]
    process = start("run", *SMALL, *launcher, "epochs=12", "compile=false", cwd=tmp_path)
    wait_until(lambda: epochs_done(tmp_path) >= 1)
    family = psutil.Process(process.pid).children(recursive=True)
    next(each for each in family if "submitit.core._submit" in each.cmdline()).send_signal(signal.SIGUSR2)
    errors = process.communicate(timeout=200)[1]
    assert process.returncode == 0, errors
    logs = "".join(path.read_text() for path in tmp_path.rglob("*_log.*"))
    assert logs.count("Starting with JobEnvironment") == 2
    assert logs.count("epoch 1/12") == 1 and results(tmp_path)[0]["status"] == "done"
