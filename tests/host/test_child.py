import asyncio
import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from kaijutsu.host import child
from kaijutsu.music.abc import read_phrase
from kaijutsu.music.errors import AbcError
from tests.support.waiting import eventually


def run(function, *arguments, **limits):
    return asyncio.run(child.run("the work", function, *arguments, **limits))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_child_is_kept_for_the_next_call_and_replaced_if_it_died():
    first = run(os.getpid)
    assert run(os.getpid) == first != os.getpid()
    os.kill(first, signal.SIGKILL)
    eventually(lambda: has_ended(first))
    assert run(bytes, 3_000_000) == bytes(3_000_000)


def test_an_error_arrives_whole():
    with pytest.raises(AbcError) as here:
        read_phrase("A [B")
    with pytest.raises(AbcError) as there:
        run(read_phrase, "A [B")
    assert (there.value.with_hint, there.value.column) == (here.value.with_hint, here.value.column)
    with pytest.raises(FileNotFoundError, match="/no/such"):
        run(os.stat, "/no/such")


@pytest.mark.parametrize("work", [(re.match, "(a+)+b", "a" * 99), (sum, range(10**15))], ids=["heeds", "deaf"])
def test_work_is_stopped_at_its_time_whether_or_not_it_heeds_signals(work, monkeypatch):
    monkeypatch.setattr(child, "GRACE_SECONDS", 0.1)
    pid = run(os.getpid)
    with pytest.raises(child.TooCostly, match=r"the work took over 0\.1 seconds"):
        run(*work, seconds=0.1)
    eventually(lambda: has_ended(pid))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_work_is_stopped_at_its_memory():
    with pytest.raises(child.TooCostly, match="needed over 512 MiB"):
        run(eval, "len(bytearray(600 << 20))")


def test_a_crash_costs_only_its_own_call():
    with pytest.raises(child.TooCostly, match="the work crashed"):
        run(os.abort)
    assert run(abs, -1) == 1


def test_cancelling_kills_the_work_and_what_it_started(tmp_path):
    file = tmp_path / "pid"

    async def cancel():
        command = ["sh", "-c", f"echo $$ >{file}.new; mv {file}.new {file}; exec sleep 600"]
        task = asyncio.create_task(child.run("the work", subprocess.call, command, seconds=600))
        await asyncio.to_thread(eventually, file.exists)
        task.cancel()

    asyncio.run(cancel())
    eventually(lambda: has_ended(int(file.read_text())))


def test_one_kind_of_work_takes_turns_and_keeps_no_other_waiting(monkeypatch):
    monkeypatch.setattr(child, "MOST_AT_ONCE", 1)

    async def crowd():
        tasks = [asyncio.create_task(child.run("the work", time.sleep, n, seconds=600)) for n in (600, 0)]
        assert await child.run("the work", abs, -1) == 1
        assert not any(task.done() for task in tasks)
        tasks[0].cancel()
        await tasks[1]

    asyncio.run(crowd())
