"""My memory: what is stored about one user, who has read it, and their export and erasure requests."""

from contextlib import suppress
from typing import Any

from fastapi import Response
from pydantic_core import to_json

from reticent.access.models import User
from reticent.access.permissions import check_change
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.erasures import refuse_second_request
from reticent.dashboard.pages.readings import read_by_others
from reticent.dashboard.pages.view_as import choose_user
from reticent.dashboard.undoing import offer_undo
from reticent.dashboard.visit import PAGE_SIZE
from reticent.diagnostics.forgetting_previews import list_undoable_forgettings
from reticent.errors import Forbidden, InvalidInput, NotFound
from reticent.http.downloads import Attachment
from reticent.memories import browsing
from reticent.profiles import operations as profiles

router = page_router("mine")

_MEMORIES_PER_READING = 10


@router.get("")
def mine(visit: Visit) -> Response:
    if visit.user is None:
        return _choose_user_page(visit)
    profile = page = None
    entries = []
    if visit.has_right("read"):
        # The user may not exist yet: their first memory creates them.
        with suppress(NotFound):
            profile = visit.store.users.get(visit.user)
        page = visit.run(browsing.list_own, limit=PAGE_SIZE, cursor=visit.param("cursor"))
        # A user who is limited to other contexts has no profile here.
        with suppress(Forbidden):
            entries = visit.scope().profile(projects="*").entries
    groups = (
        [group.name or group.id for group in visit.store.groups if profile.id in group.members]
        if profile
        else []
    )
    return visit.render(
        "mine/kept.html",
        profile=profile,
        entries=entries,
        groups=groups,
        page=page,
        is_limited=profile is not None and profile.contexts is not None and "private" not in profile.contexts,
        may_set_goal=_may_set_goal(visit),
    )


@router.post("/profile")
def correct_profile(visit: Visit) -> Response:
    text = None if visit.field("remove") else visit.required_field("text")
    undo = visit.run(profiles.correct_profile_undoably, id=visit.required_field("id"), text=text)
    notice = "Corrected." if text else "Removed from your profile. Its source is kept."
    return offer_undo(
        visit, visit.url("/ui/mine"), notice, "/ui/mine/profile/undo", undo=to_json(undo).decode()
    )


@router.post("/profile/undo")
def undo_profile_correction(visit: Visit) -> Response:
    visit.run(profiles.undo_profile_correction, **visit.json_field("undo"))
    return visit.redirect("The entry is back as it was.", "/ui/mine")


@router.post("/timezone")
def set_timezone(visit: Visit) -> Response:
    visit.store.users.put(_user(visit), timezone=(zone := visit.field("timezone")))
    return visit.redirect(f"Your time zone is {zone}." if zone else "You have no time zone now.", "/ui/mine")


@router.post("/goal")
def set_goal(visit: Visit) -> Response:
    visit.store.users.put(_user(visit), goal=(goal := visit.field("goal")))
    notice = "Your goal is saved." if goal else "You have no goal now."
    if (earlier := visit.field("was_goal")) and earlier != goal:
        return offer_undo(visit, visit.url("/ui/mine"), notice, "/ui/mine/goal", goal=earlier)
    return visit.redirect(notice, "/ui/mine")


@router.get("/forget")
def forget_form(visit: Visit) -> Response:
    visit.credential.require("write")
    if visit.user is None:
        return _choose_user_page(visit)
    return visit.render(
        "mine/forget.html", text="", preview=None, undoable=visit.run(list_undoable_forgettings)
    )


@router.post("/forget")
def forget_about(visit: Visit) -> Response:
    """The preview is posted too, which keeps the description out of URLs and their logs."""
    text, scope = visit.required_field("text"), visit.store.scope(user=_user(visit))
    report = scope.forget_about(text, dry_run=not visit.field("previewed"))
    if report.id is None:
        return visit.render("mine/forget.html", text=text, preview=report, undoable={})
    return visit.redirect(report.summary(), "/ui/mine/forget", undo=report.id)


@router.post("/forget/undo")
def undo_forgetting(visit: Visit) -> Response:
    visit.scope().restore(visit.required_field("id"))
    return visit.redirect("Restored.", "/ui/mine")


@router.get("/readers")
def readers(visit: Visit) -> Response:
    if visit.user is None:
        return _choose_user_page(visit)
    with_own = bool(visit.param("own"))
    readings, cursor = read_by_others(
        visit, visit.param("id"), PAGE_SIZE, visit.param("cursor"), with_own=with_own
    )
    ids = [
        id for reading in readings for id in list(dict.fromkeys(reading.memory_ids))[:_MEMORIES_PER_READING]
    ]
    memories = {}
    with suppress(Forbidden):
        memories = visit.run(browsing.get_many, ids=ids) if ids else {}
    return visit.render(
        "mine/readers.html",
        readings=readings,
        memories=memories,
        most=_MEMORIES_PER_READING,
        next=cursor,
        me=visit.run(browsing.get_permissions).user,
    )


@router.get("/export")
def export_form(visit: Visit) -> Response:
    visit.credential.require("read")
    return visit.render("mine/export.html") if visit.user else _choose_user_page(visit)


@router.post("/export")
def export(visit: Visit) -> Response:
    file_format: Any = visit.required_field("format")
    with_access = visit.field("with_access") is not None
    pieces = visit.store.privacy.export(user=_user(visit), format=file_format, with_access=with_access)
    return Attachment(visit.store.tenant, file_format, pieces)


@router.get("/erasure")
def erasure(visit: Visit) -> Response:
    if visit.user is None:
        return _choose_user_page(visit)
    privacy, bound = visit.store.privacy, visit.credential.bound
    may_request = ("user" in bound or not bound) and visit.has_right("write")
    may_request |= bound.keys() <= {"user"} and visit.has_right("compliance")
    # A preview scans all of the user's memories, so it runs only on request.
    preview = privacy.preview(**_selection(visit, visit.param("days"))) if visit.param("preview") else None
    requests = None
    if visit.has_right("read"):
        requests = privacy.list(user=visit.user, limit=PAGE_SIZE, cursor=visit.param("cursor"))
    return visit.render("mine/erasure.html", may_request=may_request, preview=preview, requests=requests)


@router.post("/erasure")
def request_erasure(visit: Visit) -> Response:
    selection = _selection(visit, visit.field("days"))
    if visit.has_right("read"):
        refuse_second_request(visit, selection)
    visit.store.privacy.request(
        reason=visit.required_field("reason"), legal_basis=visit.required_field("legal_basis"), **selection
    )
    return visit.redirect(
        "Your request is made. Nothing goes until someone else approves it.", "/ui/mine/erasure"
    )


def _choose_user_page(visit: Visit) -> Response:
    return choose_user(visit, "My memory", "Whose memory?", "mine")


def _user(visit: Visit) -> str:
    if visit.user is None:
        raise InvalidInput("This key is bound to no user. Choose one on the page My memory.")
    return visit.user


def _selection(visit: Visit, days: str | None) -> dict[str, Any]:
    try:
        return {"user": _user(visit), "older_than_days": None if days is None else int(days)}
    except ValueError:
        raise InvalidInput("The age must be a whole number of days. Correct it.") from None


def _may_set_goal(visit: Visit) -> bool:
    try:
        check_change(visit.credential, User, _user(visit), None, {"goal": None})
    except Forbidden:
        return False
    return True
