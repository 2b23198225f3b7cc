"""What the repository publishes must be what its records give."""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict

import pandas as pd
import pytest
from helpers import ROOT, results

PUBLISHED = sorted(
    path.parent for path in (ROOT / "results").glob("*/report") if path.parent.name not in ("runs", "demo")
)


def tables(folder):
    return {
        path.name: path.read_text() for path in (folder / "report").iterdir() if path.suffix in (".md", ".csv", ".tex")
    }


def figures(folder):
    return {path.name for path in (folder / "report/figures").iterdir()}


@pytest.mark.parametrize("folder", PUBLISHED, ids=lambda folder: folder.name)
def test_the_committed_tables_are_rebuilt_from_the_records_with_no_data(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("report", "*.pt"))
    no_data = os.environ | {"AIFBENCH_DATA": str(tmp_path / "nothing"), "HF_HUB_OFFLINE": "1"}
    subprocess.run([sys.executable, ROOT / "scripts/regenerate_figures.py", copy], env=no_data, check=True)
    assert tables(copy) == tables(folder)
    assert figures(copy) == figures(folder)


@pytest.mark.parametrize("folder", PUBLISHED, ids=lambda folder: folder.name)
def test_table1_is_the_mean_of_the_images_that_each_run_got_right(folder):
    shares = defaultdict(list)
    for path in folder.glob("*/test_correct.txt"):
        result, flags = json.loads(path.with_name("result.json").read_text()), path.read_text().strip()
        shares[result["setting_id"], result["act_id"]].append(flags.count("1") / len(flags))
    table = pd.read_csv(folder / "report/table1.csv", dtype={"setting_id": str, "act_id": str})
    assert table.n.sum() == sum(result["status"] == "done" for result in results(folder)) > 0
    for row in table[table.n > 0].itertuples():
        assert row.test_mean == pytest.approx(statistics.fmean(shares[row.setting_id, row.act_id]))


def test_the_readme_holds_a_true_copy_of_table1():
    assert (ROOT / "results/paper/report/table1_short.md").read_text() in (ROOT / "README.md").read_text()
