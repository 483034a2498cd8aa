"""Changes: a live timeline, a project at a past date, and a branch compared with its project."""

from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

from fastapi import Response

from reticent.changes import operations as change_ops
from reticent.core.client import invoke
from reticent.core.fields import Version
from reticent.core.validation import validate
from reticent.dashboard.differences import side_by_side
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.rendering import render
from reticent.errors import Forbidden, InvalidInput, NotFound
from reticent.memories.browsing import get_many

router = page_router("changes")

_PAGE_SIZE = 40


@router.get("")
def timeline(visit: Visit) -> Response:
    try:
        values = {"refusal": None, **_events(visit, None)}
    except Forbidden as error:
        if visit.param("project"):
            raise
        values = {"refusal": str(error)}
    return visit.render("changes/timeline.html", projects=_projects(visit), **values)


@router.get("/live")
def live(visit: Visit) -> Response:
    """Return the timeline's list as a fragment, or 204 if it still has the digest `shown`."""
    values = _events(visit, visit.param("shown"))
    if values["events"] is None:
        return Response(status_code=204)
    return render("changes/events.html", visit=visit, **values)


@router.get("/past")
def past(visit: Visit) -> Response:
    projects = _projects(visit)
    project = visit.param("project") or next(iter(projects), None)
    end_of_day = _end_of_day(visit)
    when: dict[str, Any] = {"known_at" if visit.param("by") == "known" else "as_of": end_of_day}
    page = None
    if project is not None:
        page = visit.scope(project=project).page(
            limit=_PAGE_SIZE, cursor=visit.param("cursor"), layers=["project"], **when
        )
    day = (end_of_day or datetime.now(visit.zone)).date()
    return visit.render("changes/past.html", projects=projects, project=project, day=day, page=page)


@router.get("/branch")
def branch(visit: Visit) -> Response:
    projects = _projects(visit)
    project = visit.param("project") or next(iter(projects), None)
    scope = visit.scope(project=project)
    branches = [] if project is None else scope.branches()
    name = visit.param("branch") or next((branch.name for branch in branches), None)
    differences = [] if name is None else scope.compare_branch(name)
    start = validate(Version, visit.param("cursor") or 0, "cursor")
    return visit.render(
        "changes/branch.html",
        projects=projects,
        project=project,
        branches=branches,
        name=name,
        differences=differences[start : start + _PAGE_SIZE],
        next=start + _PAGE_SIZE if len(differences) > start + _PAGE_SIZE else None,
        side_by_side=side_by_side,
    )


def _events(visit: Visit, known_digest: str | None) -> dict[str, Any]:
    project = visit.param("project")
    events, digest = invoke(
        visit.scope(project=project),
        change_ops.timeline if known_digest is None else change_ops.poll_timeline,
        projects=None if project else "*",
        until=_end_of_day(visit),
        cursor=visit.param("cursor"),
        known_digest=known_digest,
    )
    ids = [event.memory_id for event in events.items if event.after or event.before] if events else []
    memories = visit.run(get_many, ids=ids) if ids else {}
    return {"memories": memories, "events": events, "digest": digest, "side_by_side": side_by_side}


def _projects(visit: Visit) -> dict[str, str]:
    """Return the names of the projects that the viewer may open, by id."""
    projects = visit.store.projects.list()
    if visit.user is not None:
        id, is_admin = visit.user, False
        with suppress(NotFound):
            user = visit.store.users.get(id)
            id, is_admin = user.id, user.role == "admin"
        projects = [
            project
            for project in projects
            if is_admin or id in project.members or "project" in visit.credential.bound
        ]
    return {project.id: project.name or project.id for project in projects}


def _end_of_day(visit: Visit) -> datetime | None:
    day = visit.param("day")
    try:
        return None if day is None else datetime.combine(date.fromisoformat(day), time.max, visit.zone)
    except ValueError:
        raise InvalidInput("The day must be a date, such as 2026-05-03.") from None
