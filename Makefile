PYTHON ?= python3
BIN := .venv/bin
UV := .tools/bin/uv
READY := .venv/.ready

.PHONY: install demo test lint bench

install: $(READY)

demo: $(READY)
	$(BIN)/netcarto demo --out demo

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 $(PYTEST_ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the tables of docs/figures.md. BENCH_ARGS may name some benchmarks, or be --quick.
bench: $(READY)
	$(UV) sync --frozen --quiet --inexact --group peers --python $(PYTHON)
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

# uv lives in an environment of its own, because a sync removes whatever the lock file does not list.
$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --quiet --python $(PYTHON)
	touch $@
