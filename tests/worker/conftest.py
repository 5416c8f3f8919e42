import json
import sys

import pytest

from kaijutsu.cluster import servers as server_file
from tests.support import mcp_server
from tests.support.anthropic import stream, uses


@pytest.fixture
def coder(kj, worker, fake_backend):
    """The context `main`, played by the fake provider through a real worker."""
    kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5")


@pytest.fixture
def use(kj, anthropic):
    def call(tool, context="main", asks=False, meanwhile=lambda: None, **arguments):
        anthropic.will(stream(uses(tool, **arguments)))
        ran = kj.turn("go", context)
        assert ran.code == (3 if asks else 0), ran
        if asks:
            meanwhile()
            kj.allow(context)
            assert kj.wait(context).code == 0
        return anthropic.last_results()[0]

    return call


@pytest.fixture
def received(tmp_path):
    """The calls that have reached any fake server."""
    (log := tmp_path / "calls").touch()
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


@pytest.fixture
def fake(tmp_path, received):
    def entry(*args, more=(), env=None, **settings):
        variables = {"CALLS": str(tmp_path / "calls"), "MORE": json.dumps(list(more))} | (env or {})
        return {"command": sys.executable, "args": ["-IS", mcp_server.__file__, *args], "env": variables, **settings}

    return entry


@pytest.fixture
def configure(home):
    def write(policy='allow = ["mcp"]', **entries):
        home.policy.write_text(policy)
        server_file.path(home).write_text(json.dumps({"mcpServers": entries}, indent=1))

    return write
