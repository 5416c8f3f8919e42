"""A real node on a thread of the test's process, with MIDI ports that the test plugs in and plays."""

import asyncio
import threading
import time
from collections import defaultdict, deque
from functools import partial
from types import SimpleNamespace

from kaijutsu.types.errors import KjError
from kaijutsu_audio.clock import KernelClock
from kaijutsu_audio.link import open_link
from kaijutsu_audio.node import Node
from kaijutsu_audio.rack import Rack
from kaijutsu_audio.tape import Heard
from tests.support.waiting import eventually


class Instruments:
    """Stands in for ALSA or JACK."""

    def __init__(self):
        self.plugged_out, self.plugged_in, self.busy = {"synth", "drum machine"}, {"keys"}, set()
        self.received, self._played = defaultdict(list), deque()
        self.checks = 0

    def check(self):
        self.checks += 1

    def outputs(self):
        return dict.fromkeys(sorted(self.plugged_out))

    def inputs(self):
        return dict.fromkeys(sorted(self.plugged_in))

    def open_output(self, name):
        if name in self.busy:
            raise KjError(f'the MIDI output "{name}" will not open: busy', "free it")
        return SimpleNamespace(send=lambda message: self.received[name].append(message.hex()), close=lambda: None)

    def open_input(self, name):
        def poll():
            return [self._played.popleft() for _ in range(len(self._played))], False

        return SimpleNamespace(poll=poll, close=lambda: None)

    def play(self, *timed):
        """Pairs of monotonic time and hex. Returns once the node has them."""
        self._played.extend([Heard(at, bytes.fromhex(message)) for at, message in timed])
        eventually(lambda: not self._played)


class RunningNode:
    def __init__(self, settings, environ):
        self.said, self.clock = [], KernelClock()
        self.rack = Rack(settings, self.clock, None)
        self._loop = asyncio.new_event_loop()
        node = Node(settings, self.rack, self.clock, False, self.said.append)
        self.task = self._loop.create_task(node.run(partial(open_link, environ)))
        self._thread = threading.Thread(target=self._run)
        self._thread.start()
        eventually(lambda: self.has_said("is up") or self.task.done())

    def _run(self):
        self._loop.run_until_complete(asyncio.wait([self.task]))
        self.rack.close()

    def has_said(self, words):
        return any(words in said.text for said in self.said)

    def monotonic(self, kernel_time):
        return kernel_time - self.clock.offset

    def failure(self):
        eventually(self.task.done)
        return self.task.exception()

    def stop(self):
        self._loop.call_soon_threadsafe(self.task.cancel)
        self._thread.join()


def ago(seconds):
    return time.monotonic() - seconds
