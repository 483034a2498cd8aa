"""Formats results for a model: a few fields, without the empty ones. Texts are never truncated."""

from datetime import datetime
from typing import Any

from reticent.answers.models import Context
from reticent.changes.models import Events
from reticent.core.paging import Page
from reticent.forgetting.models import ForgetAboutReport
from reticent.memories.models import Memory
from reticent.memories.not_current import why_not_current
from reticent.profiles.models import Profile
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
    "pinned",
)
# Left out of lists where they have these values.
_USUAL = {"kind": "note", "visibility": "private", "version": 1, "role": "user"}
_EVENT_FIELDS = ("at", "change", "memory_id", "user", "agent", "before", "after", "successor")


def memory(record: Memory) -> Result:
    return _non_empty(record, *_MEMORY_FIELDS)


def stored(record: Memory, conflicts: list[Memory]) -> Result:
    return memory(record) | ({"may_replace": [_compact(other) for other in conflicts]} if conflicts else {})


def page(listed: Page[Memory]) -> Result:
    return {"memories": [_compact(record) for record in listed.items], **_non_empty(listed, "next")}


def profile(found: Profile, pinned: list[Memory]) -> Result:
    result: Result = {}
    for entry in found.entries:
        group = "instructions" if entry.facet == "instruction" else entry.facet
        result.setdefault(group, []).append(
            {"text": entry.text, "date": str(entry.at.date()), "id": entry.sources[0]}
        )
    return result | ({"pinned": [_compact(record) for record in pinned]} if pinned else {})


def revision(record: Memory) -> Result:
    reason = why_not_current(record)
    return memory(record) | ({"warning": reason} if reason else {})


def forgotten(report: ForgetAboutReport) -> Result:
    # What was forgotten must not return to the model's context.
    listed = {"memories": [_compact(record) for record in report.memories]} if report.dry_run else {}
    return {"summary": report.summary(), **_non_empty(report, "id", "is_unclear", "others_remain"), **listed}


def versions(history: list[Memory]) -> Result:
    return {"versions": [_non_empty(version, *_MEMORY_FIELDS, "recorded_at") for version in history]}


def hits(found: Hits) -> Result:
    return {
        "hits": [_compact(hit.memory) | _score(hit) for hit in found],
        **_non_empty(found, "degraded", "skipped"),
    }


def context(prompt: Context) -> Result:
    cut = [_non_empty(item, "layer", "memory_id", "how") for item in prompt.cut]
    return {
        "text": prompt.text,
        "tokens": prompt.tokens,
        "hits": [{"id": hit.memory.id} | _score(hit) for hit in prompt.hits],
        **({"cut": cut} if cut else {}),
        **_non_empty(prompt, "sources", "degraded", "skipped"),
    }


def events(page: Events) -> Result:
    return {"events": [_non_empty(event, *_EVENT_FIELDS) for event in page], **_non_empty(page, "next")}


def _score(hit: Hit) -> Result:
    return {"score": round(hit.score, 2), **_non_empty(hit, "updated_by")}


def _compact(record: Memory) -> Result:
    fields = {name: value for name, value in memory(record).items() if value != _USUAL.get(name)}
    # A private memory is the asker's, and a speaker's name usually repeats the user's.
    if record.speaker == record.user:
        fields.pop("speaker", None)
    if record.visibility == "private":
        fields.pop("user", None)
    return fields


def _non_empty(record: object, *names: str) -> Result:
    # Times keep their microseconds, because correcting a version requires its exact valid_from.
    return {
        name: value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value
        for name in names
        if (value := getattr(record, name))
    }
