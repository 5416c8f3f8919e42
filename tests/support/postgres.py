import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from pytest_postgresql.janitor import DatabaseJanitor

from kaijutsu.cluster import schema
from kaijutsu.cluster.unprivileged import command_prefix
from kaijutsu.kernel.database import Database
from tests.support.waiting import eventually


def install(url):
    """Puts the schema in a database, and returns its URL."""

    async def migrate():
        async with Database(url) as db:
            await schema.migrate(db)

    asyncio.run(migrate())
    return url


def _in_memory():
    """Each test copies a database of a thousand files. Containers often have too little room here for that."""
    return "/dev/shm" if os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 4 * 2**30 else None


class _Janitor(DatabaseJanitor):
    """Works over the server's open connection. Two new ones would add a third to the cost of each test's database."""

    def __init__(self, admin, name, template=None):
        # Copying files is faster, but the janitor asks for it with a setting that came in Postgres 18.
        copying = {"strategy": "FILE_COPY", "copy_method": "copy"} if admin.info.server_version >= 180000 else {}
        place = {"user": admin.info.user, "host": admin.info.host, "port": admin.info.port}
        super().__init__(**place, dbname=name, template_dbname=template, **copying)
        self._admin = admin

    @contextmanager
    def cursor(self, dbname=None):
        with self._admin.cursor() as cursor:
            yield cursor


class Postgres:
    """A throwaway server on a unix socket, whose databases pytest-postgresql makes and drops.

    It is started by hand. pytest-postgresql's executor cannot run as root, and needs a TCP port, on which any user of
    the machine could connect as the superuser.
    """

    def __init__(self, programs):
        self.programs = programs
        self.folder = Path(tempfile.mkdtemp(prefix="kj-test-pg-", dir=_in_memory()))

    def __enter__(self):
        data = self.folder / "data"
        data.mkdir(mode=0o700)
        prefix = command_prefix(data)
        initdb = [self.programs / "initdb", "-D", data, "-U", "admin", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([*prefix, *initdb], check=True, capture_output=True)
        postgres = [self.programs / "postgres", "-D", data, "-k", self.folder, "-h", "", "-p", "5432", "-F"]
        self.process = subprocess.Popen([*prefix, *postgres], stderr=subprocess.DEVNULL)
        self.admin = eventually(self._connect)
        self.admin.execute(
            "".join(f"create role {role} login;" for role in ("owner", "guest", "lead", "coder", "judge"))
        )
        return self

    def __exit__(self, *_):
        self.admin.close()
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)

    def _connect(self):
        with suppress(psycopg.OperationalError):
            return psycopg.connect(self.url("postgres", "admin"), autocommit=True)

    def url(self, database, role="owner"):
        return f"postgresql://{role}@/{database}?host={self.folder}&port=5432"

    def create(self, name, template="template0"):
        _Janitor(self.admin, name, template).init()
        self.admin.execute(f"alter database {name} owner to owner")
        return self.url(name)

    def drop(self, name):
        _Janitor(self.admin, name).drop()
