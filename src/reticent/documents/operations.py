"""Operations on whole documents."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, model_validator

from reticent.core import limits
from reticent.core.call import Call
from reticent.core.fields import Id, Tags
from reticent.core.operations import ResponseBody, operation
from reticent.core.validation import Input, without_nulls
from reticent.documents.models import BringBack, Document, IngestOptions, IngestReport, as_text, is_part_of
from reticent.errors import Conflict, InvalidInput, NotFound
from reticent.files import paths
from reticent.memories.filters import Listing, View
from reticent.memories.reading import read_all

if TYPE_CHECKING:
    from reticent.embeddings.service import Embeddings


class IngestRequest(IngestOptions):
    path: Any = None
    progress: Any = None

    _skip_nulls = model_validator(mode="before")(without_nulls)


class DocumentsRequest(View):
    tags: Tags | None = Field(None, description="Require all of these tags.")


class OneDocument(Input):
    name: Id = Field(description="The document's name. In a URL, write a slash as %2F.")


class ReadDocumentRequest(View, OneDocument):
    pass


@operation(right="write", lane="bulk", commit="manual")
def ingest(call: Call, request: IngestRequest, runtime: Any) -> IngestReport:
    from reticent.documents.folders import Sync  # TRANSITIONAL
    from reticent.documents.ingestion import Ingestion

    check_may_bring_back(call, request.bring_back)
    if (folder := paths.folder_of(request.path)) is None:
        return Ingestion(runtime, call.principal, request, call.record, request.progress).file(request.path)
    sync = Sync(runtime, call.principal, request, folder, paths.walk(folder))
    logged = lambda principal: call.caller.doing("ingest", "write", principal=principal)  # noqa: E731
    return sync.run(call.record, logged, request.progress or (lambda done, total: None))


@operation("GET /documents", right="read", logged_as="documents")
def list_documents(call: Call, request: DocumentsRequest) -> list[Document]:
    call.record.is_telling = True
    return [
        Document(*row)
        for row in call.rows("documents", projects=request.projects, filters=request.narrowing())
    ]


_NAME_AND_TEXT = ResponseBody(
    dict[str, str],
    lambda text, request: {"name": request.name, "text": text},
    lambda body, request: body["text"],
)


@operation("GET /documents/{name}", right="read", body=_NAME_AND_TEXT)
def read_document(call: Call, request: ReadDocumentRequest) -> str:
    filters = request.narrowing() | {"document": request.name}
    named = [Document(*row) for row in call.rows("documents", projects=request.projects, filters=filters)]
    document = _nearest(call, named, request.name)
    # As of its own start, so that a new version cannot come between two pages.
    listing = {"as_of": document.valid_from, **filters, "projects": request.projects, "limit": limits.RESULTS}
    chunks = read_all(call.database, call.principal, Listing.of(listing))
    return as_text(call.record.read([chunk for chunk in chunks if is_part_of(chunk, document)]))


@operation("DELETE /documents/{name}", right="write")
def forget_document(call: Call, request: OneDocument) -> None:
    call.record.memory_ids = [call.rows("set_document_forgotten", name=request.name, forgetting=True)[0][0]]


@operation("POST /documents/{name}/restore", right="write", commit="manual")
def restore_document(call: Call, request: OneDocument, embeddings: "Embeddings") -> None:
    with call.write_once():
        call.record.memory_ids = [
            call.rows("set_document_forgotten", name=request.name, forgetting=False)[0][0]
        ]
    embeddings.catch_up(call.tenant)


def check_may_bring_back(call: Call, wanted: BringBack | None) -> None:
    if wanted == "all":
        call.credential.require("compliance")


def _nearest(call: Call, found: list[Document], name: str) -> Document:
    """Of documents with one name, return the one whose place is most like the scope."""
    for part in ("chat", "project", "agent", "user"):
        found = [one for one in found if getattr(one, part) == call.principal.named(part)] or found
    if not found:
        raise NotFound(f"There is no document {name!r} in this scope. documents lists those that there are.")
    if len(found) > 1:
        raise Conflict(
            f"{len(found)} documents are called {name!r}. Use a scope with the project or agent of one."
        )
    return found[0]


# TRANSITIONAL: it should be an operation.
def watch(
    scope: Any,
    path: Path,
    given: dict[str, Any],
    rules_file: Path | None,
    read_rules: Callable[[Path], object],
) -> Iterator[IngestReport]:
    """Ingest a folder, and again whenever it or its rules have changed, without end."""
    from reticent.documents.folders import Sync, settled

    options = IngestOptions.of(paths.options_among(given))
    stamps: dict[str, tuple[int, ...]] = {}
    if (folder := paths.folder_of(path)) is None:
        raise InvalidInput(f"{path} is no folder, and only a folder can be watched.")
    for walk in settled(folder, rules_file):
        # A pipe can be read only once. A file that is gone or broken ends the watch, with its error.
        if rules_file and not rules_file.is_fifo():
            rules = IngestOptions.of({"rules": read_rules(rules_file)}).rules
            if rules != options.rules:
                stamps, options = {}, options.model_copy(update={"rules": rules})
        same = frozenset(name for name, stamp in walk.stamps.items() if stamps.get(name) == stamp)
        with scope._caller.begin(ingest, scope._principal) as call:
            check_may_bring_back(call, options.bring_back)
            sync = Sync(scope._runtime, call.principal, options, folder, walk, same)
            report = sync.run(call.record, lambda one: scope._caller.doing("ingest", "write", principal=one))
        # What is forgotten while the watch runs stays forgotten.
        stamps, options = walk.stamps, options.model_copy(update={"bring_back": None})
        yield report
