"""What a process keeps, within one budget of memory and for a short while."""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, NamedTuple

# Bounds how long what was made from a forgotten memory stays in the process.
MOST_SECONDS = 600


class _Item(NamedTuple):
    value: Any
    size: int
    made_at: float


class TtlCache:
    def __init__(self, most_bytes: int, most_seconds: float = MOST_SECONDS) -> None:
        self._most_bytes = most_bytes
        self._most_seconds = most_seconds
        self._lock = threading.Lock()
        self._items: OrderedDict[Hashable, _Item] = OrderedDict()
        self._size = 0
        self._swept_at = time.monotonic()

    @property
    def size(self) -> int:
        return self._size

    def get(self, key: Hashable) -> Any:
        if time.monotonic() - self._swept_at > 1:
            self.drop_old()
        with self._lock:
            if key not in self._items:
                return None
            self._items.move_to_end(key)
            return self._items[key].value

    def put(self, key: Hashable, value: object, size: int, made_at: float) -> None:
        """`made_at` is by time.monotonic: when all that the value holds was last known to be there."""
        with self._lock:
            self._drop(key)
            # Each costs something, however small its arrays are.
            self._items[key] = _Item(value, size + 1024, made_at)
            self._size += size + 1024
            # The newest stays whatever its size, or it would be made again for every query.
            while len(self._items) > 1 and self._size > self._most_bytes:
                self._drop(next(iter(self._items)))

    def drop_old(self) -> None:
        with self._lock:
            self._swept_at = time.monotonic()
            for key in [
                key
                for key, item in self._items.items()
                if self._swept_at - item.made_at >= self._most_seconds
            ]:
                self._drop(key)

    def clear(self) -> None:
        with self._lock:
            self._items.clear()
            self._size = 0

    def _drop(self, key: Hashable) -> None:
        if (item := self._items.pop(key, None)) is not None:
            self._size -= item.size
