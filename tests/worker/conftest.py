import pytest


@pytest.fixture
def coder(kj, worker, anthropic, monkeypatch):
    """The context `main`, played by the fake provider through a real worker."""
    monkeypatch.setenv("FAKE_PASS", "the-key")
    kj.json("backend", "set", "fake", "--kind", "anthropic", "--base-url", anthropic.url, "--api-key-env", "FAKE_PASS")
    kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5-6")
