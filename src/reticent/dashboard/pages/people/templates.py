"""Editing templates, and choosing the version in use."""

from fastapi import Response

from reticent.answers.models import Template
from reticent.core.fields import Version
from reticent.core.validation import validate
from reticent.dashboard.guard import Visit
from reticent.dashboard.pages.people import tabs
from reticent.dashboard.pages.people.tabs import router
from reticent.errors import NotFound

_PATH = f"{tabs.ROOT}/templates"


@router.get("/templates")
def templates(visit: Visit) -> Response:
    if name := visit.param("name"):
        return _editor(visit, name)
    page = tabs.search(visit, visit.store.templates.list(), lambda template: [template.name, template.text])
    return tabs.render(visit, "templates", page=page)


@router.post("/templates")
def put_template(visit: Visit) -> Response:
    name, text = visit.required_field("name"), visit.required_field("text")
    latest = next(iter(_versions(visit, name)), None)
    if latest and visit.field("latest") not in (None, str(latest.version)):
        visit.confirm_that(
            f"Someone saved version {latest.version} while you were editing.",
            "It is shown below, and yours would follow it.",
        )
    template = visit.store.templates.put(name, text)
    notice = "Saved, and in use." if template.in_use else "Saved. The pinned version stays in use."
    return visit.redirect(notice, _PATH, name=name)


@router.post("/templates/pin")
def pin_template(visit: Visit) -> Response:
    """A rollback also pins a named version, so that a double click does not go back two versions."""
    name, version = visit.required_field("name"), validate(Version | None, visit.field("version"), "version")
    in_use = visit.store.templates.pin(name, version)
    return visit.redirect(f"Version {in_use.version} is in use.", _PATH, name=name)


def _versions(visit: Visit, name: str) -> list[Template]:
    try:
        return visit.store.templates.history(name)[::-1]
    except NotFound:
        return []


def _editor(visit: Visit, name: str) -> Response:
    versions = _versions(visit, name)
    in_use = next((one for one in versions if one.in_use), None)
    return tabs.render(
        visit,
        "template",
        name=name,
        versions=versions,
        page=tabs.paginate(visit, versions),
        in_use=in_use,
        text=in_use.text if in_use else "",
    )
