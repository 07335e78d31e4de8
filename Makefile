PYTHON ?= python3
BIN := .venv/bin
UV := .tools/bin/uv
READY := .venv/.ready

.PHONY: install demo test lint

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

# uv lives in an environment of its own, because a sync removes whatever the lock file does not list.
$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --quiet --python $(PYTHON)
	touch $@
