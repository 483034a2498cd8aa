"""Operations that store, change and forget memories."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator, Field

from reticent.core.access_log import log_row
from reticent.core.call import Call
from reticent.core.fields import Amount, Id, Stars, TimeToLive
from reticent.core.http_forms import Batch
from reticent.core.idempotency import stored_result
from reticent.core.operations import ResponseBody, operation
from reticent.core.validation import Input, batch_items
from reticent.memories.drafts import (
    DEFAULT_SESSION,
    Note,
    Revision,
)
from reticent.memories.models import ForgetReport, Memory, OneMemory
from reticent.memories.replays import WRITTEN_VERSION, WRITTEN_VERSIONS

if TYPE_CHECKING:
    from reticent.embeddings.service import Embeddings
    from reticent.memories.writer import MemoryWriter

_NoteOrText = Annotated[Note, BeforeValidator(lambda note: {"text": note} if isinstance(note, str) else note)]


class Notes(Input):
    notes: Annotated[list[_NoteOrText], BeforeValidator(batch_items), Batch] = Field(
        description="Notes, or just their texts."
    )


class SessionTtl(Input):
    session: Annotated[Id, BeforeValidator(lambda name: DEFAULT_SESSION if name is None else name)] = Field(
        description="The session's name."
    )
    ttl: TimeToLive | None = Field(description="In seconds. Null removes the limit.")


class ReviseRequest(Revision, OneMemory):
    pass


class RevertRequest(OneMemory):
    version: Amount | None = Field(None, description="Go back to this version.")


class RateRequest(OneMemory):
    stars: Stars = Field(description="From 1 to 5.")


@operation(
    "POST /memories", right="write", status=201, commit="manual", replay=WRITTEN_VERSION, clears_cache=False
)
def remember(call: Call, note: Note, writer: "MemoryWriter") -> Memory:
    return writer.store(call, [note.draft()])[0]


@operation(
    "POST /memories/batch",
    right="write",
    logged_as="remember",
    status=201,
    lane="batch",
    commit="manual",
    replay=WRITTEN_VERSIONS,
    clears_cache=False,
)
def remember_many(call: Call, request: Notes, writer: "MemoryWriter") -> list[Memory]:
    return writer.store(call, [note.draft() for note in request.notes], "notes")


@operation("PUT /sessions/{session}/ttl", right="write", envelope="memories")
def set_session_ttl(call: Call, request: SessionTtl) -> int:
    return int(call.rows("set_session_ttl", session=request.session, seconds=request.ttl)[0][0])


# The next three return the whole memory, so they need the right to read too.
@operation(
    "PATCH /memories/{id}", right="write", also_needs=("read",), commit="manual", replay=WRITTEN_VERSION
)
def revise(call: Call, request: ReviseRequest, writer: "MemoryWriter") -> Memory:
    call.record.memory_ids = [request.id]
    if request.detach:
        call.record.operation = "detach"
    [changes] = writer.annotate(call, [writer.redact(call, request.changes())])
    return writer.add_version(call, "revise", id=request.id, changes=changes)


@operation(
    "POST /memories/{id}/revert", right="write", also_needs=("read",), commit="manual", replay=WRITTEN_VERSION
)
def revert(call: Call, request: RevertRequest, writer: "MemoryWriter") -> Memory:
    call.record.memory_ids = [request.id]
    return writer.add_version(call, "revert", id=request.id, version=request.version)


@operation("POST /memories/{id}/rate", right="write", also_needs=("read",), clears_cache=False)
def rate(call: Call, request: RateRequest) -> Memory:
    # The drift check replays ratings from the access log, so the log's row commits with the rating.
    row = log_row(call.principal, replace(call.record, memory_ids=[request.id], scores=[request.stars]))
    call.record.pseudonym, *columns = call.rows("rate", facts=row, id=request.id, stars=request.stars)[0]
    call.record.memory_ids, call.record.scores, call.record.is_written = [request.id], [request.stars], True
    return Memory(*columns)


_REPORT_UNLESS_EMPTY = ResponseBody(
    ForgetReport | None,
    encode=lambda report, request: report if report.total else None,
    decode=lambda report, request: report or ForgetReport(request.id, [], 0),
)


@operation(
    "DELETE /memories/{id}", right="write", replay=stored_result(ForgetReport), body=_REPORT_UNLESS_EMPTY
)
def forget(call: Call, request: OneMemory) -> ForgetReport:
    call.record.memory_ids = [request.id]
    return ForgetReport(request.id, **call.rows("forget", id=request.id)[0][0])


@operation("POST /memories/{id}/restore", right="write", commit="manual")
def restore(call: Call, request: OneMemory, embeddings: "Embeddings") -> None:
    call.record.memory_ids = [request.id]
    with call.write_once():
        call.rows("restore", id=request.id)
    embeddings.embed_pending(call.tenant)
