"""Changes: a live timeline, a project as it was, and a branch beside its project."""

from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from fastapi import Response

from reticent.changes import operations as change_ops
from reticent.core.fields import Version
from reticent.core.validation import checked
from reticent.dashboard.differences import side_by_side
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.rendering import rendered
from reticent.errors import Forbidden, InvalidInput, NotFound

router = page_router("changes")

_PAGE = 40


@router.get("")
def timeline(visit: Visit) -> Response:
    try:
        values = {"refusal": None, **_events(visit, None)}
    except Forbidden as error:
        if visit.asked("project"):
            raise
        values = {"refusal": str(error)}
    return visit.page("changes/timeline.html", projects=_projects(visit), **values)


@router.get("/live")
def live(visit: Visit) -> Response:
    """The timeline's list alone, or nothing if it is still as `shown`."""
    values = _events(visit, visit.asked("shown"))
    if values["events"] is None:
        return Response(status_code=204)
    return rendered("changes/events.html", visit=visit, **values)


@router.get("/past")
def past(visit: Visit) -> Response:
    projects = _projects(visit)
    project = visit.asked("project") or next(iter(projects), None)
    moment = _end_of_day(visit.asked("day"))
    when: dict[str, Any] = {"known_at" if visit.asked("by") == "known" else "as_of": moment}
    page = None
    if project is not None:
        page = visit.scope(project=project).page(
            limit=_PAGE, cursor=visit.asked("cursor"), layers=["project"], **when
        )
    day = (moment or datetime.now(UTC)).date()
    return visit.page("changes/past.html", projects=projects, project=project, day=day, page=page)


@router.get("/branch")
def branch(visit: Visit) -> Response:
    projects = _projects(visit)
    project = visit.asked("project") or next(iter(projects), None)
    scope = visit.scope(project=project)
    branches = [] if project is None else scope.branches()
    name = visit.asked("branch") or next((one.name for one in branches), None)
    differences = [] if name is None else scope.compare_branch(name)
    start = checked(Version, visit.asked("cursor") or 0, "cursor")
    return visit.page(
        "changes/branch.html",
        projects=projects,
        project=project,
        branches=branches,
        name=name,
        differences=differences[start : start + _PAGE],
        next=start + _PAGE if len(differences) > start + _PAGE else None,
        compared=side_by_side,
    )


def _events(visit: Visit, shown: str | None) -> dict[str, Any]:
    project = visit.asked("project")
    events, mark = change_ops.newest(
        visit.scope(project=project),
        projects=None if project else "*",
        until=_end_of_day(visit.asked("day")),
        cursor=visit.asked("cursor"),
        shown=shown,
    )
    return {"events": events, "mark": mark, "compared": side_by_side}


def _projects(visit: Visit) -> dict[str, str]:
    """Return the names of the projects that the viewer may enter, by id."""
    projects = visit.store.projects.list()
    if visit.user is not None:
        id, is_admin = visit.user, False
        with suppress(NotFound):
            user = visit.store.users.get(id)
            id, is_admin = user.id, user.role == "admin"
        projects = [
            one for one in projects if is_admin or id in one.members or "project" in visit.credential.bound
        ]
    return {one.id: one.name or one.id for one in projects}


def _end_of_day(day: str | None) -> datetime | None:
    try:
        return None if day is None else datetime.combine(date.fromisoformat(day), time.max, UTC)
    except ValueError:
        raise InvalidInput("day must be a date, such as 2026-05-03.") from None
