"""Prometheus metrics of one server. No label names a tenant, a person or a project."""

import os
from collections.abc import Callable

from reticent.core.call_record import CallRecord
from reticent.core.extras import needs_extra

with needs_extra("server", "Serving metrics"):
    import prometheus_client as prometheus
    from prometheus_client.multiprocess import MultiProcessCollector

MEDIA_TYPE = prometheus.CONTENT_TYPE_LATEST
# If this variable names a folder when a process starts, the library keeps the process's figures in files there.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, cache_bytes: Callable[[], int]) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        self._is_shared = SHARED_FOLDER in os.environ
        if self._is_shared:
            self._registry = prometheus.CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        else:
            prometheus.ProcessCollector(registry=registry)
        self._cache_bytes = cache_bytes
        self._cache = prometheus.Gauge(
            "reticent_cache_bytes",
            "The size of the vector cache.",
            registry=registry,
            multiprocess_mode="sum",
        )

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
        if self._is_shared:
            # Another process may answer the next scrape.
            self._cache.set(self._cache_bytes())
        self._tokens.inc(call.tokens)
        self._cost.inc(call.cost or 0)

    def count_response(self, status: int) -> None:
        self._responses.labels(status).inc()

    def text(self) -> bytes:
        self._cache.set(self._cache_bytes())
        return prometheus.generate_latest(self._registry)
