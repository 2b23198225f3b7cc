"""aifbench status"""

import sys
from collections import Counter
from pathlib import Path
from typing import get_args

from tabulate import tabulate

from aifbench.cli import parser_for
from aifbench.records.folder import read_records
from aifbench.records.schema import Status


def main(arguments: list[str]) -> int:
    parser = parser_for("status", "examples:\n  aifbench status\n  aifbench status results/paper")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("results/runs"), metavar="DIR")
    folder = parser.parse_args(arguments).folder
    if not arguments and not folder.exists():
        print(f"no runs in {folder} yet")
        return 0
    records, problems = read_records(folder)
    rows = []
    for record in records:
        result = record.result
        epochs = f"{result.epochs_done}/{sum(record.spec.recipe.epochs)}"
        outcome = result.error or ("" if result.test_acc is None else f"{result.test_acc:.2%}")
        rows.append(
            [
                result.status,
                result.model,
                result.dataset,
                result.act,
                result.seed,
                epochs,
                result.run_id,
                outcome,
            ]
        )
    if rows:
        print(
            tabulate(
                rows,
                ["status", "model", "data set", "act", "seed", "epochs", "id", "test"],
                disable_numparse=True,
            )
        )
    counts = Counter(record.result.status for record in records)
    totals = [f"{counts[status]} {status}" for status in get_args(Status) if counts[status]]
    print(", ".join(totals + [f"{len(problems)} unreadable"] * bool(problems)) or f"no runs in {folder} yet")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 0
