"""The package, installed outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, TINY


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_runs_from_any_folder(source, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        shutil.copytree(ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "results", "build", "*.egg-info"))
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, tmp_path / "copy"], check=True)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", package], check=True)
    (tmp_path / "elsewhere").mkdir()

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path / "elsewhere", env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "from aifbench.spec.catalogue import CONF; print(CONF)").strip() == str(
        tmp_path / "site/aifbench/conf"
    )
    assert "AIF" in python(tmp_path / "site/bin/aifbench", "run", *TINY)
    shipped = {path.relative_to(tmp_path / "site") for path in (tmp_path / "site/aifbench").rglob("*")}
    sources = {path.relative_to(ROOT) for path in (ROOT / "aifbench").rglob("*.*") if "__pycache__" not in path.parts}
    assert sources <= shipped


@pytest.mark.parametrize(
    "arguments", ["--help", "run --help", "compare --help", "list", "status", "run act=swsh", "run --cfg job"]
)
def test_quick_commands_import_nothing_heavy(arguments, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "aifbench", *arguments.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == (2 if "swsh" in arguments else 0)
    assert "aifbench.cli" in imported and not imported & {"torch", "pandas", "scipy", "matplotlib"}
