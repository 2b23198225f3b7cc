"""The report, on made-up records whose right answers are known."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from benchmarks.fabricate import fabricate, specs_of
from helpers import ROOT, aifbench
from scipy import stats

from aifbench import load_runs
from aifbench.report.comparisons import headline, winners
from aifbench.report.contents import Contents
from aifbench.report.describe import command
from aifbench.report.figures import figures_of_runs
from aifbench.report.style import Sheet
from aifbench.report.table1 import short_table1, summarise
from aifbench.spec.ids import identify

AWKWARD = "=$x_1$ 5% <script>&\\ [é] *β* ж|"
LEVELS = {"aif": 0.84, "swish": 0.83, "maxout": 0.85, "leaky_relu": 0.84}


def fill(out, *overrides, levels=LEVELS, **more):
    return [fabricate(out, spec, levels[spec.act.function], **more) for spec in specs_of("seed=range(5)", *overrides)]


def verdicts(out, **options):
    return {each.rival.act.name: each for group in Contents(out, **options).comparisons for each in group}


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    fill(out / "one", "model=resnet20", "act=aif,swish,leaky_relu")
    fill(out / "two", "model=resnet20", "act=aif,maxout")  # two folders copied together, with runs in common
    fill(out, "act=aif", "act.eps=0.001,0.01", "lr=0.001,0.01", "seed=0,1")
    (out / "gone.py").write_text("raise SystemExit('the report ran a record')")
    (spec,) = specs_of(f"act={out}/gone.py:F", f"act.name={AWKWARD}", "model=net2net")
    fabricate(out, spec, 0.9)
    damaged, newer = fill(out, "act=swish", "seed=0,1")
    (damaged / "test_correct.txt").write_text("0101")
    (newer / "result.json").write_text(json.dumps({"format": 99}))
    return out / "report", aifbench("report", out, cwd=out)


@pytest.mark.xdist_group("report")
class TestOneReport:
    def test_tables_hold_what_pandas_and_scipy_make_of_the_records(self, reported):
        report, _ = reported
        with pytest.warns(UserWarning, match="damaged|newer"):
            runs = (
                load_runs(report.parent)
                .query("model == 'resnet20'")
                .pivot(index="seed", columns="act", values="test_acc")
            )
        table = pd.read_csv(report / "table1.csv").query("model == 'resnet20'").set_index("act")
        assert table.n.tolist() == [5] * 4
        assert table.test_mean.to_dict() == pytest.approx(runs.mean().to_dict())
        assert table.test_std.to_dict() == pytest.approx(runs.std().to_dict())
        found = pd.read_csv(report / "comparisons.csv").query("model == 'resnet20'").set_index("rival")
        assert found.verdict.to_dict() == {"swish": "better", "maxout": "worse", "leaky_relu": "equivalent"}
        for rival, row in found.iterrows():
            plain = stats.ttest_rel(runs.aif, runs[rival]).confidence_interval()
            assert row["diff"] == pytest.approx((runs.aif - runs[rival]).mean())
            assert row.ci_low <= plain.low + 1e-9 and plain.high - 1e-9 <= row.ci_high
        assert re.findall(r"\| (\w+) +\| \*\*", (report / "table1.md").read_text()) == ["Maxout"]

    def test_claims(self, reported):
        rows = [
            [cell.strip() for cell in line.split("|")] for line in (reported[0] / "claims.md").read_text().splitlines()
        ]
        found = {row[1]: row[2] for row in rows if len(row) > 3}
        expected = {
            "AIF beats Swish: ResNet20 on CIFAR-10": "supported",
            "AIF beats Swish: CapsNet on CIFAR-10": "not run",
            "AIF leads Swish by 2 points: ResNet20 on CIFAR-10": "contradicted",
            "AIF differs from Leaky ReLU: ResNet20 on CIFAR-10": "contradicted",
            "85% training and 80% validation, against 82.5% and 78%: ResNet20 on CIFAR-10": "not comparable",
            "The error surface is convex": "contradicted",
            "AIF is zero-centred": "contradicted",
            "AIF does not saturate": "supported",
        }
        assert {claim: found[claim] for claim in expected} == expected

    def test_every_figure_comes_in_both_formats(self, reported):
        stems = [{path.stem for path in reported[0].glob(f"figures/*.{ending}")} for ending in ("png", "pdf")]
        assert stems[0] == stems[1]
        wanted = [
            "fig01",
            "fig02",
            "fig03",
            "fig04",
            "fig07",
            "fig09",
            "fig10",
            "fig11",
            "forest",
            "accuracy_vs",
            "sweep_lr",
            "sweep_act_eps",
        ]
        assert [each for each in wanted if not any(stem.startswith(each) for stem in stems[0])] == []

    def test_it_says_what_is_missing(self, reported):
        for said in ("test_correct.txt is damaged", "newer format 99", "has no probe", "No full runs"):
            assert said in reported[1].stderr

    def test_a_users_text_stays_text_on_a_page_that_needs_nothing_else(self, reported):
        class Page(HTMLParser):
            tags, texts, links = set(), set(), []

            def handle_starttag(self, tag, attrs):
                self.tags.add(tag)
                self.links.extend(value for name, value in attrs if name in ("src", "href"))

            def handle_data(self, data):
                self.texts.add(data)

        Page().feed((reported[0] / "index.html").read_text())
        assert AWKWARD in Page.texts and "script" not in Page.tags
        assert all(link.startswith(("#", "data:")) for link in Page.links)
        assert f"'{AWKWARD}" in pd.read_csv(reported[0] / "table1.csv").act.tolist()

    @pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
    def test_latex_compiles(self, reported, tmp_path):
        inputs = "".join(f"\\input{{{path}}}\n" for path in reported[0].glob("*.tex"))
        (tmp_path / "paper.tex").write_text(
            f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}{inputs}\\end{{document}}"
        )
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "paper"],
            cwd=tmp_path,
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        assert inputs.count("input") == 3 and done.returncode == 0, done.stdout[-800:]

    def test_the_script_rebuilds_the_same_bytes(self, reported):
        def contents():
            return {path: path.read_bytes() for path in reported[0].rglob("*.*")}

        (reported[0] / "figures/mine.png").write_text("a user's own")
        before = contents()
        (reported[0] / "figures/fig05_capsnet_cifar10.png").write_text("of runs that are gone")
        subprocess.run([sys.executable, ROOT / "scripts/regenerate_figures.py", reported[0].parent], check=True)
        assert contents() == before


def test_unrelated_runs_change_no_verdict(tmp_path):
    fill(tmp_path, "act=aif,swish,maxout")
    before = [each.finding for each in Contents(tmp_path).comparisons[0]]
    fill(tmp_path, "act=aif,swish,maxout,leaky_relu", "lr=0.1")
    assert [each.finding for each in Contents(tmp_path).comparisons[0]] == before


def test_columns_and_legends_keep_their_order_when_the_first_experiment_lacks_some(tmp_path, monkeypatch):
    fill(tmp_path, "act=aif,leaky_relu", "seed=0")
    fill(tmp_path, "act=maxout,leaky_relu,swish,aif", "lr=0.01,0.1", "seed=0")
    contents, legends = Contents(tmp_path), []
    monkeypatch.setattr(Sheet, "legend", lambda sheet, styles: legends.append([label for label, _ in styles]))
    *_, against_time, against_rate = figures_of_runs(contents, [])
    assert (against_time.name, against_rate.name[:8]) == ("accuracy_vs_time", "sweep_lr")
    order = ["AIF", "Swish", "Maxout", "Leaky ReLU"]
    assert short_table1(contents.experiments, ()).headers[1:] == legends[-2] == legends[-1] == order


def test_an_activation_that_only_some_of_the_papers_experiments_have_is_missing_from_the_rest(tmp_path):
    fill(tmp_path, "act=aif,swish,maxout")
    fill(tmp_path, "act=aif", "act.eps=0.1")  # a sweep is not expected elsewhere
    fill(tmp_path, "act=leaky_relu", "lr=0.1")  # nor is what ran outside the paper's recipes
    fill(tmp_path, "model=resnet20", "act=aif")
    fill(tmp_path, "model=resnet20", "act=swish", "seed=0,1,2")
    assert [line for line in Contents(tmp_path).missing() if "no run" in line] == [
        "ResNet20 on CIFAR-10: Swish lacks seed 3, 4; Maxout has no run."
    ]


def test_a_run_that_diverged_or_stayed_at_chance_makes_the_verdict_unstable(tmp_path):
    fill(tmp_path, "act=aif,swish,maxout,leaky_relu")
    fill(tmp_path, "act=swish,maxout", "seed=5", levels={"swish": None, "maxout": 0.102})
    found = verdicts(tmp_path)
    assert {name: each.verdict for name, each in found.items()} == {
        "swish": "unstable",
        "maxout": "unstable",
        "leaky_relu": "equivalent",
    }
    assert "0 of 5 runs against 1 of 6" in found["swish"].note() and found["swish"].diff is None
    assert [(row.n, row.diverged) for row in summarise(found["swish"].experiment)] == [
        (5, 0),
        (5, 1),
        (6, 0),
        (5, 0),
    ]


def test_one_seed_gives_no_verdict_and_more_parameters_are_flagged(tmp_path):
    fill(tmp_path, "act=aif", "seed=0")
    fill(tmp_path, "act=maxout", params=1060)
    found = verdicts(tmp_path)["maxout"]
    assert found.finding is None and found.as_row()["verdict"] == "" and "0.94× the rival's parameters" in found.note()


def test_the_candidate_and_the_headline(tmp_path):
    fill(tmp_path, "act=swish,maxout,leaky_relu")
    (best,) = Contents(tmp_path).comparisons
    assert headline(best) == "better: Maxout beats every rival" and len(winners([best])) == 1
    (asked,) = Contents(tmp_path, "LeakyReLU").comparisons
    assert headline(asked) == "worse: Leaky ReLU loses to Maxout; beats Swish"
    assert {each.verdict for each in verdicts(tmp_path, margin=0.05).values()} == {"equivalent"}


@pytest.mark.parametrize("unlike", [{"threads": 8}, {"release": "another"}], ids=str)
def test_times_come_only_from_like_conditions(unlike, tmp_path):
    fill(tmp_path, "act=aif,swish", "seed=0")
    fill(tmp_path, "act=aif,maxout", "seed=1", **unlike)
    fill(tmp_path, "act=leaky_relu")
    seconds = {row.act: row.seconds_per_epoch for row in summarise(Contents(tmp_path).experiments[0])}
    assert seconds.pop("maxout") is None and all(10 < each < 11 for each in seconds.values())


@pytest.mark.parametrize(
    ("aif_seconds", "cost"),
    [
        ((10, 10, 10), "supported"),
        ((20, 20, 20), "contradicted"),
        ((10, 20, 20), "inconclusive"),
        ((5,), "inconclusive"),
    ],
)
def test_times_carry_their_spread_so_that_a_busy_machine_decides_nothing(aif_seconds, cost, tmp_path):
    fill(tmp_path, "act=swish")
    for seed, seconds in enumerate(aif_seconds):
        fill(tmp_path, "act=aif", f"seed={seed}", seconds=seconds)
    shutil.copytree(ROOT / "results/paper/probes", tmp_path / "probes")
    aifbench("report", ".", cwd=tmp_path)
    ours, theirs = (
        pd.Series([pd.read_csv(path).seconds[1:].mean() for path in tmp_path.glob(f"*-{act}-*/metrics.csv")])
        for act in ("aif", "swish")
    )
    row = pd.read_csv(tmp_path / "report/table1.csv").iloc[0]
    assert [row.seconds_per_epoch, row.seconds_std, row.n_timed] == pytest.approx(
        [ours.mean(), ours.std(), len(ours)], nan_ok=True
    )
    found = pd.read_csv(tmp_path / "report/comparisons.csv").iloc[0]
    welch = stats.ttest_ind(ours / ours.mean(), theirs / theirs.mean(), equal_var=False) if len(ours) > 1 else None
    bounds = np.exp([0, *(welch.confidence_interval() if welch else [np.nan] * 2)]) * ours.mean() / theirs.mean()
    assert [found.time_ratio, found.time_ratio_low, found.time_ratio_high] == pytest.approx(bounds, nan_ok=True)
    assert re.search(rf"cheap to compute *\| {cost}", (tmp_path / "report/claims.md").read_text())


@pytest.mark.parametrize(
    "overrides",
    [
        [
            "model=net2net",
            "dataset=cifar10",
            "epochs=5",
            "model.noise=0",
            "act.eps=1e-5",
            "recipe=long",
            "lr=3e-5",
        ],
        [
            "act=max(b*x, x)²; b=0.3",
            f"act.name={AWKWARD}",
            "init=lsuv",
            "recipe.augment=true",
            "precision=fp32",
        ],
        ["model=net2net", "epochs=[1,5,2]"],
    ],
)
def test_a_rows_command_names_the_same_run(overrides):
    (spec,) = specs_of(*overrides, "seed=3")
    (again,) = specs_of(*shlex.split(command(spec, [3]))[2:])
    assert identify(again) == identify(spec)
