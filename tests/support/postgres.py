import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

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


class Postgres:
    """A throwaway server on a unix socket."""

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
        self.admin.execute(f"create database {name} owner owner template {template} strategy file_copy")
        return self.url(name)

    def drop(self, name):
        self.admin.execute(f"drop database {name} with (force)")
