"""Adding a note, and uploading documents and chat exports."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse
from starlette.datastructures import UploadFile

from reticent.dashboard import browsing
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import places
from reticent.documents.models import BringBack
from reticent.errors import Conflict, InvalidInput, LimitExceeded
from reticent.http.uploads import as_file

router = page_router("memories")

# Uploads under way in this process, by session and ticket. Asked of another process, the bar shows no figure.
_PROGRESS: dict[tuple[str, str | None], tuple[int, int | None]] = {}


@router.get("/add")
def add_form(visit: Visit) -> Response:
    return _form(visit, "memories/add.html")


@router.post("/add")
def add(visit: Visit) -> Response:
    given: dict[str, Any] = {name: visit.sent(name) for name in ("type", "visibility", "valid_from")}
    memory = places.chosen(visit).remember(visit.needed("text"), tags=visit.sent_list("tags"), **given)
    if not browsing.several(visit.scope(), [memory.id]):
        return visit.done("Remembered. You are not among those who may read it here.", "/ui/memories")
    return visit.done("Remembered.", "/ui/memories/one", id=memory.id)


@router.get("/upload")
def upload_form(visit: Visit) -> Response:
    return _form(visit, "memories/upload.html", outcome=None)


@router.post("/upload")
def upload(visit: Visit) -> Response:
    try:
        outcome, report = _uploaded(visit)
    except (InvalidInput, LimitExceeded, Conflict) as error:
        return _form(visit, "memories/upload.html", 400, outcome="refused", report=str(error))
    return _form(visit, "memories/upload.html", outcome=outcome, report=report)


@router.get("/upload/progress")
def upload_progress(visit: Visit) -> Response:
    done, total = _PROGRESS.get((visit.session, visit.asked("ticket")), (0, None))
    return JSONResponse({"done": done, "total": total})


def _form(visit: Visit, template: str, status: int = 200, **values: Any) -> Response:
    visit.credential.require("write")
    return visit.page(template, status, **places.choices(visit, browsing.standing(visit.scope())), **values)


def _uploaded(visit: Visit) -> tuple[str, object]:
    if not isinstance(sent := visit.form.get("file"), UploadFile) or not sent.filename:
        raise InvalidInput("No file came with the form. Choose one.")
    file, scope = as_file(sent), places.chosen(visit)
    options: dict[str, Any] = {name: visit.sent(name) for name in ("name", "visibility", "encoding")}
    options["tags"] = visit.sent_list("tags") or None
    bring_back: BringBack | None = "forgotten" if visit.sent("bring_back") else None
    is_preview = visit.sent("step") != "store"
    with _tracked(visit) as progress:
        if visit.sent("holds") == "export":
            options |= {name: visit.sent(name) for name in ("timezone", "date_order")}
            return "import", scope.import_file(
                file, bring_back=bring_back, dry_run=is_preview, progress=progress, **options
            )
        options["replace"] = bool(visit.sent("replace"))
        if is_preview:
            return "preview", browsing.preview_document(scope, file, **options)
        return "document", scope.ingest(file, bring_back=bring_back, progress=progress, **options)


@contextmanager
def _tracked(visit: Visit) -> Iterator[Callable[[int, int | None], None]]:
    key = (visit.session, visit.sent("ticket"))
    try:
        yield lambda done, total: _PROGRESS.update({key: (done, total)})
    finally:
        _PROGRESS.pop(key, None)
