"""Adding a note, and uploading documents and chat exports."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse
from starlette.datastructures import UploadFile

from reticent.core.client import invoke
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import form_options
from reticent.documents.models import BringBack
from reticent.documents.operations import ingest, preview_document
from reticent.errors import Conflict, InvalidInput, LimitExceeded
from reticent.http.guard import serves
from reticent.http.uploads import as_file
from reticent.memories.browsing import get_many

router = page_router("memories")

# The progress of this process's uploads, by session and ticket. Another process would report no progress.
_PROGRESS: dict[tuple[str, str | None], tuple[int, int | None]] = {}


@router.get("/add")
def add_form(visit: Visit) -> Response:
    return _form(visit, "memories/add.html")


@router.post("/add")
def add(visit: Visit) -> Response:
    fields: dict[str, Any] = {name: visit.field(name) for name in ("type", "valid_from")}
    fields |= form_options.chosen_readers(visit) | {"pinned": bool(visit.field("pinned")) or None}
    memory = form_options.chosen_scope(visit).remember(
        visit.required_field("text"), tags=visit.field_list("tags"), **fields
    )
    if not visit.run(get_many, ids=[memory.id]):
        return visit.redirect("Remembered. You are not among those who may read it here.", "/ui/memories")
    return visit.redirect("Remembered.", "/ui/memories/one", id=memory.id)


@router.get("/upload")
def upload_form(visit: Visit) -> Response:
    return _form(visit, "memories/upload.html", outcome=None)


@router.post("/upload")
@serves(ingest)
def upload(visit: Visit) -> Response:
    try:
        outcome, report = _process_upload(visit)
    except (InvalidInput, LimitExceeded, Conflict) as error:
        return _form(visit, "memories/upload.html", 400, outcome="refused", report=str(error))
    return _form(visit, "memories/upload.html", outcome=outcome, report=report)


@router.get("/upload/progress")
def upload_progress(visit: Visit) -> Response:
    done, total = _PROGRESS.get((visit.session, visit.param("ticket")), (0, None))
    return JSONResponse({"done": done, "total": total})


def _form(visit: Visit, template: str, status: int = 200, **values: Any) -> Response:
    visit.credential.require("write")
    return visit.render(template, status, **form_options.destinations(visit), **values)


def _process_upload(visit: Visit) -> tuple[str, object]:
    if not isinstance(uploaded := visit.form.get("file"), UploadFile) or not uploaded.filename:
        raise InvalidInput("No file came with the form. Choose one.")
    file, scope = as_file(uploaded), form_options.chosen_scope(visit)
    options: dict[str, Any] = {name: visit.field(name) for name in ("name", "encoding")}
    options |= form_options.chosen_readers(visit)
    options["tags"] = visit.field_list("tags") or None
    bring_back: BringBack | None = "forgotten" if visit.field("bring_back") else None
    is_preview = visit.field("step") != "store"
    with _track_progress(visit) as progress:
        if visit.field("holds") == "export":
            options |= {name: visit.field(name) for name in ("timezone", "date_order")}
            return "import", scope.import_file(
                file, bring_back=bring_back, dry_run=is_preview, progress=progress, **options
            )
        options["replace"] = bool(visit.field("replace"))
        if is_preview:
            return "preview", invoke(scope, preview_document, path=file, **options)
        return "document", scope.ingest(file, bring_back=bring_back, progress=progress, **options)


@contextmanager
def _track_progress(visit: Visit) -> Iterator[Callable[[int, int | None], None]]:
    key = (visit.session, visit.field("ticket"))
    try:
        yield lambda done, total: _PROGRESS.update({key: (done, total)})
    finally:
        _PROGRESS.pop(key, None)
