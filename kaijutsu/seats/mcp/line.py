"""Standard input and output, which the client is answered on from the start, and which the SDK later takes over."""

import asyncio
import os
import signal
import threading
import uuid
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec

from kaijutsu.seats.mcp import opening


class Line:
    """A thread reads, so the opening is answered even while the event loop is held up by an import."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        # Set by a signal, or when the client no longer reads.
        self.is_cut = asyncio.Event()
        # The lines that are for the SDK. An empty one is the end of the input.
        self._waiting: deque[bytes] = deque()
        self._arrived = asyncio.Event()
        self._writing = threading.Lock()
        self._is_taken_over = False
        # The id under which the SDK is shown a handshake that has been answered already.
        self._repeat_id: str | None = None
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            self._loop.add_signal_handler(number, self.is_cut.set)
        threading.Thread(target=self._read, daemon=True).start()

    async def turn_away(self, cause: str) -> bool:
        """Refuse the requests that wait. Returns true when another comes, or false when the input ends."""
        for line in list(self._waiting):
            if request := self._unanswered(line):
                self._waiting.remove(line)
                await asyncio.to_thread(self._send, opening.refusal(request, cause))
        while b"" not in self._waiting and not any(map(self._unanswered, self._waiting)):
            await self._next_arrival()
        return any(map(self._unanswered, self._waiting))

    async def __aiter__(self) -> AsyncIterator[str]:
        """With `write` and `flush`, this is what the SDK needs of a file."""
        self._is_taken_over = True
        while True:
            while not self._waiting:
                await self._next_arrival()
            if not (line := self._waiting.popleft()):
                return
            yield line.decode(errors="replace")

    async def write(self, line: str) -> None:
        if not (self._repeat_id and self._repeat_id in line):
            await asyncio.to_thread(self._write, line.encode())

    async def flush(self) -> None:
        """Nothing is buffered."""

    def _unanswered(self, line: bytes) -> opening.Request | None:
        request = opening.request_in(line)
        return request if request and request.id != self._repeat_id else None

    async def _next_arrival(self) -> None:
        self._arrived.clear()
        await self._arrived.wait()

    def _read(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            with suppress(OSError), open(0, "rb", closefd=False) as source:
                for line in source:
                    self._take(line)
            self._pass_on(b"")

    def _take(self, line: bytes) -> None:
        request = None if self._is_taken_over else opening.request_in(line)
        reply = request and opening.answer(request, has_shaken_hands=self._repeat_id is not None)
        if not (request and reply):
            self._pass_on(line)
            return
        self._send(reply)
        if request.method == "initialize":
            self._repeat_id = str(uuid.uuid4())
            self._pass_on(msgspec.json.encode(msgspec.structs.replace(request, id=self._repeat_id)))

    def _pass_on(self, line: bytes) -> None:
        def arrive() -> None:
            self._waiting.append(line)
            self._arrived.set()

        self._loop.call_soon_threadsafe(arrive)

    def _send(self, reply: opening.Json) -> None:
        self._write(msgspec.json.encode(reply) + b"\n")

    def _write(self, data: bytes) -> None:
        try:
            with self._writing:
                while data:
                    data = data[os.write(1, data) :]
        except OSError:
            self._loop.call_soon_threadsafe(self.is_cut.set)
