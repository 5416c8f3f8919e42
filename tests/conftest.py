import asyncio
import gc
import os
import shutil
import signal
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kaijutsu.cluster import rc
from kaijutsu.cluster.binaries import postgres_bin
from kaijutsu.cluster.home import Home
from tests.support.anthropic import FakeAnthropic
from tests.support.command import InProcess, Installed
from tests.support.kernel import Kernel
from tests.support.postgres import Postgres, install
from tests.support.waiting import eventually
from tests.support.worker import Worker

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure():
    # Tests move HOME, and would each fetch Postgres again.
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    # A shell's background job ignores Ctrl+C, and so would every program that the tests start and interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.disable()


def pytest_xdist_auto_num_workers():
    """Tests spend much of their time waiting for other processes."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    """What was imported never becomes garbage, and each full collection would look through all of it."""
    gc.freeze()
    gc.enable()


def pytest_sessionfinish():
    gc.freeze()


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    """No test may reach the developer's kernel or spend their key."""
    for name in os.environ:
        if name.startswith(("KJ_", "ANTHROPIC_", "OPENAI_", "OTEL_", "PG")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def postgres():
    """conda-forge's Postgres, or the one in TEST_POSTGRES_BIN, with the schema in a template."""
    with Postgres(Path(os.environ.get("TEST_POSTGRES_BIN") or asyncio.run(postgres_bin()))) as server:
        install(server.create("installed"))
        yield server


@pytest.fixture
def empty_url(postgres):
    name = f"test_{uuid.uuid4().hex}"
    yield postgres.create(name)
    postgres.drop(name)


@pytest.fixture
def kernel(postgres):
    """A fresh kernel, owned by a role that is no superuser."""
    name = f"test_{uuid.uuid4().hex}"
    with Kernel(postgres.create(name, template="installed")) as fresh:
        yield fresh
    postgres.drop(name)


@pytest.fixture
def stranger(postgres, kernel):
    """Another role, which may call everything but is bound to no character."""
    kernel.run("grant usage on schema kj, kj_worker to guest")
    kernel.run("grant execute on all functions in schema kj, kj_worker to guest")
    return kernel.another(kernel.url.replace("owner@", "guest@"))


@pytest.fixture
def home(kj):
    found = Home.from_environment(os.environ)
    rc.seed(found.rc)
    return found


@pytest.fixture
def worker(kernel, home):
    with Worker(home) as running:
        eventually(lambda: kernel.rows("select * from kj.workers()"))
        yield running


@pytest.fixture
def api(kernel, home):
    """The API on the test's kernel."""
    from tests.support.api import Api

    with Api(home) as serving:
        yield serving


@pytest.fixture
def anthropic():
    with FakeAnthropic() as server:
        yield server


@pytest.fixture
def fake_backend(kernel, anthropic, monkeypatch):
    """The fake provider, as the backend `fake`."""
    monkeypatch.setenv("FAKE_PASS", "the-key")
    kernel.run("select kj.set_backend('fake', 'anthropic', %s, 'FAKE_PASS')", anthropic.url)
    return anthropic


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def kj(kernel, tmp_path, project, monkeypatch, capfd):
    """The command, run in this process on the test's kernel."""
    monkeypatch.setenv("KJ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KJ_DATABASE_URL", kernel.url)
    # The developer's own skills and git settings stay out of it.
    monkeypatch.setenv("HOME", str(tmp_path / "someone"))
    monkeypatch.chdir(project)
    return InProcess(monkeypatch, capfd)


@pytest.fixture
def installed(project):
    """The installed command, with a home and an embedded Postgres of its own."""
    parent = Path(tempfile.mkdtemp(prefix="kj-test-"))
    command = Installed(parent / "home", project)
    yield command
    command("down")
    shutil.rmtree(parent)
