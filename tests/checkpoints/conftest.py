import pytest

from tests.support.anthropic import stream, uses
from tests.support.trees import put


@pytest.fixture
def coder(kj, worker, fake_backend, project):
    """The context `main`, in a folder of two files, played by the fake provider through a real worker."""
    put(project, {"a.py": "one\n", "b.py": "two\n"})
    kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5")


@pytest.fixture
def play(kj, kernel, anthropic, coder):
    """Runs a turn of some calls, each a command or a `uses`, and allows them. Returns the id of its prompt."""

    def turn(*calls, context="main", prompt="go"):
        anthropic.will(*(stream(uses("shell", command=call) if isinstance(call, str) else call) for call in calls))
        ran = kj.turn(prompt, context)
        while ran.code == 3:
            kj.allow(context)
            ran = kj.wait(context)
        assert ran.code == 0, ran
        return kernel.value("select max(block) from kj.prompts(%s)", context)

    return turn
