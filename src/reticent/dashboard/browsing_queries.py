"""Pages of memories in the orders in which people look through them, in every project that the scope may read."""

from collections.abc import Callable
from typing import TypeVar
from uuid import UUID

from reticent.core.paging import Cursors, Page
from reticent.core.principal import Principal
from reticent.dashboard.browsing_models import Forgotten, ListedDocument, Standing
from reticent.db.database import Database, Row
from reticent.documents.models import Document
from reticent.memories.filters import Listing
from reticent.memories.models import Memory

T = TypeVar("T")

_BACKWARDS = Cursors("T", "16s")
_IN_THREAD = Cursors("T", "T", "16s")


def newest(database: Database, principal: Principal, listing: Listing) -> Page[Memory]:
    given = {"scope": principal.described(listing.projects), "filters": listing.narrowing()}
    return _backwards(database, "browse_newest", listing, given, lambda row: Memory(*row[2:]))


def own(database: Database, principal: Principal, listing: Listing) -> Page[Memory]:
    given = {"scope": principal.described("*")}
    return _backwards(database, "browse_own", listing, given, lambda row: Memory(*row[2:]))


def forgotten(database: Database, principal: Principal, listing: Listing) -> Page[Forgotten]:
    given = {"scope": principal.described("*")}
    return _backwards(
        database, "browse_forgotten", listing, given, lambda row: Forgotten(Memory(*row[3:]), row[0], row[2])
    )


def thread(database: Database, principal: Principal, anchor: str, listing: Listing) -> Page[Memory]:
    said, time, id = (
        _IN_THREAD.read(listing.cursor) if listing.cursor else ("-infinity", "-infinity", bytes(16))
    )
    place = {"anchor": anchor, "said": said, "time": time, "id": UUID(bytes=id), "limit": listing.limit + 1}
    rows = database.rows("browse_thread", scope=principal.described("*"), **place)
    items = [Memory(*row[3:]) for row in rows[: listing.limit]]
    if len(rows) <= listing.limit:
        return Page(items, None)
    said, time, id = rows[listing.limit - 1][:3]
    return Page(items, _IN_THREAD.made(said, time, UUID(id).bytes))


def several(database: Database, principal: Principal, ids: list[str]) -> list[Memory]:
    return [Memory(*row) for row in database.rows("browse_several", scope=principal.described("*"), ids=ids)]


def standing(database: Database, principal: Principal, id: str | None) -> Standing:
    return Standing(*database.rows("browse_standing", scope=principal.described("*"), id=id)[0])


def documents(database: Database, principal: Principal, listing: Listing) -> Page[ListedDocument]:
    """The limit counts names, so namesakes share a page. The cursor is the last name."""
    rows = database.rows(
        "browse_documents",
        scope=principal.described("*"),
        after=listing.cursor or "",
        limit=listing.limit + 1,
    )
    found = [ListedDocument(row[0], row[1], row[2], Document(*row[3:])) for row in rows]
    names = list(dict.fromkeys(one.document.name for one in found))
    if len(names) <= listing.limit:
        return Page(found, None)
    return Page([one for one in found if one.document.name != names[-1]], names[-2])


def _backwards(
    database: Database,
    query: str,
    listing: Listing,
    given: dict[str, dict[str, object]],
    item: Callable[[Row], T],
) -> Page[T]:
    time, id = _BACKWARDS.read(listing.cursor) if listing.cursor else ("infinity", bytes(16))
    rows = database.rows(query, time=time, id=UUID(bytes=id), limit=listing.limit + 1, **given)
    items = [item(row) for row in rows[: listing.limit]]
    if len(rows) <= listing.limit:
        return Page(items, None)
    time, id = rows[listing.limit - 1][:2]
    return Page(items, _BACKWARDS.made(time, UUID(id).bytes))
