PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run board test lint

run: $(VENV)/.has-base
	@PATH="$(abspath $(BIN)):$$PATH" harness run --task omr-encoding
	@echo "For harness commands of your own, first run: source $(BIN)/activate" >&2

board: $(VENV)/.has-base
	$(BIN)/harness leaderboard

test: $(VENV)/.has-test
	PATH="$(abspath $(BIN)):$$PATH" pytest

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
