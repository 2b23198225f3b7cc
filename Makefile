PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test test-all lint

demo: .venv/.installed
	$(BIN)/aifbench run experiment=demo out=results/demo
	$(BIN)/aifbench report results/demo >/dev/null

test: lint
	$(BIN)/pytest -n auto --dist loadgroup

test-all: lint
	$(BIN)/pytest -n auto --dist loadgroup -m ""

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.installed
