"""What may happen to a running kernel's folders."""

import asyncio
import shutil
import signal
import subprocess

import pytest

from kaijutsu.cluster import server, unprivileged
from kaijutsu.cluster.binaries import postgres_bin
from kaijutsu.cluster.home import Home
from tests.e2e.test_lifecycle import postgres_of
from tests.support.waiting import eventually, is_gone

pytestmark = pytest.mark.slow


def postgres_alone(installed):
    """With no supervisor, which would stop it once the home had gone."""
    home = Home(installed.home)
    home.create()
    asyncio.run(server.start(home))
    return postgres_of(installed)


def move(installed):
    return installed.home.rename(installed.home.with_name("moved"))


@pytest.mark.parametrize("is_at_new_path", [True, False])
def test_down_stops_the_postgres_of_a_moved_home_by_either_path(installed, is_at_new_path):
    postgres, moved = postgres_alone(installed), move(installed)
    was_running = installed.json("down", env={"KJ_HOME": str(moved if is_at_new_path else installed.home)})
    installed.home = moved
    assert was_running == {"was_running": True} and is_gone(postgres.pid)


def test_down_in_a_copy_of_a_home_leaves_the_originals_postgres_running(installed):
    postgres, copy = postgres_alone(installed), installed.home.with_name("copy")
    for folder in ("run", "postgres"):
        (copy / folder).mkdir(mode=0o700, parents=True)
    shutil.copy(installed.home / "postgres/postmaster.pid", copy / "postgres")
    assert installed.json("down", env={"KJ_HOME": str(copy)}) == {"was_running": False}
    assert not is_gone(postgres.pid)


def test_a_kernel_whose_home_is_moved_stops_whole_and_starts_in_the_new_place(installed):
    status = installed.json("up", "--detach", "--no-api")
    installed.json("context", "create", "kept")
    pids = [status["supervisor_pid"], postgres_of(installed).pid, status["workers"][0]["pid"]]
    installed.home = move(installed)
    eventually(lambda: all(map(is_gone, pids)))
    installed.json("up", "--detach", "--no-api")
    assert installed("context", "info", "kept").code == 0


def test_up_gives_more_connections_to_a_postgres_that_an_earlier_kj_started_and_keeps_a_higher_setting(installed):
    postgres = postgres_alone(installed)
    earlier = [word for word in postgres.cmdline() if not word.startswith("--max_connections")]
    installed.json("down")
    command = [*unprivileged.command_prefix(installed.home / "postgres"), *earlier]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as old:
        try:
            eventually(lambda: "too few connections" in installed("doctor").out)
            installed.json("up", "--detach", "--no-api")
            assert installed("psql", "-Atc", "show max_connections").out == "600\n"
        finally:
            old.send_signal(signal.SIGINT)
    installed("psql", "-c", "alter system set max_connections = 700")
    installed.json("down")
    installed.json("up", "--detach", "--no-api")
    assert installed("psql", "-Atc", "show max_connections").out == "700\n"


def test_a_server_whose_programs_were_deleted_is_restarted_from_the_new_ones(installed, monkeypatch):
    home, programs, cache = Home(installed.home), asyncio.run(postgres_bin()), installed.home.with_name("cache")
    cache.symlink_to(programs)

    async def cached(_major):
        return cache if cache.exists() else programs

    monkeypatch.setattr(server, "postgres_bin", cached)
    first = postgres_alone(installed)
    cache.unlink()
    assert "programs have been deleted" in installed("doctor").out
    asyncio.run(server.start(home))
    assert is_gone(first.pid) and server.reason_to_restart(home) is None and server.postmaster(home)
