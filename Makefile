# PYTHON must be 3.11 or newer. Each target but the first two installs what it needs into .venv.
PYTHON ?= python3
PREFIX ?= $(HOME)/.local
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
CHECK_PYTHON := $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "nodbot needs Python 3.11 or newer; set PYTHON.")'

.PHONY: install uninstall demo test integration lint check chaos bench eval words pin
.DEFAULT_GOAL := demo

# Puts nodbot in PREFIX/bin, or upgrades it. EXTRAS=postgres,mysql,local adds extras, and WITH adds other packages.
install uninstall:
	@$(CHECK_PYTHON)
	@$(PYTHON) deploy/install.py $@ --prefix "$(PREFIX)" --extras "$(EXTRAS)" --packages "$(WITH)" --python "$(PYTHON)"

demo: .venv/installed$(if $(filter --scripted,$(ARGS)),,-local)
	$(BIN)/nodbot demo $(ARGS)

# Without compiled files, each process that a test starts would compile the source again.
test integration: export PYTHONDONTWRITEBYTECODE :=

# Twice as many workers as cores, since many tests wait for a server.
test: WORKERS = $(shell $(BIN)/python -c 'import os; print(min(os.cpu_count() * 2, 8))')
test: .venv/installed-dev
	$(BIN)/pytest -q -rs -n $(WORKERS) --dist worksteal -m 'not integration' $(ARGS)

# The slowest tests: a browser, many processes, real models, and a real shop, which needs node.
# The first run downloads 1 GB into ~/.cache.
integration: .venv/installed-dev
	NODBOT_TEST_REAL_MODEL=1 $(BIN)/pytest -q -rs -m integration $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test

chaos: .venv/installed-dev
	$(BIN)/python -m tests.chaos $(ARGS)

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.compare $(ARGS)

# Conversations with real models, beside a plain tool loop. The first run downloads them.
eval: .venv/installed-dev
	$(BIN)/python -m benchmarks.eval $(ARGS)

# Brings the catalogues in bot/locales up to date with the source.
words: .venv/installed-dev
	$(BIN)/python -m tests.support.catalogues

# Pins whatever .venv holds now.
pin: .venv/installed-dev
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

# Where llama.cpp cannot be installed, the demo still runs, with its stand-in.
.venv/installed-local: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[local]' && touch $@ .venv/installed || $(MAKE) .venv/installed

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/installed .venv/installed-local
