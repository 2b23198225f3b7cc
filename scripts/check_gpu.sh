#!/usr/bin/env bash
# Checks that every model trains and resumes on this machine's GPU, then times it.
# Usage: scripts/check_gpu.sh PATH/yardstick.py     (after `make test`, with AIFBENCH_DATA set)
set -euo pipefail
yardstick=$(realpath "${1:?usage: scripts/check_gpu.sh PATH/yardstick.py}")
cd "$(dirname "$0")/.."
.venv/bin/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "torch sees no GPU here")'
.venv/bin/pytest -m "" -k "cuda or test_gpu"
.venv/bin/python scripts/benchmark.py --yardstick "$yardstick" epochs sweeps
