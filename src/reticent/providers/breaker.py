"""A circuit breaker, so that calls do not each wait for a service that is known to be down.

Two libraries were tried with eight concurrent calls. `pybreaker.call` ran them one at a time, because it holds a lock.
`pybreaker.calling` and `circuitbreaker` let all eight through to the failing service after the pause, not just one.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reticent.errors import InvalidInput, Refused, Unavailable

FAILURE_THRESHOLD = 5
PAUSE_SECONDS = 60.0


class Uncounted(Unavailable):
    """A failure whose cause may be one caller's request as well as the service or its settings."""


class Breaker:
    """After five failures in a row it opens, and lets one trial call through each minute."""

    def __init__(self, service: str) -> None:
        self._service = service
        self._lock = threading.Lock()
        self._failures = 0
        self._next_trial = 0.0

    @property
    def is_closed(self) -> bool:
        return self._failures < FAILURE_THRESHOLD

    @contextmanager
    def guard(self, *, force: bool = False) -> Iterator[None]:
        """Run the block unless the breaker is open, or anyway with `force`. Any failure becomes Unavailable."""
        if not (force or self._admit()):
            raise Unavailable(f"{self._service} keeps failing, and is tried again each minute.")
        try:
            yield
        except (Refused, Uncounted) as error:
            # It is not counted, so that one caller's bad requests cannot cut the others off.
            raise type(error)(f"{self._service} failed. {error}") from error
        except Exception as error:
            self.record_failure()
            # A third party's message may quote a memory's text.
            cause = (
                error
                if isinstance(error, Unavailable | InvalidInput)
                else f"It raised {type(error).__name__}."
            )
            raise Unavailable(f"{self._service} failed. {cause}") from error
        self._failures = 0

    def record_failure(self) -> None:
        with self._lock:
            self._failures += 1
            self._next_trial = time.monotonic() + PAUSE_SECONDS

    def _admit(self) -> bool:
        if self.is_closed:
            return True
        with self._lock:
            if time.monotonic() < self._next_trial:
                return False
            self._next_trial = time.monotonic() + PAUSE_SECONDS
            return True
