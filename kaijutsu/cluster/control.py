"""The client's end of the supervisor's private socket."""

import asyncio
import fcntl
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from kaijutsu.cluster.address import Address
from kaijutsu.cluster.home import Home

T = TypeVar("T")


class Greeting(Struct, frozen=True):
    """Keys to pass on to the workers, by variable name. Only the API can read one back, and only the transcriber's."""

    keys: dict[str, str] = {}
    # What the supervisor gave the API as it started it. Whoever shows it is answered with that key.
    ticket: str | None = None


class Settings(Struct, frozen=True):
    workers: int
    lease: float
    # None serves no API.
    port: int | None
    address: Address = msgspec.field(default_factory=Address)
    # Nobody asked for that port, so if it is taken, any will do.
    any_port: bool = False

    @property
    def api_url(self) -> str | None:
        return None if self.port is None else self.address.url(self.port)


class Supervision(Struct, frozen=True):
    pid: int
    settings: Settings
    worker_ids: list[str]
    database_url: str
    build: str
    # False if the embedded Postgres needs a new start.
    is_sound: bool = False


def socket_path(home: Home) -> Path:
    return home.sockets / "supervisor"


def lock_path(home: Home) -> Path:
    return home.run / "supervisor.lock"


async def greet(home: Home, keys: dict[str, str] | None = None) -> Supervision | None:
    """What the home's supervisor says of itself, or None if none answers."""
    return await _exchange(home, Greeting(keys or {}), Supervision)


async def transcribers_key(home: Home, ticket: str) -> dict[str, str]:
    """By its variable's name. Empty unless the transcriber has a key that was handed to the supervisor."""
    return await _exchange(home, Greeting(ticket=ticket), dict[str, str]) or {}


async def _exchange(home: Home, greeting: Greeting, answer_type: type[T]) -> T | None:
    try:
        async with asyncio.timeout(10):
            reader, writer = await asyncio.open_unix_connection(socket_path(home))
            try:
                writer.write(msgspec.json.encode(greeting) + b"\n")
                return msgspec.json.decode(await reader.readline(), type=answer_type)
            finally:
                writer.close()
    except (OSError, msgspec.DecodeError):
        return None


def supervisor_pid(home: Home) -> int | None:
    """The supervisor holds its lock for life, so unlike a pid file this never names a stranger."""
    try:
        with lock_path(home).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0) or None
    except FileNotFoundError:
        pass
    return None


def has_died(home: Home) -> bool:
    """For a supervisor that has gone. One that stops in good order takes its pid out of the lock's file."""
    return bool(lock_path(home).read_text())
