"""Reading the access log."""

from reticent.core.paging import Cursors, Page
from reticent.db.database import Database
from reticent.privacy.audit_models import AccessEntry, LogQuery

_CURSORS = Cursors("q", "T")


def page(database: Database, tenant: str, query: LogQuery) -> Page[AccessEntry]:
    number, before = (0, None) if query.cursor is None else _CURSORS.read(query.cursor)
    rows = database.rows("log_page", tenant=tenant, number=number, before=before, **dict(query))
    following = _CURSORS.made(*rows[query.limit - 1][:2]) if len(rows) > query.limit else None
    return Page([AccessEntry(*row[1:]) for row in rows[: query.limit]], following)


def identify(database: Database, tenant: str, pseudonym: str) -> str | None:
    return next((id for (id,) in database.rows("identify", tenant=tenant, pseudonym=pseudonym)), None)
