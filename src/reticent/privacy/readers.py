"""Tells a user who read their memories."""

from pydantic import Field

from reticent.core.call import Call
from reticent.core.operations import operation
from reticent.memories.models import KnownMemoryId
from reticent.privacy.audit_models import Period, Reading


class ReadersRequest(Period):
    id: KnownMemoryId | None = Field(None, description="Only this memory.")


@operation("GET /readers", right="read", logged_as="readers")
def list_readers(call: Call, request: ReadersRequest) -> list[Reading]:
    return [Reading(*row) for row in call.rows("readings", **dict(request))]
