import pytest


@pytest.fixture
def model(kj, worker, fake):
    """The fake provider, as the default model of a real worker."""
    kj.json("cast", "set", "coder", "fake/claude-sonnet-5-6")
    return fake
