import pytest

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
