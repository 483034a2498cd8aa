"""Chores that a call sets off and need not wait for."""

import logging
import threading
from collections.abc import Callable, Hashable

from reticent.model.errors import ReticentError

log = logging.getLogger("reticent")


class Background:
    """Runs each kind of chore in one thread at most. A chore ends soon after `stopping` is set."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._threads: dict[Hashable, threading.Thread] = {}

    def start(self, kind: Hashable, chore: Callable[[], object]) -> threading.Thread | None:
        """Return the new thread, or None if that chore is already under way."""
        with self._lock:
            self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
            if kind in self._threads or self.stopping.is_set():
                return None
            thread = self._threads[kind] = threading.Thread(target=self._run, args=[chore], daemon=True)
            thread.start()
            return thread

    def close(self) -> None:
        with self._lock:
            self.stopping.set()
        for thread in self._threads.values():
            thread.join()

    def _run(self, chore: Callable[[], object]) -> None:
        try:
            chore()
        except ReticentError as error:
            if not self.stopping.is_set():
                log.warning("Work in the background failed, and will be tried again. %s", error)
