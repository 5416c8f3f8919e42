import asyncio
import threading
import uuid

from kaijutsu.cli.worker_parts import CHORES, SHELL_WRAPPERS
from kaijutsu.worker.loop import serve


class Worker:
    """A real worker, on a thread of the test's process."""

    def __init__(self, home, **options):
        options.setdefault("chores", CHORES)
        options.setdefault("shell_wrappers", SHELL_WRAPPERS)
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(serve(home, str(uuid.uuid4()), 15, asyncio.Event(), **options))
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[asyncio.wait([self._task])])

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()
        self._loop.close()
        assert self._task.cancelled(), self._task.exception()
