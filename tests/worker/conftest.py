import json

import pytest

from tests.support.anthropic import calls, stream


@pytest.fixture
def coder(kj, worker, anthropic, monkeypatch):
    """The context `main`, played by the fake provider through a real worker."""
    monkeypatch.setenv("FAKE_PASS", "the-key")
    kj.json("backend", "set", "fake", "--kind", "anthropic", "--base-url", anthropic.url, "--api-key-env", "FAKE_PASS")
    kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5-6")


@pytest.fixture
def use(kj, anthropic):
    def call(tool, context="main", asks=False, meanwhile=lambda: None, **arguments):
        anthropic.will(stream(calls(json.dumps(arguments), name=tool)))
        ran = kj.turn("go", context)
        assert ran.code == (3 if asks else 0), ran
        if asks:
            meanwhile()
            kj.allow(context)
            assert kj.wait(context).code == 0
        return anthropic.last_results()[0]

    return call
