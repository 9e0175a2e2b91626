PYTHON ?= python3
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2 --dist worksteal
INSTALL := -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-slow lint benchmark

demo: .venv/installed
	$(BIN)/guesszoo demo

test: .venv/installed
	$(PYTEST) -m "not slow"

test-slow: .venv/installed
	$(PYTEST) -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv-benchmark/installed
	.venv-benchmark/bin/python -m benchmarks.speed $(PARTS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	@echo "Installing guesszoo and its dependencies into .venv; this takes a minute or two."
	$(BIN)/python $(INSTALL) ".[dev]"
	touch $@

.venv-benchmark/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-benchmark
	.venv-benchmark/bin/python $(INSTALL) ".[train,benchmark]"
	touch $@

include integrations.mk
