"""Spans of work. They hold names, ids and counts, and never anyone's text.

With no collector configured a span is a dictionary and two readings of the clock, and OpenTelemetry is not imported.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, Self

from kaijutsu.types.errors import Refusal
from kaijutsu.types.spans import Facts as Facts
from kaijutsu.types.spans import Finish as Finish

_ENDPOINTS = {signal: f"OTEL_EXPORTER_OTLP_{signal.upper()}_ENDPOINT" for signal in ("traces", "metrics")}


class Exporter(Protocol):
    def begin(self, name: str, parent: str | None) -> tuple[str | None, Finish]:
        """The new span's W3C trace context, and what ends it."""


_exporter: Exporter | None = None
_current: ContextVar["Span | None"] = ContextVar("span", default=None)


def signals(environ: Mapping[str, str]) -> set[str]:
    """Those that have been given somewhere to go. OpenTelemetry's default address is never assumed."""
    if environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return set()
    return {
        signal
        for signal, variable in _ENDPOINTS.items()
        if (environ.get(variable) or environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"))
        and environ.get(f"OTEL_{signal.upper()}_EXPORTER") != "none"
    }


@contextmanager
def exporting(service: str) -> Iterator[None]:
    global _exporter
    if _exporter or not (wanted := signals(os.environ)):
        yield
        return
    from kaijutsu.kernel.otlp import Otlp

    _exporter = otlp = Otlp(service, wanted)
    try:
        yield
    finally:
        _exporter = None
        otlp.close()


def is_exporting() -> bool:
    return _exporter is not None


def traceparent() -> str | None:
    """What the kernel stores with any job that is queued within the current span."""
    return span.trace if (span := _current.get()) else None


def note(**facts: str | int | bool | None) -> None:
    if span := _current.get():
        span.facts |= facts


class Span:
    trace: str | None
    _export: Finish | None

    def __init__(self, name: str, facts: Facts, parent: str | None = None, then: Finish | None = None) -> None:
        self.facts = facts
        self.trace, self._export = _exporter.begin(name, parent or traceparent()) if _exporter else (None, None)
        self._then = then

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        self._began = time.monotonic()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        _current.reset(self._token)
        if error is not None:
            self.facts["error"] = error.code if isinstance(error, Refusal) else type(error).__name__
        for finish in (self._export, self._then):
            if finish:
                finish(self.facts, time.monotonic() - self._began)
