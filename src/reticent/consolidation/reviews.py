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
    from reticent.embeddings.service import Embeddings
    from reticent.memories.writer import MemoryWriter

ReviewStatus = Literal["open", "approved", "rejected"]


@dataclass(frozen=True)
class Review:
    """Something that consolidation did or noticed. The first memory is the one that a merge kept."""

    id: str
    kind: Literal["merge", "lookalike", "contradiction", "pattern"]
    status: ReviewStatus
    created_at: datetime
    # A language model's opinion of a contradiction, if extraction is on.
    opinion: Literal["contradictory", "compatible"] | None
    memories: list[Memory]


class ReviewQuery(Input):
    status: ReviewStatus = Field("open", description="Which reviews to list.")
    limit: Count = Field(50, description="The most reviews on a page.")
    cursor: Id | None = Field(None, description="The previous page's `next`.")


class OneReview(Input):
    id: MemoryId = Field(description="The review's id.")


class ApproveRequest(OneReview):
    keep: MemoryId | None = Field(
        None, description="Of two look-alike or contradictory notes, the one to keep."
    )
    text: Text | None = Field(None, description="For a pattern, the text of the new team note.")


_CURSORS = Cursors("T", "16s")


@operation("GET /reviews", right="read", logged_as="reviews")
def list_reviews(call: Call, request: ReviewQuery) -> Page[Review]:
    after, id = ("-infinity", bytes(16)) if request.cursor is None else _CURSORS.decode(request.cursor)
    rows = call.rows(
        "reviews", status=request.status, after_time=after, after_id=UUID(bytes=id), limit=request.limit + 1
    )
    reviews = [
        Review(*review, [Memory(*row[5:]) for row in members])  # type: ignore[call-arg]
        for review, members in groupby(rows, lambda row: row[:5])
    ]
    page = reviews[: request.limit]
    call.record.add_reads([memory for review in page for memory in review.memories])
    return Page(
        page, _CURSORS.encode(page[-1].created_at, UUID(page[-1].id).bytes) if reviews != page else None
    )


@operation(
    "POST /reviews/{id}/approve", right="write", also_needs=("read",), commit="manual", envelope="memory"
)
def approve(
    call: Call, request: ApproveRequest, writer: "MemoryWriter", embeddings: "Embeddings"
) -> Memory | None:
    call.record.subject = request.id
    text = writer.redact(call, {"text": request.text})["text"]
    with call.write_once():
        rows = call.rows("decide_review", id=request.id, approving=True, keep=request.keep, text=text)
    if not rows:
        return None
    embeddings.queue(call.database, call.tenant).release()
    embeddings.embed_pending(call.tenant)
    return call.record.add_writes([Memory(*rows[0])])[0]


@operation("POST /reviews/{id}/reject", right="write", also_needs=("read",))
def reject(call: Call, request: OneReview) -> None:
    call.record.subject = request.id
    call.rows("decide_review", id=request.id, approving=False, keep=None, text=None)
