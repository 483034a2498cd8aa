"""Prometheus metrics of one process. No label names a tenant, a person or a project."""

from collections.abc import Callable

from reticent.core.call_record import CallRecord
from reticent.core.extras import needs_extra

with needs_extra("server", "Serving metrics"):
    import prometheus_client as prometheus

MEDIA_TYPE = prometheus.CONTENT_TYPE_LATEST
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, cache_bytes: Callable[[], int]) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        prometheus.Gauge(
            "reticent_cache_bytes", "The size of the vector cache.", registry=registry
        ).set_function(cache_bytes)

        def counter(name: str, help_: str, *labels: str) -> prometheus.Counter:
            return prometheus.Counter(f"reticent_{name}", help_, labels, registry=registry)

        def histogram(name: str, help_: str, label: str) -> prometheus.Histogram:
            return prometheus.Histogram(
                f"reticent_{name}", help_, [label], buckets=_SECONDS, registry=registry
            )

        self._calls = counter("calls", "Calls that ended.", "operation", "outcome")
        self._degraded = counter("degraded", "Calls that had to fall back.", "step")
        self._tokens = counter("tokens", "Tokens sent to models and received from them.")
        self._cost = counter("cost_dollars", "What models cost, where their price is known.")
        self._responses = counter("http_responses", "HTTP responses.", "status")
        self._call_seconds = histogram("call_seconds", "How long calls took.", "operation")
        self._stage_seconds = histogram("stage_seconds", "How long their stages took.", "stage")

    def call_ended(self, call: CallRecord) -> None:
        self._calls.labels(call.operation, call.outcome).inc()
        self._call_seconds.labels(call.operation).observe(call.duration_ms / 1000)
        for name, spent in call.stages.items():
            self._stage_seconds.labels(name).observe(spent / 1000)
        if call.degraded:
            self._degraded.labels(call.degraded).inc()
        self._tokens.inc(call.tokens)
        self._cost.inc(call.cost or 0)

    def count_response(self, status: int) -> None:
        self._responses.labels(status).inc()

    def text(self) -> bytes:
        return prometheus.generate_latest(self._registry)
