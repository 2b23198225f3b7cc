"""Our own figures: the differences, accuracy against time, and accuracy against a swept setting."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from aifbench.records.folder import Record
from aifbench.records.trials import Trial
from aifbench.report.comparisons import Comparison
from aifbench.report.describe import experiment_title, listed, settings_of
from aifbench.report.experiments import Entry, Experiment, each_act_once
from aifbench.report.style import Picture, Sheet, Styles, short
from aifbench.report.timing import timed_runs
from aifbench.spec import catalogue
from aifbench.spec.ids import digest

SWEPT = ("lr", "batch_size", "epochs", "train_size", "image_size", "recipe.weight_decay", "model.noise")


def _grid(name: str, title: str, panels: int, size: tuple[float, float]) -> Sheet:
    columns = min(panels, 2 if size[0] > 4 or panels == 4 else 3)
    return Sheet(name, title, math.ceil(panels / columns), columns, size)


def forest(by_experiment: Sequence[Sequence[Comparison]], styles: Styles) -> Picture:
    height = 1.1 + 0.27 * max(map(len, by_experiment))
    sheet = _grid("forest", "Differences in test accuracy, with 95% intervals", len(by_experiment), (5.2, height))
    for panel, comparisons in zip(sheet.panels, by_experiment, strict=False):
        first = comparisons[0]
        panel.axvspan(-100 * first.margin, 100 * first.margin, color="#ececec")
        panel.axvline(0, color="#555555", linewidth=0.8)
        for row, each in enumerate(comparisons):
            style = styles.marked(each.rival.act_id)
            if each.finding:
                panel.plot([100 * each.finding.ci_low, 100 * each.finding.ci_high], [row, row], color=style["color"])
            if each.diff is not None:
                panel.plot(100 * each.diff, row, markersize=6, **style)
            panel.text(1.02, row, each.verdict, transform=panel.get_yaxis_transform(), va="center")
        panel.set_yticks(range(len(comparisons)), [f"vs {short(each.rival.title, 24)}" for each in comparisons])
        panel.set(
            ylim=(len(comparisons) - 0.5, -0.5),
            xlabel=f"{short(first.candidate.title, 28)} minus the rival (points)",
        )
        panel.set_title(textwrap.fill(first.experiment.title, 52))
        panel.grid(False)
    return sheet.finish("The grey band is the margin of equivalence.")


def accuracy_against_time(experiments: Sequence[Experiment], styles: Styles) -> Picture:
    sheet = _grid("accuracy_vs_time", "Test accuracy against training time", len(experiments), (3.4, 2.7))
    unjoined: dict[str, Any] = {"linestyle": "none"}
    shown = []
    for panel, experiment in zip(sheet.panels, experiments, strict=False):
        timed, longest = timed_runs(experiment), 0.0
        for entry in experiment.entries:
            if runs := [run.result for run in timed[entry.act_id]]:
                shown.append(entry)
                style = styles.marked(entry.act_id) | unjoined
                seconds, accuracies = (
                    [run.train_seconds for run in runs],
                    [100 * (run.test_acc or 0) for run in runs],
                )
                panel.plot(seconds, accuracies, alpha=0.35, **style)
                panel.plot(np.mean(seconds), np.mean(accuracies), markersize=8, **style)
                longest = max(longest, *seconds)
        panel.set(title=textwrap.fill(experiment.title, 42), xlabel="seconds", ylabel="test accuracy (%)")
        panel.set_xlim(0, 1.1 * longest or 1)
    sheet.legend([(entry.title, styles.marked(entry.act_id) | unjoined) for entry in each_act_once(shown)])
    return sheet.finish(
        "Small marks are runs, large ones their mean. A panel holds only the runs that Table 1 takes its times from, "
        "so a mean may differ from that table's."
    )


def _label_setting(panel: Axes, key: str, values: Sequence[float]) -> None:
    ticks = sorted(set(values))
    if ticks[0] > 0 and ticks[-1] >= 8 * ticks[0]:
        panel.set_xscale("log")
    ticks = ticks[:: math.ceil(len(ticks) / 7)]
    panel.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
    panel.minorticks_off()
    panel.set_xlabel(key)


def _against(name: str, title: str, key: str, lines: Mapping[str, Mapping[float, Entry]], styles: Styles) -> Picture:
    sheet = Sheet(name, f"Accuracy against {key}: {title}", 1, 2)
    legend = []
    for label in sorted(lines, key=lambda label: min(entry.place for entry in lines[label].values())):
        by_value = lines[label]
        values = sorted(by_value)
        usual = [each for each in by_value.values() if each.act.name == each.act.function]
        style = styles.marked((usual or [by_value[values[0]]])[0].act_id)
        legend.append((label, style))
        runs = [by_value[value].done for value in values]
        validation = [[100 * run.epochs[-1].val_acc for run in each] for each in runs]
        test = [[100 * accuracy for accuracy in by_value[value].test_accs] for value in values]
        for panel, samples in zip(sheet.panels, (validation, test), strict=True):
            means = [np.mean(each) if each else math.nan for each in samples]
            spreads = [np.std(each, ddof=1) if len(each) > 1 else 0 for each in samples]
            panel.errorbar(values, means, spreads, **style)
    for panel, heading in zip(sheet.panels, ("Validation accuracy (%)", "Test accuracy (%)"), strict=True):
        panel.set_title(heading)
        _label_setting(panel, key, [value for by_value in lines.values() for value in by_value])
    sheet.legend(legend)
    return sheet.finish("The mean ± sd over seeds; a gap is a value at which all diverged. Choose on validation.")


def sweep_figures(experiments: Sequence[Experiment], styles: Styles) -> Iterator[Picture]:
    """One for each family of entries that differ in a single number."""
    families: dict[tuple[str, str, str], dict[str, dict[float, Entry]]] = defaultdict(lambda: defaultdict(dict))
    for experiment in (each for each in experiments if not each.trial):
        spec, settings = experiment.spec, settings_of(experiment.spec)
        for key in (key for key in SWEPT if settings.get(key) is not None):
            rest = digest(spec.model.kind, spec.dataset.fingerprint, listed(settings | {key: None}))
            for entry in experiment.entries:
                families[key, rest, experiment_title(spec, [key])][entry.title][settings[key]] = entry
        for entry in experiment.entries:
            for key, value in entry.act.params.items():
                if isinstance(value, int | float):
                    usual = catalogue.parameters(entry.act.function) if entry.act.kind == "builtin" else {}
                    fixed = {k: v for k, v in entry.act.params.items() if k != key and v != usual.get(k)}
                    label = f"{catalogue.title('act', entry.act.function)} {listed(fixed)}".strip()
                    families[f"act.{key}", experiment.key, experiment.title][label][value] = entry
    for (key, rest, title), lines in families.items():
        if swept := {label: line for label, line in lines.items() if len(line) > 1}:
            stem = "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in key)
            yield _against(f"sweep_{stem}_{rest[:6]}", title, key, swept, styles)


def search_figure(
    trial: Trial, records: Mapping[str, Record], titles: Mapping[str, str], styles: Styles
) -> Picture | None:
    """`records` are the finished ones, by id, and `titles` by act_id."""
    arms = [
        (arm, [(each.lr, records[each.run_id]) for each in arm.search if each.run_id in records]) for arm in trial.arms
    ]
    arms = [(arm, runs) for arm, runs in arms if runs]
    if not arms:
        return None
    setting = experiment_title(arms[0][1][0][1].spec, ["lr"])
    title = f"Validation accuracy against learning rate, in the trial of {short(trial.arms[0].act)}: {setting}"
    sheet = Sheet(f"search_{trial.model}_{trial.dataset}_{trial.trial_id[:6]}", title, size=(6.4, 3.3))
    (panel,) = sheet.panels
    for arm, runs in arms:
        accuracy = {lr: 100 * run.epochs[-1].val_acc if run.result.status == "done" else math.nan for lr, run in runs}
        panel.plot(list(accuracy), list(accuracy.values()), **styles.marked(arm.act_id))
        if arm.lr in accuracy:
            panel.plot(
                arm.lr,
                accuracy[arm.lr],
                "o",
                markersize=11,
                fillstyle="none",
                color=styles.colours[arm.act_id],
            )
    _label_setting(panel, "learning rate", [lr for _, runs in arms for lr, _ in runs])
    panel.set_ylabel("validation accuracy (%)")
    sheet.legend([(titles.get(arm.act_id, arm.act), styles.marked(arm.act_id)) for arm, _ in arms])
    return sheet.finish("A ring marks the chosen rate, and a gap a rate that diverged.")
