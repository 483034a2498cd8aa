"""Operations that ingest, list, read, forget and restore whole documents."""

from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, InstanceOf

from reticent.core import limits
from reticent.core.call import Call
from reticent.core.fields import Id, Tags
from reticent.core.operations import Replay, ResponseBody, operation
from reticent.core.validation import Input
from reticent.documents.folders import FolderSync
from reticent.documents.models import Document, DocumentPreview, IngestReport, IngestRequest
from reticent.errors import Conflict, NotFound
from reticent.files import paths
from reticent.memories.filters import Listing, View
from reticent.memories.models import Memory
from reticent.memories.reading import read_all

if TYPE_CHECKING:
    from reticent.documents.ingestion import Ingester
    from reticent.embeddings.service import Embeddings


class SyncFolderRequest(IngestRequest):
    path: Path = Field(description="The folder.")
    walk: InstanceOf[paths.Walk] = Field(description="Its files, as they were just listed.")
    unchanged: set[str] = Field(description="The files that need not be read again.")


class DocumentsRequest(View):
    tags: Tags | None = Field(None, description="Require all of these tags.")


class OneDocument(Input):
    name: Id = Field(description="The document's name. In a URL, write a slash as %2F.")


class ReadDocumentRequest(View, OneDocument):
    pass


def _replay_ingest(
    call: Call, request: IngestRequest, saved: list[Any], ingester: "Ingester"
) -> IngestReport:
    return ingester.ingest(call, request, saved)


@operation(right="write", lane="bulk", commit="manual", replay=Replay(_replay_ingest, takes_services=True))
def ingest(call: Call, request: IngestRequest, ingester: "Ingester") -> IngestReport:
    request.check_rights(call.credential)
    if (folder := paths.folder_of(request.path)) is None:
        return ingester.ingest(call, request)
    return FolderSync(call, request, ingester, folder, paths.walk(folder)).run()


@operation(right="write", lane="bulk", logged_as="ingest")
def sync_folder(call: Call, request: SyncFolderRequest, ingester: "Ingester") -> IngestReport:
    """Run one round of a folder watch."""
    request.check_rights(call.credential)
    return FolderSync(call, request, ingester, request.path, request.walk).run(request.unchanged)


@operation(right="write", lane="bulk", writes=False, logged_as="ingest.preview")
def preview_document(call: Call, request: IngestRequest, ingester: "Ingester") -> DocumentPreview:
    """Cut a file into chunks as `ingest` would, and store nothing."""
    return ingester.preview(call, request)


@operation("GET /documents", right="read", logged_as="documents")
def list_documents(call: Call, request: DocumentsRequest) -> list[Document]:
    call.record.returns_memories = True
    rows = call.rows("documents", projects=request.projects, filters=request.active_filters())
    return [Document(*row) for row in rows]


_NAME_AND_TEXT = ResponseBody(
    dict[str, str],
    lambda text, request: {"name": request.name, "text": text},
    lambda body, request: body["text"],
)


@operation("GET /documents/{name}", right="read", body=_NAME_AND_TEXT)
def read_document(call: Call, request: ReadDocumentRequest) -> str:
    filters = request.active_filters() | {"document": request.name}
    namesakes = [Document(*row) for row in call.rows("documents", projects=request.projects, filters=filters)]
    document = _closest_to_scope(call, namesakes, request.name)
    # Reading as of the version's start keeps a newer version from arriving between two pages.
    listing = {"as_of": document.valid_from, **filters, "projects": request.projects, "limit": limits.RESULTS}
    chunks = read_all(call.database, call.principal, Listing.of(listing))
    return _join_chunks(call.record.add_reads([chunk for chunk in chunks if _is_part_of(chunk, document)]))


@operation("DELETE /documents/{name}", right="write")
def forget_document(call: Call, request: OneDocument) -> None:
    call.record.memory_ids = [call.rows("set_document_forgotten", name=request.name, forgetting=True)[0][0]]


@operation("POST /documents/{name}/restore", right="write", commit="manual")
def restore_document(call: Call, request: OneDocument, embeddings: "Embeddings") -> None:
    with call.write_once():
        first_id = call.rows("set_document_forgotten", name=request.name, forgetting=False)[0][0]
    call.record.memory_ids = [first_id]
    embeddings.embed_pending(call.tenant)


def _closest_to_scope(call: Call, found: list[Document], name: str) -> Document:
    """Among documents of one name, prefer the scope's own chat, then its project, its agent and its user."""
    for part in ("chat", "project", "agent", "user"):
        found = [
            document for document in found if getattr(document, part) == call.principal.scope_value(part)
        ] or found
    if not found:
        raise NotFound(f"There is no document {name!r} in this scope. List its documents to see their names.")
    if len(found) > 1:
        raise Conflict(
            f"{len(found)} documents are called {name!r}. Use a scope with the user, project or agent of one, "
            "or list their chunks with the filter document."
        )
    return found[0]


def _is_part_of(chunk: Memory, document: Document) -> bool:
    shared = ("user", "agent", "project", "chat", "valid_from")
    return all(getattr(document, name) == getattr(chunk, name) for name in shared)


def _join_chunks(chunks: list[Memory]) -> str:
    """Put a document's chunks together again, under Markdown headings."""
    parts: list[str] = []
    previous: list[str] = []
    for chunk in chunks:
        if not isinstance(headings := chunk.metadata.get("headings"), list):
            parts.append(chunk.text)  # It was written through SQL, and has no position line.
            continue
        common = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(previous, headings, strict=False))))
        parts += [f"{'#' * level} {heading}" for level, heading in enumerate(headings[common:], common + 1)]
        parts.append(chunk.text.partition("\n")[2])
        previous = headings
    return "\n\n".join(filter(None, parts))
