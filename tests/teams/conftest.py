import itertools
import json

import pytest
import tomlkit

from tests.support.anthropic import calls, stream


@pytest.fixture
def lead(kj, worker, fake_backend):
    """The coder `main`, played by the fake provider through a real worker."""
    kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5")


@pytest.fixture
def scripted(kj, tmp_path):
    """A model that gives some replies, each a text or one call as (tool, input). Returns its name."""
    numbers = itertools.count()

    def model(*replies):
        name = f"script{next(numbers)}"
        entries = [{"text": r} if isinstance(r, str) else {"calls": [{"tool": r[0], "input": r[1]}]} for r in replies]
        (tmp_path / name).write_text(tomlkit.dumps({"reply": entries}))
        kj.json("backend", "set", name, "--kind", "scripted", "--script", tmp_path / name)
        return f"{name}/script"

    return model


@pytest.fixture
def will_call(anthropic):
    """Has the fake provider make some calls, each as (tool, input), in its next reply."""
    ids = itertools.count()

    def reply(*made):
        anthropic.will(stream(*(calls(json.dumps(given), f"toolu_{next(ids)}", tool) for tool, given in made)))

    return reply
