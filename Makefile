PYTHON ?= python3
BIN := .venv/bin

DEMO := --backend=local \
	--pb-model=HuggingFaceTB/SmolVLM2-256M-Video-Instruct \
	--pb-model-option=processor.do_image_splitting=false \
	--pb-per-category=3 --pb-baseline=demo

.PHONY: demo test lint

# Gate a small real model against its committed baseline.
demo: .venv/.local
	$(BIN)/pytest $(DEMO) $(ARGS)

# pbench's own tests. Idle numerical threads would spin on the other worker's core.
# Without bytecode, each worker would rewrite the assertions of every test file on every run.
test: .venv/.all
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
		$(BIN)/pytest tests -n 2 --dist=worksteal $(ARGS)

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[local]"
	touch $@

.venv/.all: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[local,video,dev]"
	touch $@ .venv/.local
