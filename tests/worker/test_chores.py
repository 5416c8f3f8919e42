import asyncio
import pkgutil
import threading
from types import SimpleNamespace

import pytest

from kaijutsu import worker as core
from kaijutsu import workflows
from kaijutsu.cli.worker_parts import CHORES
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.worker import chore_runner
from tests.support.waiting import eventually
from tests.support.worker import Worker


def test_every_chore_is_in_the_list():
    modules = pkgutil.iter_modules([*core.chores.__path__, *workflows.chores.__path__])
    assert {module.name for module in modules} == CHORES.keys()


def test_a_failing_chore_ends_nothing_and_shows_in_the_doctor_until_it_works(kj, kernel, home, monkeypatch, caplog):
    mended = threading.Event()

    async def brittle(_stage):
        while True:
            if not mended.is_set():
                raise ZeroDivisionError("\0 oops")
            yield
            await asyncio.Event().wait()

    monkeypatch.setattr(chore_runner, "FIRST_RETRY_SECONDS", 0.01)
    with Worker(home, chores={"brittle": brittle}):
        eventually(lambda: kernel.rows("select * from kj.failing_chores where failures > 2"))
        kj.json("context", "create", "main")
        assert kernel.rows("select * from kj.jobs") == []
        ran = kj("doctor")
        assert ran.failed_with("failed: chores") and "brittle" in ran.out and "ZeroDivisionError" in ran.out
        mended.set()
        eventually(lambda: not kernel.rows("select * from kj.failing_chores"))
    assert caplog.text.count("the chore brittle failed") == 1 and "Traceback" in caplog.text


def test_the_wait_doubles_to_a_minute_starts_again_after_a_good_round_and_ignores_a_lost_database(monkeypatch):
    rounds, waits = [*[KjError("no")] * 8, Unreachable("away"), None, OSError("full"), asyncio.CancelledError()], []

    async def chore(_stage):
        while not (error := rounds.pop(0)):
            yield
        raise error

    async def note(*arguments):
        if len(arguments) == 1:
            waits.extend(arguments)

    monkeypatch.setattr(chore_runner, "asyncio", SimpleNamespace(sleep=note))
    monkeypatch.setattr(chore_runner.health, "note_chore", note)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(chore_runner.keep_running(SimpleNamespace(db=None, worker_id=None), "chore", chore))
    assert waits == [1, 2, 4, 8, 16, 32, 60, 60, 1, 1]
