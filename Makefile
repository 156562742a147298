PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test bench reference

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

# FILES names folders of real instruction files. Without it, files are generated.
bench: $(VENV)/.installed
	$(PYTHON) -m venv build/peers
	build/peers/bin/python -m pip install --quiet --disable-pip-version-check agnix skillsaw
	PATH="$(CURDIR)/build/peers/bin:$$PATH" $(BIN)/python -m benchmarks.speed $(FILES)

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
