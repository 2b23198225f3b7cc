"""How a command that trains ends: its tables on stdout, and its failures on stderr."""

# A plain sweep needs no statistics, and they take a second to import.
__lazy_modules__ = ["aifbench.report.comparisons", "aifbench.report.contents"]

import shlex
import sys
from collections.abc import Collection
from pathlib import Path

from aifbench.records.folder import read_record
from aifbench.report.comparisons import headline, verdict_table
from aifbench.report.contents import Contents
from aifbench.report.experiments import group
from aifbench.report.table1 import table1
from aifbench.report.tables import as_text
from aifbench.sweep.plan import Plan


def print_table(plan: Plan) -> None:
    records = [read_record(folder) for run_id, folder in plan.folders.items() if run_id not in plan.failures]
    if records:
        table = table1(group(records))
        table.notes = []
        print(as_text(table))


def print_verdicts(out: Path, trial_ids: Collection[str]) -> None:
    contents = Contents(out)
    comparisons = [each for each in contents.comparisons if each[0].experiment.key in trial_ids]
    experiments = [each[0].experiment for each in comparisons]
    notes = dict.fromkeys(note for experiment in experiments for note in contents.trial_notes(experiment))
    print("", as_text(table1(experiments)), as_text(verdict_table(comparisons)), "\n".join(notes), sep="\n\n")
    print(f"\nverdict: {headline([one for each in comparisons for one in each])}")
    print(f"for figures and LaTeX: {shlex.join(['aifbench', 'report', str(out)])}", file=sys.stderr)


def report_failures(plan: Plan) -> int:
    """Returns the exit status."""
    if plan.failures:
        print(
            f"{len(plan.failures)} of {len(plan.specs)} run(s) failed; the same command retries them:",
            file=sys.stderr,
        )
    for run_id, cause in plan.failures.items():
        print(f"  {plan.folders[run_id].name}: {cause}", file=sys.stderr)
    return 1 if plan.failures else 0
