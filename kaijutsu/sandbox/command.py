"""One command in its context's sandbox, with its proxy, its `kj`, and what its model should hear afterwards."""

import asyncio
import logging
import os
import shlex
import socket
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from kaijutsu.client.socket import VARIABLE
from kaijutsu.cluster.home import Home
from kaijutsu.gate import hosts
from kaijutsu.host import bash, sandbox
from kaijutsu.host.planner import load_policy
from kaijutsu.host.workspace import within
from kaijutsu.kernel import background
from kaijutsu.kernel.database import Database
from kaijutsu.sandbox import hindrances, loopback, own_files, proxy, publishing, relay
from kaijutsu.sandbox.destinations import Destinations
from kaijutsu.sandbox.lasting import Sandbox, Wanted
from kaijutsu.sandbox.line import Line, Lost
from kaijutsu.types.work import RunStep

log = logging.getLogger(__name__)

Detach = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]

# These name folders that a sandbox hides.
_UNSET = ("SSH_AUTH_SOCK", "XDG_", "GRADLE_USER_HOME")
_OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0"


class Confined:
    def __init__(self, home: Home, db: Database, step: RunStep, environment: Mapping[str, str], detach: Detach) -> None:
        self._home, self._db, self._step, self._detach = home, db, step, detach
        self._environment = environment
        self._desk = Path(environment[VARIABLE]).parent
        path = [folder for folder in environment.get("PATH", "").split(os.pathsep) if folder != str(self._desk)]
        shared = {"HOME": "/", **environment, "PATH": os.pathsep.join(path)}
        self._wanted = Wanted(step.cwd, shared, [*home.private, *step.key_files], step.folders)
        self._sandbox = Sandbox(home, environment["KJ_CONTEXT"])
        self._destinations = Destinations(home, db, step.ask)
        self._named: list[str] = step.options.get("hosts", [])
        self._notes: list[str] = []
        self._keeper, self._failures = 0, loopback.Failures()

    @asynccontextmanager
    async def standing_by(self) -> AsyncIterator[bash.Bash]:
        async with AsyncExitStack() as stack:
            enter = self._enter_on_macos if sys.platform == "darwin" else self._enter
            yield await stack.enter_async_context(await enter(stack))

    def notes(self, output: str = "") -> list[str]:
        """Each is given once."""
        notes, self._notes = self._notes + self._destinations.notes(self._named), []
        if self._keeper:
            notes += hindrances.of_network(self._keeper, self._failures, f"{output}\n{self._step.source}")
            notes += hindrances.of_files(output, self._step.cwd, self._is_shown)
        return notes

    def _is_shown(self, path: str) -> bool:
        is_mounted = any(within(path, folder) for folder in self._sandbox.visible)
        return is_mounted or own_files.has(self._sandbox.folder, self._wanted.environment["HOME"], path)

    async def _enter(self, stack: AsyncExitStack) -> bash.StandingBy:
        try:
            line, door, desk, forwards = await asyncio.to_thread(self._prepare)
        finally:
            if self._sandbox.keeper:
                self._detach(self._sandbox.keeper.hold())
        stack.push_async_exit(partial(self._leave, line))
        environment = self._inside(door, self._wanted.environment["HOME"]) | {"TMPDIR": "/tmp"}
        await stack.enter_async_context(relay.serving(door, partial(proxy.serve, self._destinations)))
        await stack.enter_async_context(relay.serving(desk, self._lead_to_desk))
        for port, listener in forwards.items():
            await stack.enter_async_context(relay.serving(listener, partial(proxy.forward, self._destinations, port)))

        async def spawn(argv: Sequence[str], cwd: str, variables: Mapping[str, str], files: Sequence[int]) -> Line:
            await asyncio.to_thread(line.spawn, argv, cwd, variables, files)
            if not line.pid:
                raise Lost
            return line

        if self._step.options.get("background"):
            announce = partial(background.publish, self._db, self._step.ask)
            stack.push_async_callback(
                _stop, asyncio.create_task(publishing.publish(self._sandbox.folder, line, announce))
            )
        return bash.standing_by(self._step.cwd, environment, spawn=spawn)

    def _prepare(self) -> tuple[Line, socket.socket, socket.socket, dict[int, socket.socket]]:
        kj = self._desk / "kj"
        program = f'#!/bin/sh\nexec {shlex.quote(str(kj.readlink()))} "$@"\n' if kj.is_symlink() else kj.read_text()
        line = self._sandbox.enter(self._wanted, self._notes, lambda line: line.order_sockets(str(self._desk), program))
        door, desk = line.take(), line.take()
        self._keeper, self._failures = line.keeper, loopback.failures(line.keeper)
        forwards = {}
        for port in self._local_ports():
            try:
                forwards[port] = line.listen(port)
            except OSError as error:
                if f"{hosts.LOOPBACK}:{port}" in self._named:
                    self._notes.append(f"Port {port} leads to the sandbox, and not to the machine: {error.strerror}")
        return line, door, desk, forwards

    async def _leave(self, line: Line, raised: type[BaseException] | None, *_: object) -> None:
        with line:
            self._notes += line.notes
            try:
                await asyncio.to_thread(self._sandbox.leave, self._wanted, self._notes)
            except Exception as error:
                # The command cannot be run again, so no fault here may lose its result.
                log.exception("a sandbox's work was not carried over")
                self._notes.append(f"What git did in the sandbox has not been carried over yet: {error}")
        # An interrupted call has no result, but a job that is stopped does.
        if raised and self._notes and not self._step.options.get("background"):
            await asyncio.to_thread(self._sandbox.tell_later, self._notes)

    async def _enter_on_macos(self, stack: AsyncExitStack) -> bash.StandingBy:
        """There each command is confined by itself, and shares the machine's loopback."""
        door = socket.create_server((hosts.LOOPBACK, 0))
        door.setblocking(False)
        await stack.enter_async_context(relay.serving(door, partial(proxy.serve, self._destinations)))
        (scratch := self._sandbox.folder / "home").mkdir(parents=True, exist_ok=True)
        environment = self._inside(door, str(scratch)) | {"NO_PROXY": "", "no_proxy": ""}
        wanted = (self._step.cwd, self._environment, self._wanted.hidden, self._step.folders)
        prefix = sandbox.command_prefix(*wanted, proxy_port=door.getsockname()[1], scratch=str(scratch))
        return bash.standing_by(self._step.cwd, environment | {"HOME": str(scratch)}, prefix)

    def _local_ports(self) -> set[int]:
        rules = load_policy(self._home)
        allowed = [rule.words[-1] for rule in rules if rule.verdict == "allow" and rule.words[0] == "connect"]
        named = (host.rpartition(":") for host in (*self._named, *self._step.remembered_hosts, *allowed))
        return {int(port) for name, _, port in named if name == hosts.LOOPBACK}

    def _inside(self, door: socket.socket, home: str) -> dict[str, str]:
        url = f"http://{hosts.LOOPBACK}:{door.getsockname()[1]}"
        proxies = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": _OWN_LOOPBACK}
        kept = {name: value for name, value in self._environment.items() if not name.startswith(_UNSET)}
        # By default these lie beside their toolchains' programs, which are read-only.
        caches = {"CARGO_HOME": f"{home}/.cache/cargo", "GOMODCACHE": f"{home}/.cache/go-mod"}
        lower = {name.lower(): value for name, value in proxies.items()}
        return kept | caches | self._for_installs(home) | proxies | lower | {"NODE_USE_ENV_PROXY": "1"}

    def _for_installs(self, home: str) -> dict[str, str]:
        """With the system's folders read-only, pip installs into the home by itself, and npm has to be told to."""
        # Not ~/.local, whose bin and lib are read-only if the user has programs there.
        npm = f"{home}/.cache/npm-global"
        path = [self._environment.get("PATH", os.defpath), f"{home}/.local/bin", f"{npm}/bin"]
        # Even `pip list` looks for a newer pip, and the model would be told to ask for a host that it does not need.
        quiet = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "NPM_CONFIG_UPDATE_NOTIFIER": "false"}
        return {"NPM_CONFIG_PREFIX": npm, "PATH": os.pathsep.join(path)} | quiet

    async def _lead_to_desk(self, near: socket.socket) -> None:
        with socket.socket(socket.AF_UNIX) as far:
            far.setblocking(False)
            await asyncio.get_running_loop().sock_connect(far, self._environment[VARIABLE])
            await relay.splice(near, far)


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
