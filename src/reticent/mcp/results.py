"""Results for a model to read: few fields, none that is empty, and every text whole."""

from datetime import datetime
from typing import Any

from reticent.answers.models import Context
from reticent.changes.models import Events
from reticent.memories.models import Memory
from reticent.memories.not_current import why_not_current
from reticent.search.hits import Hit, Hits

Result = dict[str, Any]

_OF_A_MEMORY = (
    "id",
    "text",
    "kind",
    "type",
    "user",
    "speaker",
    "role",
    "document",
    "visibility",
    "tags",
    "metadata",
    "source",
    "key",
    "status",
    "rationale",
    "options",
    "version",
    "valid_from",
    "valid_until",
    "expires_at",
)
_OF_AN_EVENT = ("at", "change", "memory_id", "user", "agent", "before", "after", "successor")


def memory(one: Memory) -> Result:
    return _filled(one, *_OF_A_MEMORY)


def revision(one: Memory) -> Result:
    reason = why_not_current(one)
    return memory(one) | ({"warning": reason} if reason else {})


def versions(all_: list[Memory]) -> Result:
    return {"versions": [_filled(one, *_OF_A_MEMORY, "recorded_at") for one in all_]}


def hits(found: Hits) -> Result:
    return {"hits": [_scored(hit, *_OF_A_MEMORY) for hit in found], **_filled(found, "degraded", "skipped")}


def context(built: Context) -> Result:
    cut = [_filled(one, "layer", "memory_id", "how") for one in built.cut]
    return {
        "text": built.text,
        "tokens": built.tokens,
        "hits": [_scored(hit, "id", "valid_from") for hit in built.hits],
        **({"cut": cut} if cut else {}),
        **_filled(built, "sources", "degraded", "skipped"),
    }


def events(told: Events) -> Result:
    return {"events": [_filled(event, *_OF_AN_EVENT) for event in told], **_filled(told, "next")}


def _scored(hit: Hit, *names: str) -> Result:
    return {**_filled(hit.memory, *names), "score": round(hit.score, 2)}


def _filled(record: object, *names: str) -> Result:
    # Times keep their microseconds, since a version is corrected by giving its own valid_from again.
    return {
        name: value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value
        for name in names
        if (value := getattr(record, name))
    }
