"""Keeps the start and the end of a command's output in bounded memory."""

import codecs
from collections.abc import Callable

KEPT_BYTES = 16 * 1024


class Output:
    def __init__(self, show: Callable[[str], None]) -> None:
        """`show` is given the start of the output as it arrives."""
        self._show = show
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = ""
        self._tail = b""
        self._size = 0

    def write(self, chunk: bytes) -> None:
        room = max(0, KEPT_BYTES - self._size)
        self._size += len(chunk)
        self._tail = (self._tail + chunk[room:])[-KEPT_BYTES:]
        if text := self._decoder.decode(chunk[:room]):
            self._head += text
            self._show(text)

    @property
    def is_cut(self) -> bool:
        return self._size > 2 * KEPT_BYTES

    def text(self) -> str:
        unfinished, _ = self._decoder.getstate()
        left_out = self._size - 2 * KEPT_BYTES
        if left_out <= 0:
            return self._head + (unfinished + self._tail).decode(errors="replace")
        return f"{self._head}\n[... {left_out} bytes left out ...]\n{self._tail.decode(errors='replace')}"
