# Each target sets up what it needs in .venv, so Python 3.11 or later and make are enough.
PYTHON ?= python3
BIN := .venv/bin
# Some of the tested versions have no wheels for macOS 13 or for Intel Macs.
VERSIONS := $(if $(filter Darwin,$(shell uname)),--prefer-binary,--constraint constraints.txt)

.PHONY: demo test test-system-python lint docs
demo: .venv/installed
	$(BIN)/cheeger analyze --demo

test: .venv/has-test
	$(BIN)/pytest -n 2 --dist loadfile

# The readers again on the system's own Python, whose regular expressions may be older.
test-system-python: .venv/system/has-test
	.venv/system/bin/pytest -n 2 --dist loadfile tests/io

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/mkdocs build --strict

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet $(VERSIONS) --editable .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet $(VERSIONS) --editable ".[$*]"
	touch $@

.venv/system/has-test: pyproject.toml constraints.txt
	/usr/bin/python3 -m venv .venv/system
	.venv/system/bin/pip install --quiet $(VERSIONS) --editable ".[test]"
	touch $@
