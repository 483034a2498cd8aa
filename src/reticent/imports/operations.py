"""Operations that import a file, and list, narrow and forget whole imports."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Self
from uuid import UUID

from pydantic import BeforeValidator, Field, model_validator

from reticent.core.call import Call
from reticent.core.fields import IS_UUID, Audience, Tags, Visibility
from reticent.core.operations import Replay, operation
from reticent.core.validation import Input, validate_id
from reticent.documents.models import audience_implies_shared
from reticent.errors import NotFound
from reticent.imports.models import Import, ImportFormat, ImportReport, ImportRequest

if TYPE_CHECKING:
    from reticent.embeddings.service import Embeddings
    from reticent.imports.importer import Importer


def _check_import_id(id: object) -> str:
    id = validate_id(id, "id")
    try:
        return str(UUID(id))
    except ValueError:
        raise NotFound(
            f"There is no import {id!r}. An import's id is a UUID: list the imports to find it."
        ) from None


class OneImport(Input):
    id: Annotated[str, BeforeValidator(_check_import_id), IS_UUID] = Field(description="The import's id.")


class NarrowImportRequest(OneImport):
    visibility: Visibility | None = Field(
        None, description="Restrict the import's memories to at most this visibility."
    )
    audience: Audience | None = Field(None, description="Restrict them to these of their present readers.")
    tags: Tags | None = Field(None, description="Tags to add to its memories.")

    _check_readers = model_validator(mode="before")(audience_implies_shared)

    @model_validator(mode="after")
    def _narrows_something(self) -> Self:
        if not (self.visibility or self.tags):
            raise ValueError("needs an audience, a visibility or tags")
        return self


def _save_counts(report: ImportReport) -> dict[str, int]:
    return {name: getattr(report, name) for name in ("added", "updated", "unchanged", "narrowed")}


def _replay_import(
    call: Call, request: ImportRequest, counts: dict[str, Any], importer: "Importer"
) -> ImportReport:
    """Idempotency records must not store text, so rebuild the report with a dry run and the saved counts."""
    report = importer.import_file(call, request.model_copy(update={"dry_run": True}))
    return replace(report, dry_run=False, **counts)


@operation(
    right="write",
    logged_as="import",
    lane="bulk",
    commit="steps",
    replay=Replay(_replay_import, _save_counts, takes_services=True),
)
def import_file(call: Call, request: ImportRequest, importer: "Importer") -> ImportReport:
    return importer.import_file(call, request)


@operation(right="write", writes=False, logged="if_read", logged_as="import.preview", lane="bulk")
def recognise_export(call: Call, request: ImportRequest, importer: "Importer") -> ImportFormat | None:
    """Return the format of an application's export, or None for any other file. A table may be a document."""
    return importer.recognise(request)


@operation("GET /imports", right="read", logged_as="imports")
def list_imports(call: Call) -> list[Import]:
    return [Import(*row) for row in call.rows("imports")]


@operation("POST /imports/{id}/narrow", right="write", lane="bulk", envelope="memories")
def narrow_import(call: Call, request: NarrowImportRequest) -> int:
    changes: dict[str, Any] = {
        "visibility": request.visibility,
        "audience": request.audience,
        "tags": request.tags or [],
    }
    count, call.record.memory_ids = call.rows("narrow_import", id=request.id, **changes)[0]
    return int(count)


@operation(right="read", logged="if_read", logged_as="imports")
def list_narrowed_imports(call: Call) -> set[str]:
    """Return the ids of the imports whose last narrowing the scope may undo."""
    return {id for (id,) in call.rows("narrowed_imports")}


@operation(right="write", also_needs=("read",), lane="bulk")
def undo_narrowing(call: Call, request: OneImport) -> int:
    """Give an import the readers that it had before it was last narrowed. Return how many memories changed."""
    call.record.memory_ids = call.rows("undo_narrowing", id=request.id)[0][0]
    return len(call.record.memory_ids)


@operation("DELETE /imports/{id}", right="write", lane="bulk", envelope="memories")
def forget_import(call: Call, request: OneImport) -> int:
    count, call.record.memory_ids = call.rows("set_import_forgotten", id=request.id, forgetting=True)[0]
    return int(count)


@operation("POST /imports/{id}/restore", right="write", lane="bulk", commit="manual", envelope="memories")
def restore_import(call: Call, request: OneImport, embeddings: "Embeddings") -> int:
    with call.write_once():
        count, call.record.memory_ids = call.rows("set_import_forgotten", id=request.id, forgetting=False)[0]
        call.save_for_replay(count)
    embeddings.embed_pending(call.tenant)
    return int(count)
