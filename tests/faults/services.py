"""Workers and API servers as real processes, forked from one that has done the imports so that restarts are cheap."""

import asyncio
import ctypes
import multiprocessing
import os
import signal
import socket
import sys
import threading
from contextlib import suppress

import psutil

from kaijutsu.worker.crash_points import EVENT, Point

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["tests.faults.preloaded"])
_POINTS = list(Point)


def do_imports():
    """The first start waits for them, which would stall the run's event loop."""
    first = _PROCESSES.Process()
    first.start()
    first.join()


class _Shared(ctypes.Structure):
    """What the run and one of its processes tell each other."""

    _fields_ = [(name, ctypes.c_int) for name in ("is_up", "point", "signal", "has_sprung")]


class Service:
    """Keeps one process running. It signals no process but that one."""

    def __init__(self, name, program, arguments, environment, log):
        self.name, self.is_taken, self.may_exit, self.surprises = name, False, False, []
        self._launch = (program, arguments, environment, log)
        self._shared = _PROCESSES.RawValue(_Shared)
        self._process = None
        self._keeper = asyncio.create_task(self._keep())

    @property
    def pid(self):
        return self._process.pid

    @property
    def is_up(self):
        return bool(self._shared.is_up)

    @property
    def has_sprung(self):
        return bool(self._shared.has_sprung)

    @property
    def is_frozen(self):
        with suppress(psutil.NoSuchProcess):
            return self._process.status() == psutil.STATUS_STOPPED
        return False

    def signal(self, number):
        # psutil refuses a process id that has been used again.
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(number)

    def set_trap(self, point, number):
        """It sends itself that signal when it next reaches the point."""
        self._shared.has_sprung, self._shared.point, self._shared.signal = 0, _POINTS.index(point), number

    async def end(self):
        self._keeper.cancel()
        await asyncio.wait([self._keeper])

    async def _keep(self):
        loop = asyncio.get_running_loop()
        while True:
            child = _PROCESSES.Process(target=_live, args=(self._shared, *self._launch))
            child.start()
            ended = asyncio.Event()
            loop.add_reader(child.sentinel, ended.set)
            try:
                with suppress(psutil.NoSuchProcess):
                    self._process = psutil.Process(child.pid)
                await ended.wait()
            finally:
                loop.remove_reader(child.sentinel)
                child.kill()
                child.join()
            # One that starts while the database is away says so and exits, for its keeper to try again.
            if self.is_up and not self.may_exit:
                self.surprises.append(f"{self.name} (pid {child.pid}) exited with {child.exitcode}")
            was_up, self._shared.is_up, self.may_exit = self.is_up, 0, False
            child.close()
            await asyncio.sleep(0 if was_up else 0.5)


def _live(shared, program, arguments, environment, log):
    os.setpgid(0, 0)  # Ctrl+C is for the run, which then checks.
    os.environ.update(environment)
    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    signal.signal(signal.SIGUSR1, _cut_connections)
    signal.signal(signal.SIGUSR2, _hang)
    program(shared, *arguments)


def _hang(*_):
    """The event loop stops wherever it is. Unlike in a frozen process, other threads go on."""
    threading.Event().wait()


def _cut_connections(*_):
    """At any moment, so a statement that has been sent may commit with its reply lost."""
    for descriptor in range(3, 512):
        with suppress(OSError):
            line = socket.socket(fileno=descriptor)
            try:
                if line.family == socket.AF_INET:
                    line.getpeername()  # Raises for a listener.
                    line.shutdown(socket.SHUT_RDWR)
            finally:
                line.detach()


def worker(shared, lease):
    from kaijutsu.cli.main import main

    def hear(event, arguments):
        if event == EVENT:
            shared.is_up = 1
            if shared.signal and _POINTS[shared.point] == arguments[0]:
                number, shared.signal, shared.has_sprung = shared.signal, 0, 1
                os.kill(os.getpid(), number)

    sys.addaudithook(hear)
    sys.argv = ["kj", "worker", f"--lease={lease}", "--drain=5"]
    sys.exit(main())


def api(shared, listener):
    from kaijutsu.cli.supervisor import start_logging
    from kaijutsu.cluster.address import Address
    from kaijutsu.cluster.home import Home
    from kaijutsu_api.server import create_server

    async def serve():
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(0.05)
        shared.is_up = 1
        await serving

    start_logging()
    server = create_server(Home.from_environment(os.environ), Address())
    asyncio.run(serve())
