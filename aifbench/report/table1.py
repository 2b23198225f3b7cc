"""Table 1: accuracy and cost, for each experiment and activation."""

import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from aifbench.report.describe import command
from aifbench.report.experiments import Entry, Experiment, each_act_once, is_at_chance
from aifbench.report.tables import Bold, Table, percent
from aifbench.report.timing import epoch_seconds, timing_conditions

# The only figures that the paper's text gives.
PAPERS_FIGURES = {
    ("resnet20", "cifar10", "aif"): "85 train, 80 val",
    ("resnet20", "cifar10", "swish"): "82.5 train, 78 val",
    **{("mobilenet", data, "aif"): "12 epochs" for data in ("imagenet", "imagenet20")},
    **{("mobilenet", data, "swish"): "43 epochs" for data in ("imagenet", "imagenet20")},
}


@dataclass(frozen=True)
class Row:
    """A row of table1.csv. Accuracies are fractions."""

    model: str
    dataset: str
    act: str
    n: int  # the runs in the mean; diverged ones have no accuracy
    diverged: int
    test_mean: float | None
    test_std: float | None
    at_chance: int
    train_acc: float | None
    val_acc: float | None
    params: int
    seconds_per_epoch: float | None
    timed_on: str
    val_target: float | None
    epochs_to_target: float | None
    lr: float
    precision: str
    paper: str
    experiment: str
    setting_id: str
    act_id: str
    command: str
    seconds_std: float | None
    n_timed: int


def validation_target(experiment: Experiment) -> float | None:
    """The highest validation accuracy that every run reached, of those that learned at all."""
    runs = [run for entry in experiment.entries for run in entry.done if not is_at_chance(run)]
    return min((max(epoch.val_acc for epoch in run.epochs) for run in runs), default=None)


def epochs_to(target: float | None, entry: Entry) -> dict[int, int]:
    """By seed."""
    return {
        run.result.seed: next(epoch.epoch for epoch in run.epochs if target is None or epoch.val_acc >= target)
        for run in entry.done
        if not is_at_chance(run)
    }


def summarise(experiment: Experiment) -> list[Row]:
    timed_on, target, rows = timing_conditions(experiment), validation_target(experiment), []
    times = epoch_seconds(experiment)
    for entry in experiment.entries:
        accuracies, seconds, spec = entry.test_accs, times[entry.act_id], entry.first.spec
        epochs = epochs_to(target, entry).values()
        precisions = {machine.precision for run in entry.runs.values() for machine in run.result.machines}
        rows.append(
            Row(
                model=spec.model.kind,
                dataset=spec.dataset.name,
                act=entry.act.name,
                n=len(accuracies),
                diverged=entry.diverged,
                test_mean=statistics.fmean(accuracies) if accuracies else None,
                test_std=statistics.stdev(accuracies) if len(accuracies) > 1 else None,
                at_chance=entry.at_chance,
                train_acc=entry.final("train_acc"),
                val_acc=entry.final("val_acc"),
                params=entry.first.result.params,
                seconds_per_epoch=statistics.fmean(seconds) if seconds else None,
                timed_on=timed_on if seconds else "",
                val_target=target,
                epochs_to_target=statistics.fmean(epochs) if epochs else None,
                lr=spec.recipe.lr,
                precision="+".join(sorted(precisions)),
                paper=PAPERS_FIGURES.get((*experiment.subject, entry.act.name), "") if experiment.is_papers else "",
                experiment=experiment.title,
                setting_id=entry.first.result.setting_id,
                act_id=entry.act_id,
                command=command(spec, entry.runs),
                seconds_std=statistics.stdev(seconds) if len(seconds) > 1 else None,
                n_timed=len(seconds),
            )
        )
    return rows


def _test_accuracy(row: Row, is_winner: bool) -> str:
    accuracy = percent(row.test_mean) + ("" if row.test_std is None else f" ± {percent(row.test_std)}")
    return Bold(accuracy) if is_winner else accuracy or "–"


def _epoch_time(row: Row) -> str:
    return " ± ".join(f"{each:.2f}" for each in (row.seconds_per_epoch, row.seconds_std) if each is not None) or "–"


def short_table1(experiments: Sequence[Experiment], winners: Collection[tuple[str, str]]) -> Table:
    """Test accuracy alone, with one row an experiment and one column an activation."""
    entries = each_act_once(entry for experiment in experiments for entry in experiment.entries)
    columns = {entry.act_id: entry.title for entry in entries}
    rows = []
    for experiment in experiments:
        cells = {}
        for row in summarise(experiment):
            accuracy = _test_accuracy(row, (experiment.key, row.act_id) in winners)
            counts = f"n={row.n}" + (f", {row.diverged} diverged" if row.diverged else "")
            cells[row.act_id] = type(accuracy)(f"{accuracy} ({counts})")
        rows.append([experiment.title, *(cells.get(act_id, "–") for act_id in columns)])
    return Table(["Test accuracy, %", *columns.values()], rows)


def table1(experiments: Sequence[Experiment], winners: Collection[tuple[str, str]] = ()) -> Table:
    """`winners` holds the experiment's key and the act_id of each row to print in bold."""
    headers = ["Activation", "Test %", "n", "Diverged", "At chance", "Train %", "Val %", "Parameters"]
    table = Table([*headers, "s/epoch", "Epochs to target", "Rate", "Precision", "Paper"], [])
    for experiment in experiments:
        table.headings[len(table.rows)] = experiment.title
        for entry, row in zip(experiment.entries, summarise(experiment), strict=True):
            reached = row.epochs_to_target
            table.rows.append([
                entry.title,
                _test_accuracy(row, (experiment.key, entry.act_id) in winners),
                str(row.n),
                str(row.diverged),
                str(row.at_chance or ""),
                percent(row.train_acc),
                percent(row.val_acc),
                f"{row.params:,}",
                _epoch_time(row),
                "–" if reached is None else f"{reached:.1f} to {percent(row.val_target)}",
                f"{row.lr:g}" if experiment.trial else "",
                row.precision,
                row.paper,
            ])  # fmt: skip
    table.notes = [
        "Test accuracy is the mean ± sd over n seeds; a diverged run has none. The target is the highest "
        "validation accuracy that all runs of the experiment reach. Times are the mean ± sd over runs with like "
        "hardware, versions, threads and concurrency, and on a GPU only those that had it to themselves (jobs=1)."
    ]
    if winners:
        table.notes.append("Bold: the candidate beat every rival, or this rival beat the candidate.")
    return table.without_empty_columns()
