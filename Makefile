PYTHON ?= python3
BIN := .venv/bin
# Python compiles the modules that are used and keeps them, which is quicker than pip compiling all.
INSTALL := $(BIN)/pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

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
	$(INSTALL) .
	touch $@

.venv/installed: .venv/product
	$(INSTALL) ".[dev]"
	touch $@
