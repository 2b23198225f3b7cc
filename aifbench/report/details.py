"""The smaller tables of the page: growth, settings, hardware and commands."""

import statistics
from collections import Counter
from collections.abc import Sequence

from aifbench.records.folder import Record
from aifbench.report.describe import listed, settings_of
from aifbench.report.experiments import Experiment
from aifbench.report.table1 import summarise
from aifbench.report.tables import Table, percent
from aifbench.report.timing import timing_conditions


def growth_table(experiments: Sequence[Experiment]) -> Table:
    note = "Validation accuracy (%) just before and just after each growth, as the mean over seeds."
    table = Table(["Activation", "Before widening", "After", "Before deepening", "After"], [], [note])
    for experiment in experiments:
        if entries := [entry for entry in experiment.entries if entry.done and entry.first.result.growth]:
            table.headings[len(table.rows)] = experiment.title
        for entry in entries:
            steps = zip(*(run.result.growth for run in entry.done), strict=True)
            sides = [
                [getattr(each, side) for each in step] for step in steps for side in ("val_acc_before", "val_acc_after")
            ]
            table.rows.append([entry.title, *(percent(statistics.fmean(values)) for values in sides)])
    return table


def settings_table(experiments: Sequence[Experiment]) -> Table:
    rows = []
    for each in experiments:
        settings = settings_of(each.spec) | ({"lr": "see Table 1"} if each.trial else {})
        sites = "/".join(sorted({str(entry.first.result.sites) for entry in each.entries}))
        rows.append([each.title, listed(settings), sites, timing_conditions(each)])
    return Table(["Experiment", "Settings", "Activation sites", "Times are from"], rows)


def hardware_table(records: Sequence[Record]) -> Table:
    counts = Counter(
        (
            each.processor,
            each.system,
            each.precision,
            str(each.threads),
            str(each.concurrency),
            listed(each.versions),
        )
        for record in records
        for each in record.result.machines
    )
    rows = [[*machine, str(count)] for machine, count in sorted(counts.items())]
    return Table(["Processor", "System", "Precision", "Threads", "Runs at once", "Versions", "Runs"], rows)


def commands_table(experiments: Sequence[Experiment]) -> Table:
    table = Table(["Row", "Command"], [])
    for experiment in experiments:
        table.headings[len(table.rows)] = experiment.title
        table.rows += [["The whole trial", experiment.trial.command]] if experiment.trial else []
        table.rows += [
            [entry.title, row.command] for entry, row in zip(experiment.entries, summarise(experiment), strict=True)
        ]
    return table
