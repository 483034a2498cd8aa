"""Operations that read and correct the asker's profile."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import Field
from pydantic_core import to_json

from reticent.core.call import Call
from reticent.core.fields import Id, MemoryId, Text
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.memories.drafts import Note
from reticent.memories.filters import View
from reticent.profiles.models import CORRECTED, FACETS, Profile
from reticent.profiles.spans import RemovedSpan

if TYPE_CHECKING:
    from reticent.memories.writer import MemoryWriter
    from reticent.profiles.profiler import Profiler


class ProfileCorrection(Input):
    id: Id = Field(description="The entry's id.")
    text: Text | None = Field(
        None, max_length=500, description="Its new wording. Without one, the entry is removed."
    )


class CorrectionToUndo(Input):
    removed: list[RemovedSpan] = Field(description="The spans that the correction removed.")
    added: MemoryId | None = Field(None, description="The note with the new wording.")
    forgotten: MemoryId | None = Field(None, description="The note of an earlier correction.")


@operation("GET /profile", right="read", logged_as="profile")
def get_profile(call: Call, view: View, profiler: "Profiler") -> Profile:
    found = profiler.read(call, filters=view.active_filters(), projects=view.projects).entries.values()
    memories = call.record.add_reads(list(dict.fromkeys(memory for _, quoted in found for memory in quoted)))
    entries = sorted((entry for entry, _ in found), key=lambda entry: FACETS.index(entry.facet))
    return Profile(
        memories[0].user if memories else call.principal.scope_value("user"),
        [entry for entry in entries if entry.facet not in ("preference", "instruction")],
        [entry for entry in entries if entry.facet == "preference"],
        [entry for entry in entries if entry.facet == "instruction"],
    )


@operation("POST /profile/corrections", right="write", also_needs=("read",))
def correct_profile(call: Call, request: ProfileCorrection, writer: "MemoryWriter") -> None:
    _correct(call, request, writer)


@operation(right="write", also_needs=("read",), logged_as="correct_profile")
def correct_profile_undoably(
    call: Call, request: ProfileCorrection, writer: "MemoryWriter"
) -> dict[str, Any]:
    """Like `correct_profile`, but return the arguments for `undo_profile_correction`."""
    return _correct(call, request, writer)


@operation(right="write", also_needs=("read",))
def undo_profile_correction(call: Call, request: CorrectionToUndo) -> None:
    with call.database.transaction() as database:
        scope = call.principal.to_sql("*")
        if request.added:
            database.rows("forget", scope=scope, id=request.added)
        if request.forgotten:
            database.rows("restore", scope=scope, id=request.forgotten)
        removed = to_json(request.removed).decode()
        database.rows("restore_profile_spans", scope=scope, removed=removed)
    call.record.memory_ids = list(dict.fromkeys(span.id for span in request.removed))


def _correct(call: Call, request: ProfileCorrection, writer: "MemoryWriter") -> dict[str, Any]:
    with call.database.transaction() as database:
        scope = call.principal.to_sql("*")
        [(facet, memory_id, source, removed)] = database.rows(
            "remove_profile_entry", scope=scope, id=request.id
        )
        call.record.memory_ids, undo = [memory_id], {"removed": removed or []}
        # An earlier correction exists only for its entry.
        if source == CORRECTED:
            database.rows("forget", scope=scope, id=memory_id)
            undo["forgotten"] = memory_id
        if request.text is not None:
            note = Note.of(
                {"text": request.text, "type": facet, "source": CORRECTED, "visibility": "private"}
            )
            [added] = writer.store(replace(call, database=database, idempotency_key=None), [note.draft()])
            undo["added"] = added.id
    return undo
