"""A circuit breaker, so that calls do not each wait for something that is known to be down."""

import threading
import time

FAILURES = 5
PAUSE_SECONDS = 60.0


class Breaker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures = 0
        self._next_trial = 0.0

    def admits(self) -> bool:
        """After five failures in a row, let one call through each minute."""
        if self._failures < FAILURES:
            return True
        with self._lock:
            if time.monotonic() < self._next_trial:
                return False
            self._next_trial = time.monotonic() + PAUSE_SECONDS
            return True

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self) -> None:
        with self._lock:
            self._failures += 1
            self._next_trial = time.monotonic() + PAUSE_SECONDS
