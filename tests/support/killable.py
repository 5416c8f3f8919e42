"""Workers and commands as real processes that die at a chosen moment. They are forked from one that has the imports."""

import asyncio
import importlib
import multiprocessing
import os
import signal
import sys
import uuid

from kaijutsu.worker.crash_points import EVENT, Point

_PROCESSES = multiprocessing.get_context("forkserver")
_IMPORTS = ["pytest", "kaijutsu.cli.main", "kaijutsu.cli.worker_parts", "kaijutsu.providers.anthropic"]
_POINTS = [None, *Point]
_WRITES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod")


def _start(program, *arguments):
    _PROCESSES.set_forkserver_preload([*_IMPORTS, "anthropic.resources.messages", "kaijutsu.verbs.rewind"])
    process = _PROCESSES.Process(target=_live, args=(dict(os.environ), program, *arguments))
    process.start()
    return process


def _live(environment, program, *arguments):
    os.environ.clear()
    os.environ.update(environment)
    program(*arguments)


def _work(id, trap):
    from kaijutsu.cluster.home import Home
    from kaijutsu.worker.loop import serve

    def hear(event, arguments):
        if event == EVENT and arguments[0] == _POINTS[trap.value]:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hear)
    asyncio.run(serve(Home.from_environment(os.environ), id, 60, asyncio.Event()))


def _command(words, folder, writes):
    left = iter(range(writes))

    def hear(event, arguments):
        if event in _WRITES and str(arguments[0]).startswith(folder) and next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hear)
    sys.argv = ["kj", *map(str, words)]
    sys.exit(importlib.import_module("kaijutsu.cli.main").main())


def run_cut_off(words, folder, writes):
    """Runs `kj`, and kills it once it has made so many writes in a folder. Returns whether it came to that."""
    process = _start(_command, words, str(folder), writes)
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


class KillableWorker:
    def __init__(self, kernel):
        self._kernel, self._trap = kernel, _PROCESSES.RawValue("i")

    def __enter__(self):
        self._id, self._trap.value = str(uuid.uuid4()), 0
        self._process = _start(_work, self._id, self._trap)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()

    @property
    def is_dead(self):
        return not self._process.is_alive()

    def die_at(self, point):
        self._trap.value = _POINTS.index(point)

    def replace(self, meanwhile=lambda: None):
        """Kills it if it lives, and does what a supervisor then does."""
        self.__exit__()
        self._kernel.run("select kj_worker.retire(%s)", self._id)
        meanwhile()
        self.__enter__()
