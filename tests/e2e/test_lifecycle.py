"""The embedded Postgres and the supervisor, through the installed command."""

import io
import json
import os
import signal
import socket
import urllib.request

import psutil
import pytest

from kaijutsu.cli import supervisor
from kaijutsu.cluster.home import Home
from tests.support.anthropic import runs, stream
from tests.support.kernel import Kernel
from tests.support.waiting import eventually, is_gone, pid_in


def postgres_of(installed):
    return psutil.Process(int((installed.home / "postgres/postmaster.pid").read_text().split()[0]))


def coder(installed, anthropic):
    installed.json("backend", "set", "fake", "--kind", "anthropic", "--base-url", anthropic.url)
    installed.json("context", "create", "main", "--type", "coder", "--model", "fake/m")


@pytest.mark.slow
def test_two_terminals_start_one_private_kernel_and_down_ends_all_of_it(installed):
    assert installed("status").failed_with("no kernel is running")
    starts = [installed.start("up", "--detach", "--json", "--workers", 2, "--no-api") for _ in range(2)]
    first, second = (json.loads(start.communicate()[0]) for start in starts)
    assert first["supervisor_pid"] == second["supervisor_pid"]
    assert len(installed.json("status")["workers"]) == 2 and first["api_url"] is None
    assert installed.home.stat().st_mode & 0o077 == 0
    assert installed("psql", "-Atc", "show listen_addresses").out == "\n"
    assert installed("psql", "-Atc", "select count(*) from pg_available_extensions where name = 'vector'").out == "1\n"

    pids = [first["supervisor_pid"], postgres_of(installed).pid, *(worker["pid"] for worker in first["workers"])]
    assert installed.json("down") == {"was_running": True}
    eventually(lambda: all(map(is_gone, pids)))
    assert installed.json("down") == {"was_running": False}


@pytest.mark.slow
def test_after_a_power_cut_the_ask_is_still_there_and_runs_once(installed, anthropic, project):
    status = installed.json("up", "--detach")
    coder(installed, anthropic)
    anthropic.will(stream(runs("echo ran >> log")))
    assert installed.turn("go").code == 3

    supervisor, postgres = psutil.Process(status["supervisor_pid"]), postgres_of(installed)
    everything = [supervisor, *supervisor.children(), postgres, *postgres.children()]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in everything:
            process.send_signal(number)
    eventually(lambda: all(is_gone(process.pid) for process in everything))
    # After the reboot, the old pids belong to someone else.
    for name in ("postgres/postmaster.pid", "run/.s.PGSQL.5432.lock", "run/supervisor.lock"):
        rest = (installed.home / name).read_text().partition("\n")[2]
        (installed.home / name).write_text(f"{os.getppid()}\n{rest}")

    installed.json("up", "--detach")
    installed.allow()
    assert installed.wait().code == 0
    assert (project / "log").read_text() == "ran\n"


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)], ids=["killed", "frozen"]
)
def test_a_lost_workers_command_is_ended_and_reported_not_repeated(installed, anthropic, project, number):
    installed.json("up", "--detach", "--workers", 2, "--lease", 3)
    coder(installed, anthropic)
    anthropic.will(stream(runs("echo ran >> log; echo $PPID > worker; sleep 600 & echo $! > pid; wait")))
    installed.turn("go")
    installed.allow()
    child, worker = pid_in(project / "pid"), pid_in(project / "worker")
    os.kill(worker, number)
    try:
        assert installed.wait().code == 0
        eventually(lambda: is_gone(child))
    finally:
        if number == signal.SIGSTOP:
            os.kill(worker, signal.SIGCONT)
    eventually(lambda: len(installed.json("status")["workers"]) == 2)
    assert "Outcome unknown" in anthropic.last_results()[0]
    assert installed.json("ledger", "list", "--history")[0]["outcome"] == "unknown"
    assert (project / "log").read_text() == "ran\n"


@pytest.mark.slow
def test_postgres_is_restarted_and_no_worker_outlives_its_supervisor(installed, anthropic):
    status = installed.json("up", "--detach")
    coder(installed, anthropic)
    postgres = postgres_of(installed)
    postgres.send_signal(signal.SIGQUIT)
    eventually(lambda: is_gone(postgres.pid) and installed("status").code == 0)
    assert installed.turn("go").out == "ok\n"
    os.kill(status["supervisor_pid"], signal.SIGKILL)
    eventually(lambda: is_gone(status["workers"][0]["pid"]))
    assert len(installed.json("up", "--detach")["workers"]) == 1


@pytest.mark.slow
def test_a_port_in_use_starts_nothing_and_a_free_one_serves_health(installed):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert installed("up", "--detach", "--port", taken.getsockname()[1]).failed_with("is in use")
    assert not (installed.home / "postgres").exists()
    with urllib.request.urlopen(installed.json("up", "--detach", "--port", 0)["api_url"] + "/health") as answer:
        assert json.load(answer) == {"status": "ok"}


def test_the_port_is_free_once_the_supervisor_lets_go_of_its_lock(tmp_path, monkeypatch):
    async def serve(*_):
        pass

    monkeypatch.setenv("KJ_HOME", str(tmp_path))
    Home.from_environment(os.environ).create()
    monkeypatch.setattr(supervisor._Supervisor, "serve", serve)
    monkeypatch.setattr(supervisor, "start_logging", lambda: None)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"{}")))
    listener = socket.create_server(("127.0.0.1", 0))
    address = listener.getsockname()
    supervisor._main('{"workers": 0, "lease": 1, "port": 0}', str(listener.detach()))
    socket.create_server(address).close()


@pytest.mark.slow
def test_a_deep_home_with_odd_characters_works_after_an_unfinished_first_start(installed):
    installed.home = installed.home / ('it\'s, a "deep" 会 ' * 6).strip()
    (installed.home / "postgres.new/base").mkdir(parents=True)
    with Kernel(installed.json("up", "--detach")["database_url"]) as kernel:
        assert kernel.value("select name from kj.whoami()") == "hajime"


@pytest.mark.slow
def test_ctrl_c_stops_a_kernel_in_the_foreground(installed):
    with installed.start("up") as foreground:
        assert any("Ctrl+C" in line for line in foreground.stderr)
        foreground.send_signal(signal.SIGINT)
        assert foreground.wait() == 0
    assert installed("status").failed_with("no kernel is running")


@pytest.mark.slow
def test_a_foreground_kernel_that_was_stopped_from_elsewhere_leaves_the_next_one_alone(installed):
    with installed.start("up") as foreground:
        assert any("Ctrl+C" in line for line in foreground.stderr)
        foreground.send_signal(signal.SIGSTOP)
        try:
            installed.json("down")
            started = installed.json("up", "--detach")
        finally:
            foreground.send_signal(signal.SIGCONT)
        assert foreground.wait(60) == 0
    assert installed.json("status")["supervisor_pid"] == started["supervisor_pid"]


@pytest.mark.slow
def test_a_foreground_kernel_whose_supervisor_is_killed_stops_its_postgres(installed):
    with installed.start("up") as foreground:
        assert any("Ctrl+C" in line for line in foreground.stderr)
        os.kill(installed.json("status")["supervisor_pid"], signal.SIGKILL)
        foreground.wait(60)
    assert not installed.json("down")["was_running"]


@pytest.mark.slow
def test_another_postgres_is_used_without_superuser_and_left_running(installed, empty_url):
    outside = {"KJ_DATABASE_URL": empty_url}
    assert installed("tour", env=outside).code == 0
    assert not (installed.home / "postgres").exists()
    assert installed("up", "--detach").failed_with("another database")
    installed.json("down", env=outside)
    assert installed.json("status", env=outside)["workers"] == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has to change user")
@pytest.mark.slow
def test_root_can_start_it_where_user_namespaces_are_forbidden(installed, tmp_path):
    (tmp_path / "unshare").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "unshare").chmod(0o755)
    installed.json("up", "--detach", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert postgres_of(installed).uids().real != 0


def test_a_socket_folder_that_others_can_enter_is_refused(installed):
    (installed.home / "run").mkdir(parents=True, mode=0o755)
    (installed.home / "run").chmod(0o755)
    assert installed("up", "--detach").failed_with("not a private folder")
