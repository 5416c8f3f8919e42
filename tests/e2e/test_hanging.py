"""The supervisor replaces a worker that hangs, and no other."""

import asyncio
import os
import signal
import socket
import uuid

import pytest

from kaijutsu.cli import watchdog
from tests.e2e.test_lifecycle import coder
from tests.support.anthropic import runs, stream
from tests.support.kernel import Kernel
from tests.support.waiting import eventually, is_gone, pid_in


def looks_until_hung(monkeypatch, is_heard, is_overdue):
    """Both are asked at each look, by its number. Gives None if the worker was let be for 200 looks."""
    looks, (heard, written) = 0, os.pipe2(os.O_NONBLOCK)

    async def look(_seconds):
        nonlocal looks
        if (looks := looks + 1) > 200:
            raise TimeoutError
        if is_heard(looks):
            watchdog.pulse(written)

    async def ask(*_):
        return is_overdue(looks)

    monkeypatch.setattr(watchdog.asyncio, "sleep", look)
    monkeypatch.setattr(watchdog, "_is_overdue", ask)
    try:
        asyncio.run(watchdog.until_hung(heard, "", "", 15))
        return looks
    except TimeoutError:
        return None
    finally:
        os.close(heard)
        os.close(written)


@pytest.mark.parametrize(
    ("is_heard", "is_overdue", "looks"),
    [
        pytest.param(lambda n: n == 1, lambda _: True, 11, id="hung"),
        pytest.param(lambda _: False, lambda _: True, 32, id="hung as it started"),
        pytest.param(lambda _: True, lambda _: True, None, id="heard, though the clock has jumped"),
        pytest.param(lambda n: n == 1, lambda _: False, None, id="waiting for a database that is away"),
        pytest.param(lambda n: n == 1 or n > 101, lambda n: n >= 100, None, id="heard soon after that came back"),
    ],
)
def test_only_a_worker_that_could_have_been_heard_counts_as_hung(monkeypatch, is_heard, is_overdue, looks):
    assert looks_until_hung(monkeypatch, is_heard, is_overdue) == looks


@pytest.mark.slow
def test_the_only_worker_is_replaced_when_it_hangs_and_its_turn_goes_on(installed, anthropic, project):
    [worker] = installed.json("up", "--detach", "--no-api")["workers"]
    coder(installed, anthropic)
    os.kill(worker["pid"], signal.SIGSTOP)
    assert installed.turn("go").out == "ok\n"
    assert is_gone(worker["pid"]) and "has stopped heartbeating" in (installed.home / "logs/kernel.log").read_text()


@pytest.mark.slow
def test_a_command_survives_three_nights_beside_other_workers(installed, anthropic, project):
    status = installed.json("up", "--detach", "--no-api", "--workers", 3, "--lease", 9)
    coder(installed, anthropic)
    anthropic.will(stream(runs("echo $$ > pid; until [ -e go ]; do sleep 0.1; done; echo built")))
    installed.turn("go")
    installed.allow()
    pid_in(project / "pid")
    with Kernel(status["database_url"]) as kernel:
        for night in (1, 2, 3):
            kernel.set_clock_ahead(f"{9 * night} hours")
            eventually(lambda: kernel.value("select count(*) from kernel.worker where expected_by > kernel.now()") == 3)
        assert set(kernel.column("select pid from kj.workers()")) == {worker["pid"] for worker in status["workers"]}
    (project / "go").touch()
    assert installed.wait().code == 0 and anthropic.last_results()[0].startswith("built\n")


@pytest.mark.slow
def test_a_worker_on_its_own_keeps_systemds_watchdog_fed_and_logs_its_stack_if_aborted(installed, kernel, monkeypatch):
    name = f"kj-test-{uuid.uuid4()}"
    monkeypatch.setenv("KJ_DATABASE_URL", kernel.url)
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.settimeout(60)
        with installed.start("worker") as worker:
            try:
                assert [systemd.recv(99) for _ in range(3)] == [b"WATCHDOG=1"] * 3
            finally:
                worker.send_signal(signal.SIGABRT)
            assert "most recent call first" in worker.stderr.read()
