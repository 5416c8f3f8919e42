"""Sends spans, and the metrics made from them, to an OpenTelemetry collector over HTTP."""

import os
import socket
from functools import partial

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from kaijutsu import __version__
from kaijutsu.types.spans import Facts, Finish

# The only facts that a metric is split by. None names a character or a context, and each has few values.
_DIMENSIONS = ("kind", "backend", "model", "tool", "stop", "error", "method", "route", "status")
_TOKENS = ("input", "cache_write", "cache_read", "output")
_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60, 300, 1800)
_KINDS = {"request": SpanKind.SERVER, "job": SpanKind.CONSUMER, "model_call": SpanKind.CLIENT}
_STANDARD = {
    "method": "http.request.method",
    "route": "http.route",
    "status": "http.response.status_code",
    "model": "gen_ai.request.model",
    "tool": "gen_ai.tool.name",
    "error": "error.type",
}
_PROPAGATOR = TraceContextTextMapPropagator()


def _named(facts: Facts) -> dict[str, str | int | bool]:
    return {_STANDARD.get(name, f"kaijutsu.{name}"): value for name, value in facts.items() if value is not None}


class Otlp:
    """Its providers are not the global ones, so no library's own spans, which may hold text, are sent."""

    def __init__(self, service: str, signals: set[str]) -> None:
        resource = Resource.create(
            {
                "service.name": os.environ.get("OTEL_SERVICE_NAME") or service,
                "service.version": __version__,
                "service.instance.id": f"{socket.gethostname()}:{os.getpid()}",
            }
        )
        self._traces = TracerProvider(resource=resource)
        if "traces" in signals:
            self._traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        readers = [PeriodicExportingMetricReader(OTLPMetricExporter())] if "metrics" in signals else []
        self._metrics = MeterProvider(readers, resource)
        self._tracer, meter = self._traces.get_tracer("kaijutsu"), self._metrics.get_meter("kaijutsu")
        self._tokens = meter.create_counter("kaijutsu.tokens", "{token}")
        self._durations = {
            name: meter.create_histogram(f"kaijutsu.{name}.duration", "s", explicit_bucket_boundaries_advisory=_SECONDS)
            for name in (*_KINDS, "review", "tool")
        }

    def begin(self, name: str, parent: str | None) -> tuple[str | None, Finish]:
        context = _PROPAGATOR.extract({"traceparent": parent}, Context()) if parent else Context()
        span = self._tracer.start_span(name, context, _KINDS.get(name, SpanKind.INTERNAL))
        carrier: dict[str, str] = {}
        _PROPAGATOR.inject(carrier, set_span_in_context(span))
        return carrier.get("traceparent"), partial(self._end, name, span)

    def _end(self, name: str, span: Span, facts: Facts, seconds: float) -> None:
        span.set_attributes(_named(facts))
        if "route" in facts:
            span.update_name(f"{facts['method']} {facts['route']}")
        if facts.get("error"):
            span.set_status(StatusCode.ERROR)
        span.end()
        dimensions = _named({key: facts.get(key) for key in _DIMENSIONS})
        self._durations[name].record(seconds, dimensions)
        for kind in _TOKENS:
            if isinstance(count := facts.get(kind), int):
                self._tokens.add(count, dimensions | {"kaijutsu.token.type": kind})

    def close(self) -> None:
        self._traces.shutdown()
        self._metrics.shutdown()
