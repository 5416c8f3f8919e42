"""`kj worker` and `kj api` as an operator runs them: on Debian's Postgres 15, with no superuser and no extension."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import psycopg
import pytest

from tests.faults.databases import DEBIAN_POSTGRES, LAYOUTS, PGBOUNCER
from tests.support.anthropic import approve, runs, says, stream
from tests.support.command import KJ
from tests.support.kernel import Kernel
from tests.support.waiting import eventually, is_gone, pid_in

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (PGBOUNCER and DEBIAN_POSTGRES.exists()), reason="needs Debian's pgbouncer and postgresql-15"
    ),
]

# PgBouncer's own, and what asyncpg switches off and on again while it looks up a type.
_HARMLESS = ["application_name", "client_encoding", "DateStyle", "TimeZone", "standard_conforming_strings", "jit"]
_NAMESPACE = ["unshare", "--user", "--map-root-user"]


@pytest.fixture
def layout(request, tmp_path):
    with LAYOUTS[getattr(request, "param", "single")](DEBIAN_POSTGRES, tmp_path) as running:
        yield running


@pytest.fixture
def kernel(layout):
    """Gives `kj` the layout's URL. Its own connection goes straight to the first primary."""
    with Kernel(layout.primary.url()) as direct:
        direct.url = layout.url
        yield direct


@pytest.fixture
def start(kj, anthropic, tmp_path):
    """Starts a service with a home of its own, so that all it shares with the others is the database."""
    kj.json("db", "migrate")
    kj.json("backend", "set", "fake", "--kind=anthropic", f"--base-url={anthropic.url}", "--api-key-env=FAKE_KEY")
    started = []
    with ExitStack() as stack:

        def service(*words, prefix=()):
            environment = os.environ | {"KJ_HOME": str(tmp_path / f"home{len(started)}"), "FAKE_KEY": "key"}
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
            process = stack.enter_context(subprocess.Popen([*prefix, KJ, *words], env=environment, **streams))
            stack.callback(process.kill)
            started.append(process)
            if words[0] == "worker":
                eventually(lambda: process.pid in [worker["pid"] for worker in kj.json("worker", "list")], 180)
            return process

        yield service


def create(kj, label="main"):
    kj.json("context", "create", label, "--type=coder", "--model=fake/m")


def needs_namespaces(*kinds):
    if subprocess.run([*_NAMESPACE, *kinds, "true"]).returncode:
        pytest.skip("needs user namespaces")
    return [*_NAMESPACE, *kinds]


@pytest.mark.parametrize("layout", LAYOUTS, indirect=True)
def test_an_ask_outlives_the_primary_and_no_service_restarts(layout, kj, start, anthropic, project, monkeypatch):
    worker, api = start("worker"), start("api", "--port=0")
    layout.primary.sql("create role reader login")
    kj.json("db", "reader", "reader")
    monkeypatch.setenv("KJ_TOKEN", kj.json("key", "add", "--as", "hajime")["token"])
    monkeypatch.setenv("KJ_URL", api.stdout.readline().strip())
    create(kj)
    anthropic.will(stream(runs("echo ran >> log")), stream(says("The marmalade is made.")))
    assert kj.turn("go").code == 3

    layout.crash()
    eventually(lambda: kj("ledger", "list").code == 0)
    kj.allow()
    assert kj.wait().code == 0 and (project / "log").read_text() == "ran\n"
    assert eventually(lambda: kj.json("search", "marmalade"))
    for _ in range(3):
        assert "succeeded" in kj("sql", "select outcome from asks").out
    stored = kj.json("cas", "put", "log")["hash"]
    assert kj("cas", "get", stored).out == "ran\n"

    for service in (worker, api):
        service.terminate()
        assert service.wait(60) == 0


@pytest.mark.parametrize("layout", ["pooled"], indirect=True)
def test_nothing_is_left_in_a_poolers_sessions_and_an_interrupt_is_still_heard(layout, kj, start, anthropic, project):
    # With so long a lease, no heartbeat would come in time to tell the worker.
    start("worker", "--lease=3600")
    create(kj)
    approve(kj, anthropic, "echo $$ > pid; sleep 600")
    pid = pid_in(project / "pid")
    kj.json("interrupt", "main")
    eventually(lambda: is_gone(pid))

    with ExitStack() as stack:
        # Open transactions, so each has a session of its own: all eight.
        for _ in range(8):
            session = stack.enter_context(psycopg.connect(layout.url))
            left = """select name from pg_prepared_statements union all select pg_listening_channels()
                union all select name from pg_settings where source = 'session' and name <> all (%s)
                union all select current_setting(name, true) from unnest('{kj.actor,kj.quiet}'::text[]) name"""
            assert [name for [name] in session.execute(left, [_HARMLESS]) if name] == []


def test_a_workspace_keeps_its_turns_for_its_own_host(kj, kernel, start, anthropic, project):
    elsewhere = [*needs_namespaces("--uts"), "sh", "-c", 'hostname studio && exec "$@"', "-"]
    start("worker")
    create(kj, "pinned")
    create(kj, "free")
    kernel.run("select kj.set_workspace('desk', 'studio', %s)", [str(project)])
    kj.json("workspace", "use", "pinned", "desk")
    anthropic.will(stream(says("Here.")), stream(runs("hostname > where")))
    kj.json("drive", "pinned", "--prompt=go")
    assert kj.turn("go", "free").code == 0
    assert kernel.value("select state from kj.latest_turn('pinned')") == "queued"

    start("worker", prefix=elsewhere)
    assert {worker["host"] for worker in kj.json("worker", "list")} == {"studio", socket.gethostname()}
    assert kj.wait("pinned").code == 3
    kj.allow("pinned")
    assert kj.wait("pinned").code == 0 and (project / "where").read_text() == "studio\n"


def test_a_drained_worker_finishes_its_command_and_hands_the_turn_on(kj, kernel, start, anthropic, project):
    first = start("worker", "--lease=3600", "--drain=600")
    create(kj)
    create(kj, "other")
    create(kj, "slow")
    for context in ("main", "slow"):
        approve(kj, anthropic, f"echo $$ > {context}; until [ -e {context}.go ]; do sleep 0.05; done", context)
        pid = pid_in(project / context)
    first.terminate()
    kj.json("drive", "other", "--prompt=go")
    (project / "main.go").touch()
    eventually(lambda: kernel.column("select context from kj.jobs where worker_id is not null") == ["slow"])
    assert kernel.column("select outcome from kj.asks order by created_at") == ["succeeded", None]
    assert len(anthropic.requests) == 2

    # Both go on elsewhere while it is still draining.
    start("worker")
    assert kj.wait().code == kj.wait("other").code == 0 and first.poll() is None
    first.send_signal(signal.SIGTERM)
    assert first.wait(60) == 0 and is_gone(pid)
    assert kj.wait("slow").code == 0
    assert kernel.column("select outcome from kj.asks order by created_at") == ["succeeded", "unknown"]


def test_a_drain_has_a_limit(kj, kernel, start, anthropic, project):
    worker = start("worker", "--drain=0.2")
    create(kj)
    approve(kj, anthropic, "echo $$ > pid; sleep 600")
    pid = pid_in(project / "pid")
    worker.terminate()
    assert worker.wait(60) == 0 and is_gone(pid) and kj.json("worker", "list") == []


def test_a_server_that_vanishes_without_a_word_is_given_up(postgres, empty_url):
    """In a network of its own, whose only link is then taken down."""
    command = [*needs_namespaces("--net"), sys.executable, "-m", "tests.faults.vanishing", postgres.folder, empty_url]
    assert subprocess.run(command, capture_output=True, text=True, timeout=120).stdout == "unreachable\n"
