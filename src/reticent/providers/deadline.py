"""Waiting for something that may hang."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from reticent.errors import Unavailable

T = TypeVar("T")


def within(seconds: float, call: Callable[[], T]) -> T:
    """A call that is late is left to end in its own thread, which holds up nothing."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:  # noqa: BLE001 - the waiting thread raises it
            outcome.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome.done():
        raise Unavailable(f"It did not answer in {seconds:g} seconds (the setting recall_timeout).")
    return outcome.result()
