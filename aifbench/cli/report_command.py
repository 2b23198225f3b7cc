"""aifbench report"""

__lazy_modules__ = [
    "aifbench.report.contents",
    "aifbench.report.subjects",
    "aifbench.report.write",
    "aifbench.sweep.probing",
    "aifbench.sweep.workers",
]

import sys
from pathlib import Path

from aifbench.cli import parser_for
from aifbench.report.contents import Contents
from aifbench.report.subjects import always_probed
from aifbench.report.write import write_report
from aifbench.spec.errors import BadInput
from aifbench.sweep.probing import start_probing
from aifbench.sweep.workers import workers

HELP = """\
It writes DIR/report/: index.html, figures/, table1 and table2 (.md, .csv, .tex), comparisons.csv, claims.md.

examples:
  aifbench report
  aifbench report results/paper --candidate swish --margin 0.5"""


def main(arguments: list[str]) -> int:
    parser = parser_for("report", HELP)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("results/runs"), metavar="DIR")
    parser.add_argument("--candidate", help="default: a custom activation, else AIF, else the best on validation")
    parser.add_argument("--margin", type=float, help="of equivalence, in points; default: 0.1 on MNIST, else 0.3")
    options = parser.parse_args(arguments)
    if options.margin is not None and not 0 < options.margin < 100:
        raise BadInput(f"--margin {options.margin:g} is refused: it should be between 0 and 100 points")
    contents = Contents(options.folder, options.candidate, options.margin and options.margin / 100)
    # Only our own code runs here. A formula or a user's code was probed by the command that trained it.
    builtins = [entry.act for entry in contents.entries.values() if entry.act.kind == "builtin"]
    with workers() as pool:
        wait_for_probes = start_probing([*always_probed(), *builtins], options.folder, pool)
        tables, missing = write_report(contents, wait_for_probes)
    print(tables)
    print(*missing, f"wrote {options.folder / 'report' / 'index.html'}", sep="\n", file=sys.stderr)
    return 0
