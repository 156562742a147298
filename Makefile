PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-hosts bench reference

run: $(VENV)/.installed
	@PATH="$(abspath $(BIN)):$$PATH" sh examples/review.sh

# Without bytecode, each of the many processes that the tests start would compile Cortex anew.
test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q cortex
	$(BIN)/pytest -n auto

# Installs five hosts' own clients under build/clients, and runs them with no network. It needs
# Linux, Node.js 22 or later, unshare and ip.
test-hosts: $(VENV)/.installed-dev
	$(BIN)/pytest -m clients tests/clients

# FILES names folders of real instruction files. Without it, files are generated.
# ONLY names some of the benchmarks, as in ONLY="speed hook".
bench: $(VENV)/.installed-dev
	$(PYTHON) -m venv build/peers
	build/peers/bin/python -m pip install --quiet --disable-pip-version-check agnix
	-npm install --silent --ignore-scripts --prefix build/peers skills@1.7.4
	PATH="$(CURDIR)/build/peers/bin:$(CURDIR)/build/peers/node_modules/.bin:$$PATH" \
		$(BIN)/python -m benchmarks $(FILES) $(ONLY:%=--only %)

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
