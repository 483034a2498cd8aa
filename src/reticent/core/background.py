"""The threads of a store: for chores that no call waits for, and for parts of a call that run side by side."""

import contextvars
import logging
import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from reticent.errors import ReticentError

log = logging.getLogger("reticent")

T = TypeVar("T")

_HELPERS = 32


class Background:
    """Runs each kind of chore in one thread at most. A chore ends soon after `stopping` is set."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._threads: dict[Hashable, threading.Thread] = {}
        self._helpers: dict[int, ThreadPoolExecutor] = {}

    def start(self, kind: Hashable, chore: Callable[[], object]) -> threading.Thread | None:
        """Return the new thread, or None if that chore is already under way."""
        with self._lock:
            self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
            if kind in self._threads or self.stopping.is_set():
                return None
            thread = threading.Thread(target=self._run, args=[chore], daemon=True)
            thread.start()
            self._threads[kind] = thread
            return thread

    def wait_for(self, kind: Hashable) -> None:
        if (thread := self._threads.get(kind)) is not None:
            thread.join()

    def meanwhile(self, work: Callable[[], T]) -> Future[T]:
        """Start part of a call in another thread. A forked child has none of its parent's."""
        if os.getpid() not in self._helpers:
            self._helpers.setdefault(os.getpid(), ThreadPoolExecutor(_HELPERS, "reticent"))
        try:
            return self._helpers[os.getpid()].submit(contextvars.copy_context().run, work)
        except RuntimeError:
            # The store is closed, or Python is shutting down.
            done: Future[T] = Future()
            done.set_result(work())
            return done

    def close(self) -> None:
        if helpers := self._helpers.get(os.getpid()):
            helpers.shutdown()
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
