"""Formats results for a model: a few fields, without the empty ones. Texts are never truncated."""

from datetime import datetime
from typing import Any

from reticent.answers.models import Context
from reticent.changes.models import Events
from reticent.memories.models import Memory
from reticent.memories.not_current import why_not_current
from reticent.search.hits import Hit, Hits

Result = dict[str, Any]

_MEMORY_FIELDS = (
    "id",
    "text",
    "kind",
    "type",
    "user",
    "speaker",
    "role",
    "document",
    "chat",
    "visibility",
    "audience",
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
_EVENT_FIELDS = ("at", "change", "memory_id", "user", "agent", "before", "after", "successor")


def memory(record: Memory) -> Result:
    return _non_empty(record, *_MEMORY_FIELDS)


def revision(record: Memory) -> Result:
    reason = why_not_current(record)
    return memory(record) | ({"warning": reason} if reason else {})


def versions(history: list[Memory]) -> Result:
    return {"versions": [_non_empty(version, *_MEMORY_FIELDS, "recorded_at") for version in history]}


def hits(found: Hits) -> Result:
    return {
        "hits": [_with_score(hit, *_MEMORY_FIELDS) for hit in found],
        **_non_empty(found, "degraded", "skipped"),
    }


def context(prompt: Context) -> Result:
    cut = [_non_empty(item, "layer", "memory_id", "how") for item in prompt.cut]
    return {
        "text": prompt.text,
        "tokens": prompt.tokens,
        "hits": [_with_score(hit, "id", "valid_from") for hit in prompt.hits],
        **({"cut": cut} if cut else {}),
        **_non_empty(prompt, "sources", "degraded", "skipped"),
    }


def events(page: Events) -> Result:
    return {"events": [_non_empty(event, *_EVENT_FIELDS) for event in page], **_non_empty(page, "next")}


def _with_score(hit: Hit, *names: str) -> Result:
    return {**_non_empty(hit.memory, *names), "score": round(hit.score, 2)}


def _non_empty(record: object, *names: str) -> Result:
    # Times keep their microseconds, because correcting a version requires its exact valid_from.
    return {
        name: value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value
        for name in names
        if (value := getattr(record, name))
    }
