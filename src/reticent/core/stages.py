"""Times the stages of the current call. Each stage is also a span, if the program uses OpenTelemetry."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from reticent.core.call_record import CallRecord

current: ContextVar[CallRecord | None] = ContextVar("reticent.access", default=None)


@contextmanager
def stage(name: str) -> Iterator[None]:
    began = time.perf_counter()
    try:
        with span(name):
            yield
    finally:
        if (access := current.get()) is not None:
            access.stages[name] = access.stages.get(name, 0) + 1000 * (time.perf_counter() - began)


def span(name: str, **options: Any) -> AbstractContextManager[Any]:
    """Yield the span, or None. An exception's message is kept out of it, since that may name a user."""
    # A program that has set up tracing has imported the SDK. Otherwise skip the cost of importing it.
    if "opentelemetry.sdk.trace" not in sys.modules:
        return nullcontext()
    from opentelemetry import trace

    return trace.get_tracer("reticent").start_as_current_span(
        f"reticent.{name}", record_exception=False, set_status_on_exception=False, **options
    )
