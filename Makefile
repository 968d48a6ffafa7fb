PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench pictures screenshots

demo: $(VENV)/installed
	@if [ "$$(uname)" != Linux ] || [ -n "$$DISPLAY" ]; then $(BIN)/glviewer --demo; else \
		echo "There is no display, so the demo goes to demo.png."; \
		$(BIN)/glviewer summary assets/demo.trace && sh tests/system-packages.sh drawing && \
		$(BIN)/glviewer render assets/demo.trace -o demo.png; fi

# Kernels are built first, or each worker would compile them for itself. A file's tests share what they load.
test: $(VENV)/installed-for-development
	@sh tests/system-packages.sh testing
	$(BIN)/glviewer compile
	$(BIN)/python -m pytest -n logical --maxprocesses 8 --dist loadfile --no-loadscope-reorder --durations 10

# mypy finds the packages under their installed names through these links.
lint: $(VENV)/installed-for-development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p .links/glviewer && for name in core viewer; do ln -sfn ../../$$name .links/glviewer/$$name; done
	$(BIN)/mypy
	PYTHONPATH=.links $(BIN)/lint-imports --no-cache --no-logo

# All of them, or for example: make bench ONLY="loading frames"
bench: $(VENV)/installed-for-development
	$(BIN)/python -m tests.benchmarks $(ONLY)

pictures: $(VENV)/installed
	PATH="$(abspath $(BIN)):$$PATH" sh docs/pictures.sh

# The reference pictures of the tests.
screenshots: $(VENV)/installed-for-development
	REDRAW_SCREENSHOTS=1 $(BIN)/python -m pytest tests/viewer/test_screenshots.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "glviewer needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

$(VENV)/installed-for-development: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@ $(VENV)/installed
