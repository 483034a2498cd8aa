"""Operations that go back to the version of a document that the current one replaced."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from reticent.core.call import Call
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.memories.models import KnownMemoryId


class OneChunk(Input):
    id: KnownMemoryId = Field(description="Any chunk of the document's current version.")


@dataclass(frozen=True)
class ReplacedVersion:
    stored_at: datetime
    chunks: int
    current_chunks: int


@operation(right="read", logged="if_read", logged_as="documents")
def get_replaced_version(call: Call, request: OneChunk) -> ReplacedVersion | None:
    """Return the version that the scope may go back to, if there is one."""
    return next((ReplacedVersion(*row) for row in call.rows("replaced_version", id=request.id)), None)


@operation(right="write", also_needs=("read",), lane="bulk")
def revert_document(call: Call, request: OneChunk) -> str:
    """Return the id of the first chunk that is current again."""
    call.record.memory_ids = call.rows("revert_document", id=request.id)[0][0][:1]
    return str(call.record.memory_ids[0])
