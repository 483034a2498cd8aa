"""Reviews: what consolidation did or noticed, for a person to judge."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Literal
from uuid import UUID

from pydantic import Field

from reticent.core.call import Call
from reticent.core.fields import Count, Id, MemoryId, Text
from reticent.core.operations import operation
from reticent.core.paging import Cursors, Page
from reticent.core.validation import Input
from reticent.memories.models import Memory

if TYPE_CHECKING:
    from reticent.memories.writer import MemoryWriter

ReviewStatus = Literal["open", "approved", "rejected"]


@dataclass(frozen=True)
class Review:
    """Something that consolidation did or noticed. The first memory is the one that a merge kept."""

    id: str
    kind: Literal["merge", "lookalike", "contradiction", "pattern"]
    status: ReviewStatus
    created_at: datetime
    # What a language model makes of a contradiction, if extraction is on.
    opinion: Literal["contradictory", "compatible"] | None
    memories: list[Memory]


class Reviews(Input):
    status: ReviewStatus = "open"
    limit: Count = 50
    cursor: Id | None = None


class Approval(Input):
    keep: MemoryId | None = None
    text: Text | None = None


class OneReview(Input):
    id: MemoryId = Field(description="The review's id.")


class ApproveRequest(Approval, OneReview):
    pass


_CURSORS = Cursors("T", "16s")


@operation("GET /reviews", right="read", logged_as="reviews")
def list_reviews(call: Call, request: Reviews) -> Page[Review]:
    after, id = ("-infinity", bytes(16)) if request.cursor is None else _CURSORS.read(request.cursor)
    rows = call.rows(
        "reviews", status=request.status, after_time=after, after_id=UUID(bytes=id), limit=request.limit + 1
    )
    found = [
        Review(*review, [Memory(*row[5:]) for row in members])  # type: ignore[call-arg]
        for review, members in groupby(rows, lambda row: row[:5])
    ]
    kept = found[: request.limit]
    call.record.read([memory for review in kept for memory in review.memories])
    return Page(kept, _CURSORS.made(kept[-1].created_at, UUID(kept[-1].id).bytes) if found != kept else None)


@operation(
    "POST /reviews/{id}/approve", right="write", also_needs=("read",), commit="manual", envelope="memory"
)
def approve(call: Call, request: ApproveRequest, writer: "MemoryWriter") -> Memory | None:
    call.record.subject = request.id
    text = writer.redact(call, {"text": request.text})["text"]
    with call.write_once():
        rows = call.rows("judge", id=request.id, approving=True, keep=request.keep, text=text)
    if not rows:
        return None
    writer.embeddings.queue(call.database, call.tenant).release()
    writer.embeddings.catch_up(call.tenant)
    return call.record.wrote([Memory(*rows[0])])[0]


@operation("POST /reviews/{id}/reject", right="write", also_needs=("read",))
def reject(call: Call, request: OneReview) -> None:
    call.record.subject = request.id
    call.rows("judge", id=request.id, approving=False, keep=None, text=None)
