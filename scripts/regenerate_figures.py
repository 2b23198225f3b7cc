"""Rebuild every figure and table from the records in DIR, or else from all that are published."""

import os
import sys
from pathlib import Path

from aifbench.cli import main

RESULTS = Path(__file__).parent.parent / "results"

if __name__ == "__main__":
    if arguments := sys.argv[1:]:
        raise SystemExit(main(["report", *arguments]))
    raise SystemExit(max(main(["report", os.path.relpath(RESULTS / name)]) for name in ("paper", "ablations")))
