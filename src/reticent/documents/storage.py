"""Looks up the stored documents that ingesting a file may replace."""

from typing import NamedTuple

from reticent.core.fields import Audience, Visibility
from reticent.core.principal import Principal
from reticent.db.database import Database

TEAM_WIDE = ("team", "public")


class StoredDocument(NamedTuple):
    """A document's current version. `missing_tags` are the tenant's restricted tags that it does not have."""

    name: str
    is_own: bool
    visibility: str
    audience: Audience | None
    # Whether it is from before someone joined the scope's chat, so that the room may not read it.
    is_withheld: bool
    missing_tags: list[str]
    # Identifies the folder whose rules placed it in another project.
    placed_by: str | None


def stored_documents(database: Database, principal: Principal, prefix: str) -> list[StoredDocument]:
    """Return the scope's own documents with this prefix, and the colleagues' team-wide ones that it may replace."""
    rows = database.rows("replaceable_documents", scope=principal.to_sql(), prefix=prefix)
    return [StoredDocument(*row) for row in rows]


def default_visibility(principal: Principal) -> Visibility:
    return "chat" if principal.scope_value("chat") else "private" if principal.scope_value("user") else "team"
