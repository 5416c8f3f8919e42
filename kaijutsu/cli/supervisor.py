"""Keeps a home's workers, its API and its embedded Postgres running. `kj up` starts it.

Each child's standard input is a pipe from here. Keys travel down a worker's, and its closing tells the
child to stop, so no child outlives a supervisor that was killed. A worker that hangs is killed, and so replaced.
The API faces the network, so it gets no keys. It gets a ticket, with which it asks for the transcriber's at each call.
"""

import asyncio
import logging
import os
import secrets
import signal
import sys
import time
import uuid
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import msgspec
import psutil

from kaijutsu.cli import watchdog
from kaijutsu.cluster import control, llama, server
from kaijutsu.cluster.control import Greeting, Settings, Supervision
from kaijutsu.cluster.home import Home, locked
from kaijutsu.kernel import speech, work
from kaijutsu.kernel.database import Database, without_password
from kaijutsu.kernel.release import build as build
from kaijutsu.types.errors import KjError

log = logging.getLogger("kaijutsu.supervisor")

_STOP_SECONDS = 15
_WATCH_SECONDS = 2
# For a hung worker to write its stack to the log.
_STACK_SECONDS = 0.2
_API, _WORKER = "kaijutsu_api", "kaijutsu.cli.worker"

_Watch = Callable[[asyncio.subprocess.Process], Coroutine[Any, Any, None]]


def start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s [%(process)d] %(name)s: %(message)s")
    logging.getLogger("kaijutsu").setLevel(logging.INFO)


class _Supervisor:
    def __init__(self, home: Home, settings: Settings, keys: dict[str, str]) -> None:
        self._home = home
        self._settings = settings
        self._stop = asyncio.Event()
        self._keys = keys
        self._ticket = secrets.token_hex()
        self._worker_ids = [str(uuid.uuid4()) for _ in range(settings.workers)]
        self._children: dict[asyncio.subprocess.Process, str] = {}
        self._postgres: psutil.Process | None = None

    async def serve(self, listener: int | None) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)
        log.info("started %s", self._settings)
        greeter = await asyncio.start_unix_server(self._answer, control.socket_path(self._home))
        async with asyncio.TaskGroup() as tasks:
            for seat in range(self._settings.workers):
                tasks.create_task(self._keep_worker(seat))
            if listener is not None:
                tasks.create_task(self._keep_api(listener))
            tasks.create_task(self._keep_local_model())
            watcher = tasks.create_task(self._watch_home())
            await self._stop.wait()
            greeter.close()
            watcher.cancel()
            for child in self._children:
                assert child.stdin
                child.stdin.close()
            asyncio.get_running_loop().call_later(_STOP_SECONDS, self._kill_children)
        if self._postgres and not self._home.run.exists():
            # Its socket has gone with the home, so nothing could reach it again.
            await server.end(self._postgres, self._home)
        log.info("stopped")

    async def _keep_worker(self, seat: int) -> None:
        while not self._stop.is_set():
            worker_id = self._worker_ids[seat]
            lived = await self._run_worker(worker_id)
            self._worker_ids[seat] = str(uuid.uuid4())
            try:
                async with asyncio.timeout(_STOP_SECONDS), Database(self._home.database_url) as db:
                    await work.retire(db, worker_id)
            except (KjError, TimeoutError) as error:
                log.warning("the worker's leases are left to run out: %s", error)
            await self._rest_after(lived)

    async def _run_worker(self, worker_id: str) -> float:
        async def kill_if_hung(worker: asyncio.subprocess.Process) -> None:
            await watchdog.until_hung(heard, self._home.database_url, worker_id, self._settings.lease)
            log.warning("the worker (pid %d) has stopped heartbeating; killing it", worker.pid)
            with suppress(ProcessLookupError):
                worker.send_signal(signal.SIGUSR1)
                await asyncio.sleep(_STACK_SECONDS)
                worker.kill()

        heard, written = os.pipe()
        try:
            for end in (heard, written):
                os.set_blocking(end, False)
            arguments = (worker_id, str(self._settings.lease), str(written))
            return await self._run_child(_WORKER, *arguments, descriptors=(written,), watch=kill_if_hung)
        finally:
            os.close(heard)
            os.close(written)

    async def _keep_api(self, listener: int) -> None:
        address = msgspec.json.encode(self._settings.address).decode()
        while await self._is_called(listener):
            await self._rest_after(await self._run_child(_API, str(listener), address, descriptors=(listener,)))

    async def _keep_local_model(self) -> None:
        while not self._stop.is_set():
            is_chosen = llama.choice_path(self._home).exists()
            await self._rest_after(await self._run_child(llama.__name__) if is_chosen else 0)

    async def _is_called(self, listener: int) -> bool:
        """Wait for a connection, or to be stopped. A kernel that nobody visits never pays for the API's process."""
        loop, called = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(listener, called.set)
        waits = [asyncio.create_task(event.wait()) for event in (called, self._stop)]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        loop.remove_reader(listener)
        for wait in waits:
            wait.cancel()
        return not self._stop.is_set()

    async def _run_child(
        self, module: str, *arguments: str, descriptors: tuple[int, ...] = (), watch: _Watch | None = None
    ) -> float:
        """Run a module until it exits, and return how long it lived."""
        began = time.monotonic()
        # This process has a key in its environment if that was exported before any backend named it.
        environment = {name: value for name, value in os.environ.items() if name not in self._keys}
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", module, *arguments),
            env=environment | {"KJ_HOME": str(self._home.path)},
            stdin=asyncio.subprocess.PIPE,
            pass_fds=descriptors,
        )
        assert child.stdin
        self._children[child] = module
        self._send_keys(child)
        if module == _API:
            child.stdin.write(f"{self._ticket}\n".encode())
        if self._stop.is_set():
            child.stdin.close()
        watching = asyncio.create_task(watch(child)) if watch else None
        code = await child.wait()
        if watching:
            watching.cancel()
        del self._children[child]
        if not self._stop.is_set():
            log.warning("%s (pid %d) exited with %d; starting another", module, child.pid, code)
        return time.monotonic() - began

    async def _rest_after(self, lived: float) -> None:
        """A child that cannot start is tried again no more than once every two seconds."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), max(0, 2 - lived))

    async def _watch_home(self) -> None:
        while self._home.run.exists():
            if self._home.external_url is None:
                if running := server.postmaster(self._home):
                    self._postgres = running
                elif self._home.data.exists():
                    await self._restart_postgres()
            await asyncio.sleep(_WATCH_SECONDS)
        log.warning("%s is gone", self._home.path)
        self._stop.set()

    async def _restart_postgres(self) -> None:
        try:
            with locked(self._home.run / "start.lock", wait=False):
                log.warning("Postgres is not running; starting it")
                await server.start(self._home)
        except BlockingIOError:
            pass  # `kj up` or `kj down` is at work, and Postgres is theirs to start or stop.
        except (KjError, OSError) as error:
            log.error("%s", error)

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            greeting = msgspec.json.decode(await reader.readline(), type=Greeting)
            if greeting.keys:
                self._keys |= greeting.keys
                for child in self._children:
                    self._send_keys(child)
            answer = self._standing() if greeting.ticket is None else await self._lend_key(greeting.ticket)
            writer.write(msgspec.json.encode(answer))
        writer.close()

    def _standing(self) -> Supervision:
        url = without_password(self._home.database_url)
        is_sound = self._home.external_url is not None or server.reason_to_restart(self._home) is None
        return Supervision(os.getpid(), self._settings, self._worker_ids, url, build(), is_sound)

    async def _lend_key(self, ticket: str) -> dict[str, str]:
        """The database says whose key that is, so the API cannot ask for another by name."""
        if not secrets.compare_digest(ticket.encode(), self._ticket.encode()):
            return {}
        try:
            async with Database(self._home.database_url) as db:
                _, backend = await speech.transcriber(db)
        except KjError as error:
            log.warning("the API is given no key: %s", error)
            return {}
        return {name: key for name, key in self._keys.items() if name == backend.api_key_env}

    def _send_keys(self, child: asyncio.subprocess.Process) -> None:
        assert child.stdin
        if self._children[child] == _WORKER:
            child.stdin.write(msgspec.json.encode(Greeting(self._keys)) + b"\n")

    def _kill_children(self) -> None:
        for child in self._children:
            with suppress(ProcessLookupError):
                child.kill()


def _main(settings: str, listener: str | None = None) -> None:
    start_logging()
    home = Home.from_environment(os.environ)
    build()  # Of the files as they are now, not as a later upgrade leaves them.
    with locked(control.lock_path(home)) as lock:
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        keys = msgspec.json.decode(sys.stdin.buffer.read(), type=Greeting).keys
        supervisor = _Supervisor(home, msgspec.json.decode(settings, type=Settings), keys)
        asyncio.run(supervisor.serve(None if listener is None else int(listener)))
        # Whoever waits for the lock takes the port next, and this process may be slow to exit.
        if listener is not None:
            os.close(int(listener))
        lock.truncate(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])
