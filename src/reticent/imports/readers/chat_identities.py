"""Identities for chat messages that have no id of their own."""

import hashlib
import json
from collections import Counter

# Enough to span the hour that repeats, and lines a little out of order.
_TIMESTAMPS_KEPT = 256


class Identities:
    """Names a message by its content and by how many equal ones came before it with the same timestamp."""

    def __init__(self) -> None:
        self._seen: dict[str, Counter[str]] = {}

    def next(self, timestamp: str, *content: str | None) -> str:
        digest = hashlib.sha256(json.dumps([timestamp, *content]).encode()).hexdigest()[:32]
        seen = self._seen[timestamp] = self._seen.pop(timestamp, Counter())
        if len(self._seen) > _TIMESTAMPS_KEPT:
            del self._seen[next(iter(self._seen))]
        seen[digest] += 1
        return f"{digest}:{seen[digest]}"
