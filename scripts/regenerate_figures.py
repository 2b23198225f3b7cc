"""Rebuild every figure and table from the records in DIR, which defaults to results/paper."""

import os
import sys
from pathlib import Path

from aifbench.cli import main

if __name__ == "__main__":
    published = os.path.relpath(Path(__file__).parent.parent / "results" / "paper")
    raise SystemExit(main(["report", *(sys.argv[1:] or [published])]))
