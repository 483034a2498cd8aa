"""Choosing the user as whom an unbound key acts."""

from fastapi import Response

from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.sections import SECTIONS

router = page_router(None)


@router.get("/ui/view-as")
def view_as(visit: Visit) -> Response:
    return choose_user(visit, "View as", "Whose view?", visit.param("section"))


@router.post("/ui/view-as")
def switch_user(visit: Visit) -> Response:
    user, section = visit.field("user"), SECTIONS.get(visit.field("section") or "")
    if user is not None and _may_list_users(visit):
        user = visit.store.users.get(user).id
    return visit.redirect("", section.path if section else "/", **{"as": user})


def choose_user(visit: Visit, title: str, question: str, section: str | None) -> Response:
    users = (
        {user.id: f"{user.id} ({user.role})" for user in visit.store.users}
        if _may_list_users(visit)
        else None
    )
    section = section if section in SECTIONS else None
    return visit.render("view_as.html", title=title, question=question, section=section, users=users)


def _may_list_users(visit: Visit) -> bool:
    return (visit.has_right("read") or visit.has_right("admin")) and "project" not in visit.credential.bound
