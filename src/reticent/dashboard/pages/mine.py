"""My memory: what is kept about one user, who read it, and their export and erasure."""

from contextlib import suppress
from typing import Any

from fastapi import Response

from reticent.access.models import User
from reticent.dashboard import browsing
from reticent.dashboard.guard import Visit, page_router
from reticent.errors import Forbidden, InvalidInput, NotFound
from reticent.http.downloads import Attachment

router = page_router("mine")


@router.get("")
def mine(visit: Visit) -> Response:
    if visit.user is None:
        return _nobody(visit)
    profile = page = None
    if visit.may("read"):
        # A user comes into being with their first memory.
        with suppress(NotFound):
            profile = visit.store.users.get(visit.user)
        page = browsing.own(visit.scope(), visit.asked("cursor"))
    return visit.page("mine/kept.html", profile=profile, page=page, may_set_goal=_may_set_goal(visit))


@router.post("/goal")
def set_goal(visit: Visit) -> Response:
    visit.store.users.put(_user(visit), goal=(goal := visit.sent("goal")))
    return visit.done("Your goal is saved." if goal else "You have no goal now.", "/ui/mine")


@router.get("/readers")
def readers(visit: Visit) -> Response:
    if visit.user is None:
        return _nobody(visit)
    scope = visit.scope()
    found = scope.readers(visit.asked("id"), until=visit.asked("cursor"), limit=browsing.PAGE + 1)
    shown = found[: browsing.PAGE]
    following = shown[-1].at.isoformat() if len(found) > len(shown) else None
    return visit.page("mine/readers.html", readings=shown, next=following, me=browsing.standing(scope).user)


@router.get("/export")
def export_form(visit: Visit) -> Response:
    visit.credential.require("read")
    return visit.page("mine/export.html") if visit.user else _nobody(visit)


@router.post("/export")
def export(visit: Visit) -> Response:
    form: Any = visit.needed("format")
    with_access = visit.sent("with_access") is not None
    pieces = visit.store.privacy.export(user=_user(visit), format=form, with_access=with_access)
    return Attachment(visit.store.tenant, form, pieces)


@router.get("/erasure")
def erasure(visit: Visit) -> Response:
    if visit.user is None:
        return _nobody(visit)
    privacy, bound = visit.store.privacy, visit.credential.bound
    may_ask = ("user" in bound or not bound) and visit.may("write")
    may_ask |= bound.keys() <= {"user"} and visit.may("compliance")
    # Counting goes through all that the user has, so it waits until it is asked for.
    preview = privacy.preview(**_selection(visit, visit.asked("days"))) if visit.asked("preview") else None
    requests = None
    if visit.may("read"):
        requests = privacy.list(user=visit.user, limit=browsing.PAGE, cursor=visit.asked("cursor"))
    return visit.page("mine/erasure.html", may_ask=may_ask, preview=preview, requests=requests)


@router.post("/erasure")
def request_erasure(visit: Visit) -> Response:
    visit.store.privacy.request(
        reason=visit.needed("reason"),
        legal_basis=visit.needed("legal_basis"),
        **_selection(visit, visit.sent("days")),
    )
    return visit.done(
        "Your request is made. Nothing goes until someone else approves it.", "/ui/mine/erasure"
    )


def _nobody(visit: Visit) -> Response:
    return visit.page("mine/nobody.html")


def _user(visit: Visit) -> str:
    if visit.user is None:
        raise InvalidInput("This key is bound to no user. Choose one on the page My memory.")
    return visit.user


def _selection(visit: Visit, days: str | None) -> dict[str, Any]:
    try:
        return {"user": _user(visit), "older_than_days": None if days is None else int(days)}
    except ValueError:
        raise InvalidInput("The age must be a whole number of days. Go back, and correct it.") from None


def _may_set_goal(visit: Visit) -> bool:
    try:
        visit.credential.check_change(User, _user(visit), None, {"goal": None})
    except Forbidden:
        return False
    return True
