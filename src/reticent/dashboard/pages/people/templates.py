"""Editing templates, and choosing the version in use."""

from fastapi import Response

from reticent.core.fields import Version
from reticent.core.validation import checked
from reticent.dashboard.guard import Visit
from reticent.dashboard.pages.people import tabs
from reticent.dashboard.pages.people.tabs import router
from reticent.errors import InvalidInput, LimitExceeded, NotFound

_PATH = f"{tabs.ROOT}/templates"


@router.get("/templates")
def templates(visit: Visit) -> Response:
    if name := visit.asked("name"):
        return _editor(visit, name)
    page = tabs.searched(visit, visit.store.templates.list(), lambda one: [one.name, one.text])
    return tabs.page(visit, "templates", page=page)


@router.post("/templates")
def put_template(visit: Visit) -> Response:
    name, text = visit.needed("name"), visit.needed("text")
    try:
        template = visit.store.templates.put(name, text)
    except (InvalidInput, LimitExceeded) as error:
        return _editor(visit, name, text, str(error))
    notice = "Saved, and in use." if template.in_use else "Saved. The pinned version stays in use."
    return visit.done(notice, _PATH, name=name)


@router.post("/templates/pin")
def pin_template(visit: Visit) -> Response:
    """Rolling back names its version too, so that a second click goes no further back."""
    name, version = visit.needed("name"), checked(Version | None, visit.sent("version"), "version")
    in_use = visit.store.templates.pin(name, version)
    return visit.done(f"Version {in_use.version} is in use.", _PATH, name=name)


def _editor(visit: Visit, name: str, draft: str | None = None, refusal: str | None = None) -> Response:
    try:
        versions = visit.store.templates.history(name)[::-1]
    except NotFound:
        versions = []
    return tabs.page(
        visit,
        "template",
        400 if refusal else 200,
        name=name,
        versions=versions,
        page=tabs.paged(visit, versions),
        text=draft or (versions[0].text if versions else ""),
        refusal=refusal,
    )
