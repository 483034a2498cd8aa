"""A circuit breaker, so that calls do not each wait for something that is known to be down."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from reticent.errors import InvalidInput, Refused, Unavailable

T = TypeVar("T")

FAILURES = 5
PAUSE_SECONDS = 60.0


class Breaker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures = 0
        self._next_trial = 0.0

    @property
    def is_closed(self) -> bool:
        return self._failures < FAILURES

    def guarded(self, what: str, call: Callable[[], T]) -> T:
        """After five failures in a row, let one call through each minute. Any failure becomes Unavailable."""
        if not self._admits():
            raise Unavailable(f"{what} keeps failing, and is tried again each minute.")
        return self.tried(what, call)

    @contextmanager
    def guard(self, what: str) -> Iterator[None]:
        if not self._admits():
            raise Unavailable(f"{what} keeps failing, and is tried again each minute.")
        try:
            yield
        except Exception as error:
            if not isinstance(error, Refused):
                self.failed()
            is_ours = isinstance(error, Unavailable | InvalidInput)
            cause = error if is_ours else f"It raised {type(error).__name__}."
            raise (Refused if isinstance(error, Refused) else Unavailable)(
                f"{what} failed. {cause}"
            ) from error
        self._failures = 0

    def tried(self, what: str, call: Callable[[], T]) -> T:
        """Call it even if it has been failing."""
        try:
            result = call()
        except Exception as error:
            # One caller's bad requests must not close a service to the others.
            if not isinstance(error, Refused):
                self.failed()
            # A stranger's exception may quote the text.
            is_ours = isinstance(error, Unavailable | InvalidInput)
            cause = error if is_ours else f"It raised {type(error).__name__}."
            raise (Refused if isinstance(error, Refused) else Unavailable)(
                f"{what} failed. {cause}"
            ) from error
        self._failures = 0
        return result

    def failed(self) -> None:
        with self._lock:
            self._failures += 1
            self._next_trial = time.monotonic() + PAUSE_SECONDS

    def _admits(self) -> bool:
        if self.is_closed:
            return True
        with self._lock:
            if time.monotonic() < self._next_trial:
                return False
            self._next_trial = time.monotonic() + PAUSE_SECONDS
            return True
