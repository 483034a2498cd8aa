"""A store as one request to a server uses it. None of it is part of the public library."""

from dataclasses import replace

from reticent.client.runtime import Runtime
from reticent.client.store import Reticent
from reticent.db.shares import Shares, Sharing
from reticent.db.views import View
from reticent.model.privacy import ExportRequest
from reticent.privacy import links

__all__ = ["Shares", "behind_link", "seeing", "within_share"]


class _Seeing(Runtime):
    def __init__(self, runtime: Runtime, view: View) -> None:
        # A job that the request starts is no part of it.
        vars(self).update(vars(runtime), _database=view, start_job=runtime.start_job)


def seeing(store: Reticent, view: View) -> Reticent:
    return Reticent._on(replace(store._caller, runtime=_Seeing(store._runtime, view)), is_view=True)


def within_share(store: Reticent, shares: Shares) -> Reticent:
    return seeing(store, Sharing(store._runtime.database, shares, store.tenant))


def behind_link(store: Reticent, id: str, expires: str, signature: str) -> tuple[Reticent, ExportRequest]:
    """Return the store as a signed link may use it, and the export that the link is for."""
    credential, wanted = links.opened(store._runtime.database, id, expires, signature)
    return Reticent._on(replace(store._caller, credential=credential), is_view=True), wanted
