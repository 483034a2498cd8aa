"""The operation that pages through documents by name, across all the projects of a scope."""

from dataclasses import dataclass

from reticent.core.call import Call
from reticent.core.operations import operation
from reticent.core.paging import Page
from reticent.documents.models import Document
from reticent.memories.browsing import PageRequest


@dataclass(frozen=True)
class ListedDocument:
    first_chunk: str
    is_own: bool
    may_forget: bool
    document: Document


@operation(right="read", logged_as="documents")
def browse_documents(call: Call, request: PageRequest) -> Page[ListedDocument]:
    """The limit counts names, so documents with the same name share a page. The cursor is the page's last name."""
    call.record.returns_memories = True
    rows = call.rows("browse_documents", projects="*", after=request.cursor or "", limit=request.limit + 1)
    items = [ListedDocument(row[0], row[1], row[2], Document(*row[3:])) for row in rows]
    names = list(dict.fromkeys(item.document.name for item in items))
    if len(names) <= request.limit:
        return Page(items, None)
    return Page([item for item in items if item.document.name != names[-1]], names[-2])
