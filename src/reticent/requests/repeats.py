"""Marks the messages that may lose a forgotten value, and reports those that did. See forgetting/sql/repeats.sql."""

from collections.abc import Sequence

from reticent.memories.drafts import Draft
from reticent.memories.models import Memory
from reticent.requests import summaries
from reticent.requests.models import RequestOutcome
from reticent.requests.values import REMOVED


def where_followed(drafts: Sequence[Draft], is_on: bool | None) -> list[Draft]:
    """With None, the agent's setting decides whether requests are followed."""
    follows = {True: "always", False: "never", None: "agent"}[is_on]
    return [draft | {"follows": follows} if draft["role"] == "user" else draft for draft in drafts]


def removed_repeats(drafts: Sequence[Draft], stored: Sequence[Memory]) -> list[RequestOutcome]:
    """Return one outcome if any of the messages was stored with more placeholders than it was sent with."""
    ids = [
        memory.id
        for draft, memory in zip(drafts, stored, strict=True)
        if _gaps(memory.text, memory.metadata, memory.tool_calls, memory.tags)
        > _gaps(*map(draft.get, ("text", "metadata", "tool_calls", "tags")))
    ]
    return [RequestOutcome("forget", "done", summaries.REPEAT_REMOVED, ids, is_repeat=True)] if ids else []


def _gaps(*fields: object) -> int:
    return sum(str(field).count(REMOVED) for field in fields if field)
