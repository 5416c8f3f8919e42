import asyncio
import os
import shutil
import uuid

import pytest

from kaijutsu.cluster.home import Home
from kaijutsu.host.environment import command_environment
from kaijutsu.sandbox.command import Confined
from kaijutsu.sandbox.lasting import Sandbox
from kaijutsu.types.work import RunStep
from tests.support.anthropic import stream, uses


@pytest.fixture(autouse=True)
def bubblewrap():
    if not shutil.which("bwrap") and not os.environ.get("CI"):
        pytest.skip("needs bubblewrap")


@pytest.fixture
def shell(kj, anthropic, worker, fake_backend):
    """Has the model of a sandboxed `main` run a command through a real worker. Returns what the model is then sent."""
    kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5", "--sandbox")

    def run(command, context="main", allow=None, **arguments):
        """`allow` is the flags with which its ask is answered. Without it, there must be no ask."""
        anthropic.will(stream(uses("shell", command=command, **arguments)))
        ran = kj.turn("go", context)
        assert ran.code == (0 if allow is None else 3), ran
        if allow is not None:
            kj.json("ledger", "allow", kj.json("ledger", "list")[0]["id"], *allow)
            assert kj.wait(context).code == 0
        return anthropic.last_results()[0]

    return run


@pytest.fixture
def confined(tmp_path, project, monkeypatch):
    """Runs a command in one lasting sandbox, with no kernel. Returns its output and notes."""
    (user := tmp_path / "user").mkdir()
    (user / ".gitconfig").write_text('[user]\nname = "A \\"Good\\" User"\nemail = user@example.invalid\n')
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (home := Home(tmp_path / "kernel")).create()
    (desk := tmp_path / "desk").mkdir()
    (desk / "kj").write_text("")
    context, keepers = str(uuid.uuid4()), []
    own = {"KJ_CONTEXT": context, "KJ_SOCKET": str(desk / "socket"), "PATH": os.defpath}

    async def play(command, cwd, folders):
        step = RunStep("", "shell", command, str(cwd), 1, {}, {}, True, False, [], folders)
        one = Confined(home, None, step, command_environment(os.environ) | own, keepers.append)
        printed = []
        async with one.standing_by() as bash:
            await bash.run(command, printed.append, 120)
        output = b"".join(printed).decode(errors="replace")
        return output + "".join(f"[{note}]\n" for note in one.notes(output))

    def run(command, cwd=project, folders=()):
        return asyncio.run(play(command, cwd, dict(folders)))

    run.home, run.user, run.sandbox = home, user, Sandbox(home, context)
    yield run
    run.sandbox.end()
    for holding in keepers:
        asyncio.run(holding)
