PYTHON ?= python3
VENV := .venv
ESLINT := scripts/eslint
HOSTS_DIR ?= .hosts
TOOLS := .tools
WINE_DIR ?= .wine

.PHONY: demo playground test test-slow test-page test-ecosystems test-interruptions test-hosts test-windows lint docs picture bench peers

demo: .venv-demo/installed
	@.venv-demo/bin/python scripts/demo.py

# The demo's repos in a new folder, for docs/tutorial.md.
playground: .venv-demo/installed
	@.venv-demo/bin/python scripts/demo.py "$(or $(FOLDER),$(error Name a new folder with FOLDER=PATH))"

test: $(VENV)/installed
	$(VENV)/bin/python -m compileall -q workspace_tool graph manifests
	$(VENV)/bin/python -m pytest -q -n auto --dist worksteal --timeout 300

# Long scenarios, races between processes, and random searches. ONLY is a pytest -k filter.
test-slow: $(VENV)/installed
	$(VENV)/bin/python -m pytest -q -n auto --dist worksteal --timeout 600 \
	  -m "slow and not ecosystems" -k "$(ONLY)"

# `wsctl test` on the real toolchains, offline. Needs npm. ONLY is a pytest -k filter.
test-ecosystems: $(VENV)/installed $(TOOLS)/installed
	PATH="$(CURDIR)/$(TOOLS)/bin:$$PATH" $(VENV)/bin/python -m pytest -q -n auto --dist worksteal \
	  --timeout 900 -m ecosystems -k "$(ONLY)"

# The programs are linked into one folder, because `wsctl test` takes node_modules off PATH.
$(TOOLS)/installed: tests/change/testing/tools/package.json tests/change/testing/tools/requirements.txt
	mkdir -p $(TOOLS)/bin
	cp $^ $(TOOLS)
	npm install --prefix $(TOOLS) --no-audit --no-fund --no-package-lock
	$(PYTHON) -m venv $(TOOLS)/python
	$(TOOLS)/python/bin/pip install -q -r $(TOOLS)/requirements.txt
	ln -sf $(addprefix ../node_modules/.bin/,jest mocha pnpm vitest) $(TOOLS)/bin
	ln -sf ../node_modules/yarn/bin/yarn.js $(TOOLS)/bin/yarn
	ln -sf ../node_modules/@yarnpkg/cli-dist/bin/yarn.js $(TOOLS)/bin/yarn-modern
	ln -sf ../python/bin/poetry ../python/bin/tox $(TOOLS)/bin
	@touch $@

# The page, in Chromium.
test-page: $(VENV)/installed
	$(VENV)/bin/python -m pytest -q -n auto --dist loadfile --timeout 600 tests/ui

# Kills each command, and fills the disk, at each of its writes.
test-interruptions: $(VENV)/installed
	$(VENV)/bin/python -m pytest -q -n auto --dist worksteal --timeout 300 tests/interruptions

# Real agent hosts against a scripted model. Needs Linux, npm and tmux. ONLY is a pytest -k filter.
test-hosts: $(VENV)/installed $(HOSTS_DIR)/installed
	HOSTS_DIR="$(HOSTS_DIR)" $(VENV)/bin/python -m pytest -q tests/real_hosts -k "$(ONLY)"

$(HOSTS_DIR)/installed: tests/real_hosts/package.json
	mkdir -p "$(HOSTS_DIR)"
	cp $< "$(HOSTS_DIR)"
	npm install --prefix "$(HOSTS_DIR)" --no-audit --no-fund --no-package-lock
	@touch $@

# The tests on a Windows Python, under Wine. Needs Debian and micromamba. ONLY is a test path.
test-windows: $(WINE_DIR)/installed
	WINE_DIR="$(WINE_DIR)" scripts/wine/run.sh test $(ONLY)

$(WINE_DIR)/installed: pyproject.toml
	WINE_DIR="$(WINE_DIR)" PYTHON="$(PYTHON)" scripts/wine/run.sh install
	@touch $@

lint: $(VENV)/installed $(ESLINT)/node_modules/installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/mypy --platform darwin
	$(VENV)/bin/mypy --platform win32
	$(VENV)/bin/lint-imports
	$(ESLINT)/node_modules/.bin/eslint --config $(ESLINT)/eslint.config.mjs workspace_tool/ui/page/static

$(ESLINT)/node_modules/installed: $(ESLINT)/package.json
	npm install --prefix $(ESLINT) --no-audit --no-fund --no-package-lock
	@touch $@

docs: $(VENV)/installed
	$(VENV)/bin/python -m scripts.references

picture: $(VENV)/installed
	$(VENV)/bin/python -m scripts.picture

# A real install with compiled bytecode, as a user has it.
bench:
	$(PYTHON) -m venv --clear .venv-bench
	.venv-bench/bin/pip install -q --compile . playwright
	PATH="$(CURDIR)/.venv-peers/bin:$(CURDIR)/.venv-peers/node_modules/.bin:$$PATH" \
	  .venv-bench/bin/python -m benchmarks $(ONLY)

# What `make bench` compares with, if it is there. Needs npm.
peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install -q --compile agent-mail-cli griffe
	npm install --prefix .venv-peers --no-audit --no-fund nx turbo

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -q -e ".[test,lint]"
	@touch $@

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -q -e .
	@touch $@
