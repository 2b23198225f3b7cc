#!/usr/bin/env bash
# Runs the paper's whole grid and its report. Run it again to resume; arguments narrow it, as in seed=0.
set -euo pipefail
cd "$(dirname "$0")/.."
make --quiet .venv/.installed
.venv/bin/aifbench run experiment=paper out=results/paper "$@"
.venv/bin/python scripts/regenerate_figures.py results/paper
