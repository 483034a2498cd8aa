"""Operations that revise and forget for a language model's tools. They allow less than the credential does.

A tool cannot reach a memory in another project, and cannot remove a tag that keeps readers out.
"""

from typing import TYPE_CHECKING, Any

from reticent.access.directory import Directory
from reticent.access.models import Tag
from reticent.core.call import Call
from reticent.core.credentials import Credential
from reticent.core.idempotency import stored_result
from reticent.core.operations import operation
from reticent.core.tags import tag_key, tag_keys
from reticent.errors import Forbidden
from reticent.memories import writing
from reticent.memories.models import ForgetReport, Memory, OneMemory
from reticent.memories.replays import WRITTEN_VERSION

if TYPE_CHECKING:
    from reticent.memories.writer import MemoryWriter


@operation(right="write", logged_as="forget", replay=stored_result(ForgetReport))
def forget_as_tool(call: Call, request: OneMemory) -> ForgetReport:
    _latest_in_project(call, request.id)
    return writing.forget.handler(call, request)


@operation(right="write", also_needs=("read",), logged_as="revise", commit="manual", replay=WRITTEN_VERSION)
def revise_as_tool(call: Call, request: writing.ReviseRequest, writer: "MemoryWriter") -> Memory:
    latest = _latest_in_project(call, request.id)
    if request.tags is not None:
        if removed := _restricted_tags(call, tag_keys(latest.tags) - tag_keys(request.tags)):
            raise Forbidden(
                f"The tag {removed[0]!r} is restricted, and a tool cannot remove it. Keep it in `tags`."
            )
        # Pin the version, because someone may add a restricted tag after this check.
        request = request.model_copy(update={"expected_version": request.expected_version or latest.version})
    if _repeats_dated_change(request.set_fields(), latest):
        return call.record.add_reads([latest])[0]
    return writing.revise.handler(call, request, writer)


def _latest_in_project(call: Call, id: str) -> Memory:
    """Raise NotFound if the memory is outside the scope's project."""
    return Memory(*call.rows("history", id=id)[-1])


def _restricted_tags(call: Call, keys: set[str]) -> list[str]:
    # A bound credential cannot list tags, so they are read with the tenant's own.
    credential = Credential(call.tenant)
    tags = call.database.transact(lambda connection: Directory(connection, credential).list_all(Tag))
    return [tag.id for tag in tags if tag_key(tag.id) in keys and (tag.restricted or tag.areas is not None)]


def _repeats_dated_change(fields: dict[str, Any], latest: Memory) -> bool:
    """Models often repeat a call. A second revision with the same `valid_from` would be stored as a correction."""
    return {"valid_from"} < fields.keys() - {"id", "expected_version"} and all(
        getattr(latest, name.removeprefix("expected_"), None) == value for name, value in fields.items()
    )
