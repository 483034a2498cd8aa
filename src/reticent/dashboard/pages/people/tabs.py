"""The tabs that a credential may open, and the searching and paging of their lists."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from fastapi import Response

from reticent.core.fields import Version
from reticent.core.paging import Page
from reticent.core.validation import validate
from reticent.dashboard.guard import Visit, page_router

T = TypeVar("T")

router = page_router("people")

ROOT = "/ui/people"
_PAGE_SIZE = 30
_TITLES = {
    "users": "Users",
    "tags": "Restricted tags",
    "projects": "Projects",
    "groups": "Groups",
    "chats": "Chats",
    "agents": "Agents",
    "templates": "Templates",
    "keys": "Keys",
}


def names(visit: Visit) -> list[str]:
    return ["projects", "chats", "keys"] if "project" in visit.credential.bound else list(_TITLES)


def path(visit: Visit, name: str) -> str:
    return ROOT if name == names(visit)[0] else f"{ROOT}/{name}"


def render(visit: Visit, template: str, /, **values: Any) -> Response:
    tabs = {path(visit, name): _TITLES[name] for name in names(visit)}
    return visit.render(f"people/{template}.html", tabs=tabs, **values)


def paginate(visit: Visit, items: list[T]) -> Page[T]:
    start = validate(Version, visit.param("cursor") or 0, "cursor")
    return Page(
        items[start : start + _PAGE_SIZE],
        str(start + _PAGE_SIZE) if len(items) > start + _PAGE_SIZE else None,
    )


def search(visit: Visit, items: Iterable[T], words: Callable[[T], Iterable[object]]) -> Page[T]:
    query = (visit.param("q") or "").strip().casefold()
    return paginate(
        visit, [item for item in items if any(query in str(word).casefold() for word in words(item) if word)]
    )
