PYTHON ?= python3
VENV ?= .venv
# One more than the cores, as many tests wait for other processes.
WORKERS ?= $(shell $(PYTHON) -c "import os; print(os.cpu_count() + 1)")
BIN := $(VENV)/bin
SCENARIO ?= ambush
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: run view profile test check docs bench install

run view profile: $(VENV)/.installed
	$(BIN)/defilade $@ $(SCENARIO)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n $(WORKERS) --dist worksteal $(TEST_OPTIONS)

check: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs/site . build/docs

# SUITES="paths rl" measures only those, and keeps the rest of the page.
bench: $(VENV)/.installed-bench
	PYTHONPATH=tools $(BIN)/python -m benchmarks $(SUITES) --out docs/benchmarks.md $(if $(SHARED),--shared $(SHARED))

install: $(VENV)/.installed-dev

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(INSTALL) -e ".[$*]"
	touch $@
