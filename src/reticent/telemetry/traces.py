"""Sends spans to an OpenTelemetry collector, if its usual variables name one."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from reticent.core.extras import needs_extra
from reticent.core.stages import span

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")


@contextmanager
def export_spans() -> Iterator[None]:
    if not any(os.environ.get(name) for name in _ENDPOINTS):
        yield
        return
    with needs_extra("otel", "Sending spans to OpenTelemetry"):
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

    os.environ.setdefault("OTEL_SERVICE_NAME", "reticent")
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


@contextmanager
def request(name: str, headers: Mapping[str, str]) -> Iterator[str | None]:
    """Continue the caller's trace, or begin one. Yields its id, if there is any."""
    from opentelemetry import trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    traceparent = _TRACEPARENT.match(headers.get("traceparent", ""))
    parent = TraceContextTextMapPropagator().extract(headers) if traceparent else None
    with span(f"http.{name}", context=parent, kind=trace.SpanKind.SERVER) as server_span:
        trace_id = server_span.get_span_context().trace_id if server_span else 0
        yield f"{trace_id:032x}" if trace_id else traceparent[1] if traceparent else None
