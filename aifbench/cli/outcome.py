"""How a sweep ends: its table on stdout, and its failures on stderr."""

import sys

from aifbench.records.folder import read_record
from aifbench.sweep.plan import Plan


def print_table(plan: Plan) -> None:
    records = [read_record(folder) for run_id, folder in plan.folders.items() if run_id not in plan.failures]
    for r in records:
        print(r.result.act, r.result.test_acc)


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
