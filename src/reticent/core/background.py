"""The threads of a store: for tasks that no call waits for, and for parts of a call that run side by side."""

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

_POOL_THREADS = 32


class Background:
    """Runs each kind of task in one thread at most. A task ends soon after `stopping` is set."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._threads: dict[Hashable, threading.Thread] = {}
        self._pools: dict[int, ThreadPoolExecutor] = {}

    def start(self, kind: Hashable, task: Callable[[], object]) -> threading.Thread | None:
        """Return the new thread, or None if that kind of task is already running."""
        with self._lock:
            self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
            if kind in self._threads or self.stopping.is_set():
                return None
            thread = threading.Thread(target=self._run, args=[task], daemon=True)
            thread.start()
            self._threads[kind] = thread
            return thread

    def wait_for(self, kind: Hashable) -> None:
        if (thread := self._threads.get(kind)) is not None:
            thread.join()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Start part of a call in another thread. A forked process gets a new pool, since it inherits no threads."""
        if os.getpid() not in self._pools:
            self._pools.setdefault(os.getpid(), ThreadPoolExecutor(_POOL_THREADS, "reticent"))
        try:
            return self._pools[os.getpid()].submit(contextvars.copy_context().run, work)
        except RuntimeError:
            # The store is closed, or Python is shutting down.
            done: Future[T] = Future()
            done.set_result(work())
            return done

    def close(self) -> None:
        if pool := self._pools.get(os.getpid()):
            pool.shutdown()
        with self._lock:
            self.stopping.set()
        for thread in self._threads.values():
            thread.join()

    def _run(self, task: Callable[[], object]) -> None:
        try:
            task()
        except ReticentError as error:
            if not self.stopping.is_set():
                log.warning("Work in the background failed, and will be tried again. %s", error)
