PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/product
	$(BIN)/python examples/demo.py

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed: .venv/product
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
