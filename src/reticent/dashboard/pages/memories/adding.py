"""Adding a note, uploading documents and chat exports, and going back to a replaced document."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse
from starlette.datastructures import UploadFile

from reticent.core.client import invoke
from reticent.dashboard.drafts import Draft
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import form_options
from reticent.dashboard.pages.memories.readers import confirm_readers, readers_of_form
from reticent.dashboard.wording import FORMATS, counted
from reticent.diagnostics.access_previews import preview_revert_document
from reticent.documents import reverting
from reticent.documents.models import BringBack, Document, DocumentPreview
from reticent.documents.operations import ingest, preview_document
from reticent.errors import InvalidInput
from reticent.http.guard import serves
from reticent.http.uploads import as_file
from reticent.imports.models import ImportReport
from reticent.imports.operations import recognise_export
from reticent.memories.browsing import get_many, get_permissions

router = page_router("memories")

# The progress of this process's uploads, by session and ticket. Another process would report no progress.
_PROGRESS: dict[tuple[str, str | None], tuple[int, int | None]] = {}


@router.get("/add")
def add_form(visit: Visit) -> Response:
    return _form(visit, "memories/add.html")


@router.post("/add")
def add(visit: Visit) -> Response:
    text = visit.required_field("text")
    confirm_readers(visit)
    memory = form_options.chosen_scope(visit).remember(
        text,
        type=visit.field("type"),
        valid_from=visit.start_of(visit.field("valid_from")),
        tags=form_options.chosen_tags(visit),
        pinned=bool(visit.field("pinned")) or None,
        **form_options.chosen_readers(visit),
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
    outcome, report = _process_upload(visit)
    visit.draft = Draft("", visit.form)
    return _form(visit, "memories/upload.html", outcome=outcome, report=report)


@router.post("/document/revert")
@serves(reverting.revert_document)
def revert_document(visit: Visit) -> Response:
    readers = visit.run(preview_revert_document, id=(id := visit.required_field("id")))
    version = visit.run(reverting.get_replaced_version, id=id)
    visit.confirm("memories/reverting.html", version=version, readers=readers, misspelt={})
    first_chunk = visit.run(reverting.revert_document, id=id)
    return visit.redirect("This version is current again.", "/ui/memories/document", id=first_chunk)


@router.get("/upload/progress")
def upload_progress(visit: Visit) -> Response:
    done, total = _PROGRESS.get((visit.session, visit.param("ticket")), (0, None))
    return JSONResponse({"done": done, "total": total})


def _form(visit: Visit, template: str, **values: Any) -> Response:
    visit.credential.require("write")
    return visit.render(template, **form_options.destinations(visit), **values)


def _process_upload(visit: Visit) -> tuple[str, object]:
    if not isinstance(uploaded := visit.form.get("file"), UploadFile) or not uploaded.filename:
        raise InvalidInput("No file came with the form. Choose one.")
    file, scope = as_file(uploaded), form_options.chosen_scope(visit)
    options: dict[str, Any] = {name: visit.field(name) for name in ("name", "encoding")}
    options |= form_options.chosen_readers(visit)
    options["tags"] = form_options.chosen_tags(visit) or None
    bring_back: BringBack | None = "forgotten" if visit.field("bring_back") else None
    is_preview, holds = visit.field("step") == "preview", visit.field("holds")
    export = invoke(scope, recognise_export, path=file, encoding=options["encoding"])
    file.seek(0)
    if not is_preview:
        confirm_readers(visit)
        if export and holds == "document":
            visit.confirm_that(
                f"This file is an export of {FORMATS.get(export, export)}. As a document it is stored as plain text, "
                "without its speakers and dates. To keep those, choose A chat export."
            )
    with _track_progress(visit) as progress:
        if holds == "export" or (export and holds != "document"):
            options |= {name: visit.field(name) for name in ("timezone", "date_order")}
            # WhatsApp writes the phone's local time. A table's zone is part of its rows' identity, so it stays UTC.
            if export == "whatsapp":
                options["timezone"] = options["timezone"] or visit.zone.key
            if not is_preview:
                _confirm_changes(
                    visit, scope.import_file(file, bring_back=bring_back, dry_run=True, **options)
                )
                file.seek(0)
            return "import", scope.import_file(
                file, bring_back=bring_back, dry_run=is_preview, progress=progress, **options
            )
        options["replace"] = bool(visit.field("replace"))
        if is_preview:
            return "preview", invoke(scope, preview_document, path=file, **options)
        # A preview reads the whole file, so it is made only if something may be replaced.
        if namesakes := [one for one in scope.documents() if one.name == (options["name"] or file.name)]:
            _confirm_replacing(visit, invoke(scope, preview_document, path=file, **options), namesakes)
            file.seek(0)
        return "document", scope.ingest(file, bring_back=bring_back, progress=progress, **options)


def _confirm_replacing(visit: Visit, preview: DocumentPreview, namesakes: list[Document]) -> None:
    if not (preview.replaces_own or (preview.replaces_colleagues and visit.field("replace"))):
        return
    user = visit.run(get_permissions).user
    old = next((one for one in namesakes if (one.user == user) == preview.replaces_own), namesakes[0])
    whose = "your" if preview.replaces_own else "a colleague's"
    sentences = [
        f"This replaces {whose} document {preview.name} with {counted(preview.chunks, 'part')}, unless it is "
        f"unchanged. The earlier version has {counted(old.chunks, 'part')}, and is then recalled only for "
        "questions about the past. To go back, open the document."
    ]
    # Other readers have been named already. Private is the form's default, and so an easy slip.
    if old.visibility != "private" and readers_of_form(visit).visibility == "private":
        sentences.append(f"Its present readers lose it. Only {user} will be able to read either version.")
    visit.confirm_that(*sentences)


def _confirm_changes(visit: Visit, preview: ImportReport) -> None:
    sentences = []
    if preview.narrowed:
        narrowed = counted(preview.narrowed, "memory")
        sentences.append(
            f"This gives {narrowed} of an earlier import fewer readers. You can undo that under Imports."
        )
    if (edited := preview.updated - preview.narrowed) > 0:
        sentences.append(
            f"This updates {counted(edited, 'memory')} of an earlier import. Each keeps its earlier versions."
        )
    if sentences:
        visit.confirm_that(*sentences)


@contextmanager
def _track_progress(visit: Visit) -> Iterator[Callable[[int, int | None], None]]:
    key = (visit.session, visit.field("ticket"))
    try:
        yield lambda done, total: _PROGRESS.update({key: (done, total)})
    finally:
        _PROGRESS.pop(key, None)
