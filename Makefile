PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test bench reference

run: $(VENV)/.installed
	@PATH="$(abspath $(BIN)):$$PATH" sh examples/review.sh

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto

# FILES names folders of real instruction files. Without it, files are generated.
# ONLY names some of the benchmarks, as in ONLY="speed hook".
bench: $(VENV)/.installed-dev
	$(PYTHON) -m venv build/peers
	build/peers/bin/python -m pip install --quiet --disable-pip-version-check agnix
	PATH="$(CURDIR)/build/peers/bin:$$PATH" $(BIN)/python -m benchmarks $(FILES) $(ONLY:%=--only %)

# Rewrites the manual's generated pages from the code, and adds to the listing of what is public.
reference: $(VENV)/.installed-dev
	PYTHONPATH=. $(BIN)/python site/reference.py
	$(BIN)/python -m tests.promises.surface

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[agents,dev]"
	touch $@ $(VENV)/.installed
