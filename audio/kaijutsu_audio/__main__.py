"""An audio node, as `kj audio node` starts it: python -m kaijutsu_audio SETTINGS.

It says how it fares in JSON lines on standard output. The closing of standard input stops it, so it falls silent
and ends even if the command that started it was killed.
"""

import asyncio
import gc
import os
import signal
import sys
from collections import deque
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO

import msgspec

from kaijutsu.client.races import first_of
from kaijutsu.cluster.home import expanded
from kaijutsu.types.cues import NO_VOICE
from kaijutsu.types.errors import KjError
from kaijutsu.types.nodes import NONE, NodeSettings, Said
from kaijutsu_audio import voice
from kaijutsu_audio.agenda import Send
from kaijutsu_audio.clock import KernelClock
from kaijutsu_audio.link import open_link
from kaijutsu_audio.node import Node
from kaijutsu_audio.priority import Priority, take_priority
from kaijutsu_audio.rack import Rack

# How long a thread that wants the GIL waits before asking for it. The default is five milliseconds.
_SWITCH_SECONDS = 0.0001
_NO_PRIORITY = "there is no realtime priority, so a busy machine will make notes late. Allow this user an rtprio of 7"


def _say(said: Said) -> None:
    with suppress(BrokenPipeError):
        os.write(1, msgspec.json.encode(said) + b"\n")


async def _until_stopped() -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, stop.set)
    loop.add_reader(0, stop.set)
    try:
        await stop.wait()
    finally:
        loop.remove_reader(0)


def _write_trace(trace: deque[tuple[float, Send]], file: IO[bytes]) -> None:
    while trace:
        sent, (due, port, message) = trace.popleft()
        assert isinstance(message, bytes)
        file.write(msgspec.json.encode({"sent": sent, "due": due, "port": port, "message": message.hex()}) + b"\n")
    file.flush()


async def _keep_tracing(trace: deque[tuple[float, Send]], file: IO[bytes]) -> None:
    while True:
        await asyncio.sleep(0.25)
        _write_trace(trace, file)


async def _play(settings: NodeSettings) -> None:
    clock, trace = KernelClock(), deque[tuple[float, Send]]()
    with ExitStack() as stack:
        if settings.trace:
            file = stack.enter_context(expanded(settings.trace).open("ab"))
            stack.callback(_write_trace, trace, file)
        rack = Rack(settings, clock, trace if settings.trace else None)
        stack.callback(rack.close)
        if not (is_realtime := take_priority(Priority.LINK)):
            rack.warnings.append(_NO_PRIORITY)
        if settings.device != NONE and not voice.command():
            rack.warnings.append(NO_VOICE)
        for warning in rack.warnings:
            _say(Said("notice", f"warning: {warning}"))
        node = Node(settings, rack, clock, is_realtime, _say)
        # A full collection would otherwise walk every imported module, for longer than a note may be late.
        gc.freeze()
        sys.setswitchinterval(_SWITCH_SECONDS)
        tracing = [_keep_tracing(trace, file)] if settings.trace else []
        await first_of(node.run(partial(open_link, os.environ)), _until_stopped(), *tracing)


if __name__ == "__main__":
    try:
        asyncio.run(_play(msgspec.json.decode(sys.argv[1], type=NodeSettings)))
    except (KjError, OSError) as error:
        _say(Said("error", str(error), getattr(error, "hint", "check that path and its permissions")))
        # PortAudio's exit handler would wait for ever on a sound card that has stopped.
        os._exit(1)
