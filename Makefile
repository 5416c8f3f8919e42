PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock
DBMATE ?= $(shell command -v dbmate || echo npm exec --yes -- dbmate@2.36.0)

.PHONY: test-slow desktop-check dump interface soak fuzz faults reliability wheel-check link-check
.PHONY: install run test lint bench lock migration dbmate-check mcp-check mcp-conformance codex-check embedding-check reference

install: .venv/.installed

run: install
	@$(BIN)/kj tour --then-chat

test: install
	$(BIN)/pytest -q -n auto --maxprocesses 4

# What `make test` leaves out: most tests of a whole kernel or a browser, `reliability` and `desktop-check`.
test-slow: install
	$(BIN)/pytest -q -n 2 -m slow

lint: .venv/.lint-installed .ci/javascript/node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	.ci/javascript/check

.ci/javascript/node_modules/.package-lock.json: .ci/javascript/package-lock.json
	@command -v npm >/dev/null || { echo "make lint needs npm, and Node 18.18 or newer" >&2; exit 1; }
	cd .ci/javascript && npm ci --loglevel error --ignore-scripts --no-audit --no-fund

# A long fault run: make faults ARGS="--seed 7 --layout pooled"
faults: install
	$(BIN)/python -m tests.faults $(ARGS)

# Short fault runs, the proofs of their checker, and scale-out. Needs Debian's pgbouncer and postgresql-15.
reliability: install
	$(BIN)/pytest -q -n 2 -m slow tests/faults

# Every benchmark, or some: make bench ONLY="turns streams"
bench: install .venv/peers/.installed .venv/agents/.installed
	$(BIN)/python -m tests.bench $(ONLY)

.venv/agents/.installed: tests/bench/peers/agents.txt | $(BIN)/pip
	npm install --silent --no-save --prefix .venv/agents $$(cat $<)
	@touch $@

# The peers have an environment of their own, so that they pin nothing of ours.
.venv/peers/.installed: tests/bench/peers/requirements.txt | $(BIN)/pip
	$(BIN)/python -m venv .venv/peers
	.venv/peers/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# Rewrites docs/sql-reference.md after a change to schema kj, and the tables of docs/kj.md after one to a verb.
reference: install
	$(BIN)/python -m tests.support.reference
	$(BIN)/python -m tests.support.verb_tables

# Saves a small database of this schema version, for the tests of every later one to upgrade. Run it at each release.
dump: install
	$(BIN)/python -m tests.upgrades.save

# Saves the verbs, flags, routes and Python names that every later version must keep. Run it at each release too.
interface: install
	$(BIN)/python -m tests.upgrades.interface

soak: install
	$(BIN)/python -m tests.operations.soak

# make fuzz SECONDS=60, for each parser.
fuzz: install
	@$(PIP) atheris
	$(BIN)/python -m tests.operations.fuzz $(SECONDS)

# Starts a migration: make migration NAME=add_tracks
migration:
	@test -n "$(NAME)" || { echo "usage: make migration NAME=what_it_does" >&2; exit 2; }
	$(DBMATE) --migrations-dir db/migrations new "$(NAME)"

dbmate-check: install
	DBMATE="$(DBMATE)" $(BIN)/pytest -q tests/cluster/test_dbmate.py

# Search by meaning with a real model, of 90 MB.
embedding-check: install
	TEST_EMBEDDING_MODEL=$${TEST_EMBEDDING_MODEL:-Xenova/all-MiniLM-L6-v2} \
		$(BIN)/pytest -q -m slow tests/worker/test_meaning.py -k real_model

# The MCP broker against the protocol's reference server.
mcp-check: install
	npm exec --yes --package @modelcontextprotocol/server-everything@2026.8.31 -- \
		$(BIN)/pytest -q tests/worker/test_real_servers.py

# The MCP server against the protocol's conformance suite.
mcp-conformance: install
	npm exec --yes --package @modelcontextprotocol/conformance@0.1.16 -- \
		$(BIN)/pytest -q tests/bridges/test_mcp_conformance.py

# Real Codex against `kj mcp` and a mock model, in a network namespace that has only loopback. Linux only.
codex-check: install
	TEST_CODEX=1 npm exec --yes --package @openai/codex@0.177.4 -- .ci/only-loopback $(BIN)/pytest -q tests/bridges/test_codex.py

# Ableton Link multicasts, so its peers meet only in a network namespace that has nothing but loopback.
link-check: install
	@$(PIP) --editable '.[ableton-link]'
	.ci/only-loopback $(BIN)/pytest -q -m slow tests/audio/test_ableton_link.py

# A real browser, recorded on a private display.
desktop-check: install
	$(BIN)/pytest -q -m slow tests/proof

# Pins what pyproject.toml names.
lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock

# Each pin must have a wheel for every Python and machine that is supported.
wheel-check: $(BIN)/uv
	.ci/check-wheels

$(BIN)/uv: | $(BIN)/pip
	@$(PIP) uv

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Kaijutsu needs Python 3.11 or newer: make PYTHON=/path/to/python3" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing Kaijutsu into .venv (about a minute, once)"
	@$(PIP) --editable '.[test]'
	@$(BIN)/python -m compileall -q kaijutsu api audio
	@touch $@

.venv/.lint-installed: .venv/.installed
	@$(PIP) --editable '.[lint]'
	@touch $@
