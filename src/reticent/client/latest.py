"""The newest changes first, for the dashboard's timeline. It is no part of the public `Scope`."""

from datetime import datetime

from reticent.client.scope import Scope
from reticent.client.scope.base import Reach
from reticent.model.memory import Page
from reticent.model.timeline import Event

PAGE = 40


def changes(
    scope: Scope,
    *,
    projects: Reach = None,
    until: datetime | None = None,
    cursor: str | None = None,
    shown: str | None = None,
) -> tuple[Page[Event] | None, str]:
    """Return a page of events, and a mark of it.

    Give that mark as `shown` to ask again. While the page is the same, it is None, and the log gets no row.
    """
    return scope._newest(projects, until, cursor, PAGE, shown)
