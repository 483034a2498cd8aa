"""Operations that import a file, and list, narrow and forget whole imports."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from reticent.core.call import Call
from reticent.core.fields import Id
from reticent.core.operations import operation
from reticent.core.validation import Input, without_nulls
from reticent.documents.operations import check_may_bring_back
from reticent.files import paths
from reticent.imports.models import Import, ImportOptions, ImportReport, Narrowing, checked_import_id

if TYPE_CHECKING:
    from reticent.embeddings.service import Embeddings


class ImportRequest(ImportOptions):
    path: Any = None
    name: Id | None = None
    progress: Any = None

    _skip_nulls = model_validator(mode="before")(without_nulls)


class OneImport(Input):
    id: Annotated[str, BeforeValidator(checked_import_id)] = Field(description="The import's id.")


class NarrowImportRequest(Narrowing, OneImport):
    pass


@operation(right="write", logged_as="import", lane="bulk", commit="steps")
def import_file(call: Call, request: ImportRequest, runtime: Any) -> ImportReport:
    from reticent.imports import importing  # TRANSITIONAL

    check_may_bring_back(call, request.bring_back)
    name, progress = (
        request.name or paths.name_of(request.path),
        request.progress or (lambda done, total: None),
    )
    return importing.import_file(runtime, call.principal, request.path, name, request, progress)


@operation("GET /imports", right="read", logged_as="imports")
def list_imports(call: Call) -> list[Import]:
    return [Import(*row) for row in call.rows("imports")]


@operation("POST /imports/{id}/narrow", right="write", envelope="memories")
def narrow_import(call: Call, request: NarrowImportRequest) -> int:
    changes = {"visibility": request.visibility, "tags": request.tags or []}
    count, call.record.memory_ids = call.rows("narrow_import", id=request.id, **changes)[0]
    return int(count)


@operation("DELETE /imports/{id}", right="write", envelope="memories")
def forget_import(call: Call, request: OneImport) -> int:
    count, call.record.memory_ids = call.rows("set_import_forgotten", id=request.id, forgetting=True)[0]
    return int(count)


@operation("POST /imports/{id}/restore", right="write", commit="manual", envelope="memories")
def restore_import(call: Call, request: OneImport, embeddings: "Embeddings") -> int:
    with call.write_once():
        count, call.record.memory_ids = call.rows("set_import_forgotten", id=request.id, forgetting=False)[0]
        call.save_for_replay(count)
    embeddings.catch_up(call.tenant)
    return int(count)
