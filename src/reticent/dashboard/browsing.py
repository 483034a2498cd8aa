"""What the dashboard reads through a scope, beyond its public methods. Rights, limits and the log apply as to those."""

from itertools import islice
from typing import IO, Any

from reticent.core.paging import Page
from reticent.core.validation import checked_id
from reticent.dashboard import browsing_queries
from reticent.dashboard.browsing_models import DocumentPreview, Forgotten, ListedDocument, Standing
from reticent.documents import storage as stored_documents
from reticent.documents.models import IngestOptions
from reticent.files import paths
from reticent.memories.filters import Listing
from reticent.memories.models import Memory, checked_memory_id
from reticent.scope import Scope

PAGE = 25
_THREAD_PAGE = 100
_PREVIEWED = 3


def newest(scope: Scope, cursor: str | None, **filters: Any) -> Page[Memory]:
    with scope._doing("list", "read") as access:
        page = browsing_queries.newest(scope._runtime.database, scope._principal, _listing(cursor, **filters))
        access.read(page.items)
        return page


def own(scope: Scope, cursor: str | None) -> Page[Memory]:
    """Return those of the user's own memories that they may read, newest first."""
    with scope._doing("list", "read") as access:
        page = browsing_queries.own(scope._runtime.database, scope._principal, _listing(cursor))
        access.read(page.items)
        return page


def forgotten(scope: Scope, cursor: str | None) -> Page[Forgotten]:
    """Return the user's own that can be restored."""
    with scope._doing("list", "read") as access:
        page = browsing_queries.forgotten(scope._runtime.database, scope._principal, _listing(cursor))
        access.read([one.memory for one in page.items])
        return page


def thread(scope: Scope, id: str, cursor: str | None) -> Page[Memory]:
    """Return the session or the document in which this memory stands, from its start."""
    with scope._doing("messages", "read") as access:
        listing = _listing(cursor, limit=_THREAD_PAGE)
        page = browsing_queries.thread(
            scope._runtime.database, scope._principal, checked_memory_id(id), listing
        )
        access.read(page.items)
        return page


def several(scope: Scope, ids: list[str]) -> dict[str, Memory]:
    if not ids:
        return {}
    with scope._doing("get", "read") as access:
        wanted = [checked_memory_id(id) for id in dict.fromkeys(ids)]
        found = access.read(browsing_queries.several(scope._runtime.database, scope._principal, wanted))
        return {memory.id: memory for memory in found}


def standing(scope: Scope, id: str | None = None) -> Standing:
    """It only decides which buttons are shown, so it is no call of its own."""
    with scope._doing("get", "read", quietly=True):
        wanted = None if id is None else checked_memory_id(id)
        return browsing_queries.standing(scope._runtime.database, scope._principal, wanted)


def documents(scope: Scope, cursor: str | None) -> Page[ListedDocument]:
    with scope._doing("documents", "read") as access:
        access.is_telling = True
        return browsing_queries.documents(scope._runtime.database, scope._principal, _listing(cursor))


def preview_document(scope: Scope, file: IO[bytes], **options: Any) -> DocumentPreview:
    """Cut a file up as `ingest` would, and store nothing."""
    from reticent.documents.ingestion import Ingestion, shared_by_others

    with scope._doing("ingest.preview", "write") as access:
        wanted = IngestOptions.of({name: value for name, value in options.items() if value is not None})
        own_name = paths.name_of(file)
        name = checked_id(wanted.name or own_name, "name")
        is_known = name in stored_documents.own(scope._runtime.database, scope._principal, name)
        is_anothers = name in shared_by_others(scope._runtime, scope._principal, name, wanted.visibility)
        ingestion = Ingestion(scope._runtime, scope._principal, wanted, access, None)
        with paths.naming(name):
            drafts = ingestion._drafts(file, name, own_name if "." in own_name else name, wanted)
            first = [draft["text"] for draft in scope._redacted(list(islice(drafts, _PREVIEWED)))]
            count = len(first) + sum(1 for _ in drafts)
        return DocumentPreview(name, count, first, is_known, is_anothers, ingestion._ended().warnings)


def _listing(cursor: str | None, **rest: Any) -> Listing:
    return Listing.of({"limit": PAGE, "cursor": cursor, **rest})
