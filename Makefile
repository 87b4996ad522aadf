PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test install install-spark lint lock docs

run: .venv/.installed
	$(BIN)/data-agent $(ARGS)

test: install
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

install: .venv/.installed-dev

# Spark is a large download. Without it, its tests are skipped.
install-spark: install
	$(BIN)/python -m pip install -q -c requirements.txt -e ".[spark]"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	PYTHONUTF8=1 $(BIN)/python -m data_agent.tools.reference > docs/tools.md

# Pins requirements.txt from pyproject.toml, for every platform.
lock: install
	$(BIN)/uv pip compile pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -q -o requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -r requirements.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install -q -c requirements.txt -e ".[dev]"
	touch $@
