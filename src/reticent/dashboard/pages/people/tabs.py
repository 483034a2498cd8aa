"""What the tabs share: which of them a credential has, and how a list is searched and paged."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from fastapi import Response

from reticent.core.fields import Version
from reticent.core.paging import Page
from reticent.core.validation import checked
from reticent.dashboard.guard import Visit, page_router

T = TypeVar("T")

router = page_router("people")

ROOT = "/ui/people"
_PAGE = 30
_TITLES = {
    "users": "Users",
    "tags": "Restricted tags",
    "projects": "Projects",
    "chats": "Chats",
    "agents": "Agents",
    "templates": "Templates",
    "keys": "Keys",
}


def names(visit: Visit) -> list[str]:
    return ["projects", "chats", "keys"] if "project" in visit.credential.bound else list(_TITLES)


def path(visit: Visit, name: str) -> str:
    return ROOT if name == names(visit)[0] else f"{ROOT}/{name}"


def page(visit: Visit, template: str, status: int = 200, /, **values: Any) -> Response:
    tabs = {path(visit, name): _TITLES[name] for name in names(visit)}
    return visit.page(f"people/{template}.html", status, tabs=tabs, **values)


def paged(visit: Visit, items: list[T]) -> Page[T]:
    start = checked(Version, visit.asked("cursor") or 0, "cursor")
    return Page(items[start : start + _PAGE], str(start + _PAGE) if len(items) > start + _PAGE else None)


def searched(visit: Visit, items: Iterable[T], words: Callable[[T], Iterable[object]]) -> Page[T]:
    wanted = (visit.asked("q") or "").strip().casefold()
    return paged(
        visit, [one for one in items if any(wanted in str(word).casefold() for word in words(one) if word)]
    )
