import pytest


@pytest.fixture
def model(kj, worker, fake_backend):
    """The fake provider, as the default model of a real worker."""
    kj.json("cast", "set", "coder", "fake/claude-sonnet-5")
    return fake_backend
