"""Works through the inbox: chats in parallel, and each chat's events in order. Any number of processes may run one."""

import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID, uuid4

from cachetools import TTLCache

from reticent.bots import inbox
from reticent.bots.inbox import Entry, Waiting
from reticent.bots.state import EventState
from reticent.errors import Unavailable
from reticent.store import Reticent

log = logging.getLogger("reticent")

_WORKERS = 8
_POLL_SECONDS = 5.0
# If a process dies, its chats wait for this long.
_LEASE_SECONDS = 30.0
_MIN_RETRY_SECONDS = 5.0
_MAX_RETRY_SECONDS = 300.0
# An event that has failed for this long is still retried, but no longer holds up the ones behind it.
_HOLD_SECONDS = 300.0
_CACHED_EVENTS = 1000
_CACHE_SECONDS = 600


class InboxWorker:
    def __init__(
        self,
        store: Reticent,
        handle: Callable[[object], None],
        restore: Callable[[Mapping[str, object]], object],
    ) -> None:
        """`restore` rebuilds an event from its outline, if this process does not have the event itself."""
        self._run, self._handle, self._restore = EventState(store).run, handle, restore
        self._events: TTLCache[str, object] = TTLCache(_CACHED_EVENTS, _CACHE_SECONDS)
        self._unsaved: dict[str, Entry] = {}
        self._leases: set[UUID] = set()
        self._lock, self._wake, self._is_closing = threading.Lock(), threading.Event(), False
        self._workers = ThreadPoolExecutor(_WORKERS, "reticent-inbox")
        self._dispatcher = threading.Thread(target=self._dispatch, name="reticent-inbox", daemon=True)
        self._dispatcher.start()

    def add(self, entry: Entry, event: object) -> None:
        """Once this returns, the event will be handled, even if the process dies."""
        with self._lock:
            self._events[entry.id] = event
        try:
            self._run(inbox.add, entry)
        except Unavailable:
            # The platform's own retries may end before the outage does, or come after the chat's later events.
            with self._lock:
                self._unsaved[entry.id] = entry
            raise
        self._wake.set()

    def close(self) -> None:
        """Finish the events that are being handled. The others stay in the inbox."""
        self._is_closing = True
        self._wake.set()
        self._dispatcher.join()
        self._workers.shutdown()

    def _dispatch(self) -> None:
        is_failing = False
        while not self._is_closing or self._leases:
            try:
                self._lease_chats()
                is_failing = False
            except Exception as error:  # noqa: BLE001 - this thread must outlive any outage
                if not is_failing:
                    log_failure("The bot cannot read its inbox", error)
                is_failing = True
            with self._lock:
                self._events.expire()
            self._wake.wait(_POLL_SECONDS)
            self._wake.clear()

    def _save_unsaved(self) -> None:
        with self._lock:
            entries = list(self._unsaved.values())
        for entry in entries:
            self._run(inbox.add, entry)
            with self._lock:
                del self._unsaved[entry.id]

    def _lease_chats(self) -> None:
        while True:
            self._save_unsaved()
            with self._lock:
                own = list(self._leases)
            if self._is_closing or len(own) >= _WORKERS:
                self._run(inbox.renew, own, _LEASE_SECONDS)
                return
            lease = uuid4()
            if not (entries := self._run(inbox.lease_chat, lease, _LEASE_SECONDS, own)):
                return
            with self._lock:
                self._leases.add(lease)
            self._workers.submit(self._work, lease, entries)

    def _work(self, lease: UUID, entries: list[Waiting]) -> None:
        try:
            failed = self._handle_in_order(lease, entries)
            delay = (
                min(max(failed[0].failing_seconds, _MIN_RETRY_SECONDS), _MAX_RETRY_SECONDS) if failed else 0
            )
            self._run(inbox.release, lease, [entry.id for entry in failed], delay)
        except Exception as error:  # noqa: BLE001 - the lease expires by itself
            log_failure("The bot cannot update its inbox", error)
        finally:
            with self._lock:
                self._leases.remove(lease)
            self._wake.set()

    def _handle_in_order(self, lease: UUID, entries: list[Waiting]) -> list[Waiting]:
        """Return the entries that failed."""
        failed: list[Waiting] = []
        for entry in entries:
            if self._is_closing:
                break
            # "Forget that" must not overtake its message. A deletion may, since it keeps its message out.
            is_held = any(each.failing_seconds < _HOLD_SECONDS for each in failed) and not entry.is_deletion
            if failed and (is_held or not entry.is_due):
                continue
            if not self._attempt(lease, entry):
                failed.append(entry)
        return failed

    def _attempt(self, lease: UUID, entry: Waiting) -> bool:
        with self._lock:
            event = self._events.get(entry.id)
        try:
            if self._run(inbox.begin, lease, entry.id):
                self._handle(event or self._restore(entry.outline))
                self._run(inbox.finish, entry.id)
        except Exception as error:  # noqa: BLE001 - the event stays in the inbox
            log_failure("An event could not be handled", error)
            return False
        with self._lock:
            self._events.pop(entry.id, None)
        return True


def log_failure(what: str, error: Exception) -> None:
    if isinstance(error, Unavailable):
        log.warning("%s, and it will be tried again. %s", what, error)
    else:
        log.error("%s, and it will be tried again.", what, exc_info=error)
