"""A timeout for a call that may hang and cannot be cancelled."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from reticent.errors import Unavailable

T = TypeVar("T")


def within(seconds: float, function: Callable[..., T], /, *arguments: object) -> T:
    """Run the function in a daemon thread. After the timeout it is left running, and nothing waits for it."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(function(*arguments))
        except Exception as error:  # noqa: BLE001 - the waiting thread raises it
            outcome.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome.done():
        raise Unavailable(f"It did not answer in {seconds:g} seconds (the setting recall_timeout).")
    return outcome.result()
