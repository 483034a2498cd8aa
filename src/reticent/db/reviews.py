"""Reading and judging reviews."""

from itertools import groupby
from uuid import UUID

from reticent.db.cursors import Cursors
from reticent.db.database import Database
from reticent.model.memory import Memory, Page
from reticent.model.scope import Asker
from reticent.model.timeline import Approval, Review, Reviews

_CURSORS = Cursors("T", "16s")


def page(database: Database, asker: Asker, wanted: Reviews) -> Page[Review]:
    after, id = ("-infinity", bytes(16)) if wanted.cursor is None else _CURSORS.read(wanted.cursor)
    position = {"after_time": after, "after_id": UUID(bytes=id), "limit": wanted.limit + 1}
    rows = database.rows("reviews", scope=asker.described(), status=wanted.status, **position)
    found = [
        Review(*review, [Memory(*row[5:]) for row in members])  # type: ignore[call-arg]
        for review, members in groupby(rows, lambda row: row[:5])
    ]
    kept = found[: wanted.limit]
    return Page(kept, _CURSORS.made(kept[-1].created_at, UUID(kept[-1].id).bytes) if found != kept else None)


def judge(database: Database, asker: Asker, id: str, approving: bool, how: Approval) -> list[Memory]:
    rows = database.rows("judge", scope=asker.described(), id=id, approving=approving, **dict(how))
    return [Memory(*row) for row in rows]
