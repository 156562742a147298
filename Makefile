PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test reference

run: $(VENV)/.installed
	$(BIN)/cortex validate
	$(BIN)/cortex list
	$(BIN)/cortex site build

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto

# Rewrites the manual's generated pages from the code.
reference: $(VENV)/.installed
	$(BIN)/python site/reference.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[agents,dev]"
	touch $@ $(VENV)/.installed
