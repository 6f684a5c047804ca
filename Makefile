PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS := tests/node/node_modules/.installed
TYPESCRIPT := clients/typescript/node_modules/.installed
NODE := .venv/node
NPM := PATH="$(CURDIR)/$(NODE)/bin:$$PATH" npm

# The tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install demo test lint schemas

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## /make \1	/p' Makefile | expand -t 15

install: $(INSTALLED) $(PEERS) $(TYPESCRIPT) ## Set everything up; the other targets do so when they need it

demo: $(INSTALLED) ## Watch a refund agent be governed
	@$(BIN)/esclusa demo

# tests/conftest.py groups and orders the files. The two plugins are unused and slow to load.
test: install ## Run the tests, on SQLite and PostgreSQL
	$(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder -p no:schemathesis -p no:langsmith_plugin

lint: $(INSTALLED) $(TYPESCRIPT) ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run --silent --prefix clients/typescript lint

schemas: $(INSTALLED) ## Generate schemas/ from the models, and TypeScript types from those
	$(BIN)/python -m control_plane.json_schemas schemas
	$(BIN)/python clients/typescript/wire_types.py

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt -e '.[dev]'
	@touch $@

# The AI SDK needs a newer Node than many machines have. tests/conftest.py puts this one on PATH.
$(NODE)/.installed: Makefile | $(INSTALLED)
	$(BIN)/python -m tests.support.conda 'nodejs>=22.18,<23' $(NODE)
	@touch $@

%/node_modules/.installed: %/package.json | $(NODE)/.installed
	$(NPM) install --prefix $* --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'Esclusa needs Python 3.11 or newer. Name one: make PYTHON=python3.12' >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt uv
