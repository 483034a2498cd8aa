"""A thread-safe cache with a time to live and a limit in bytes."""

import threading
import time
from collections.abc import Hashable
from typing import Any, NamedTuple

from cachetools import TLRUCache

# This bounds how long data derived from a forgotten memory can stay in a process.
DEFAULT_TTL = 600
_BYTES_PER_ITEM = 1024


class _Item(NamedTuple):
    value: Any
    size: int
    expires_at: float


class TtlCache:
    def __init__(self, max_bytes: int, ttl: float = DEFAULT_TTL) -> None:
        self._ttl = ttl
        self._lock = threading.Lock()
        self._items = TLRUCache[Hashable, _Item](
            max_bytes, ttu=lambda key, item, now: item.expires_at, getsizeof=lambda item: item.size
        )

    @property
    def size(self) -> int:
        """The bytes in use, where no item counts for more than the limit."""
        with self._lock:
            return int(self._items.currsize)

    def get(self, key: Hashable) -> Any:
        with self._lock:
            self._items.expire()
            item = self._items.get(key)
        return None if item is None else item.value

    def put(self, key: Hashable, value: object, size: int = 0, created_at: float | None = None) -> None:
        """The time to live counts from `created_at`, a reading of `time.monotonic`. It defaults to now."""
        expires_at = (time.monotonic() if created_at is None else created_at) + self._ttl
        # An oversized item evicts all the others and stays. Otherwise it would be rebuilt for every query.
        size = min(size + _BYTES_PER_ITEM, int(self._items.maxsize))
        with self._lock:
            self._items.pop(key, None)
            self._items[key] = _Item(value, size, expires_at)

    def discard(self, key: Hashable) -> None:
        with self._lock:
            self._items.pop(key, None)

    def items(self) -> dict[Hashable, Any]:
        with self._lock, self._items.timer:
            return {key: item.value for key, item in self._items.items()}

    def drop_old(self) -> None:
        with self._lock:
            self._items.expire()

    def clear(self) -> None:
        with self._lock:
            self._items.clear()
