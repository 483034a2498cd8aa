"""The preview of an uploaded document."""

from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from reticent.core.validation import checked_id
from reticent.documents import storage as stored_documents
from reticent.documents.models import IngestOptions
from reticent.files import paths
from reticent.scope import Scope

_PREVIEWED = 3


@dataclass(frozen=True)
class DocumentPreview:
    name: str
    chunks: int
    first: list[str]
    is_known: bool
    is_anothers: bool
    warnings: list[str]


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
