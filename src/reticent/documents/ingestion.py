"""Stores a file as a document: cuts it into chunks, then redacts, writes and embeds them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from pydantic_core import to_json

from reticent.core import limits
from reticent.core.call import Call
from reticent.core.fields import Metadata, make_storable
from reticent.core.stages import stage
from reticent.core.validation import validate, validate_id
from reticent.documents.models import DocumentPreview, IngestReport, IngestRequest
from reticent.documents.storage import TEAM_WIDE, StoredDocument, default_visibility, stored_documents
from reticent.embeddings.queue import Unembedded
from reticent.embeddings.service import Embeddings
from reticent.errors import InvalidInput, LimitExceeded
from reticent.files import paths
from reticent.files.source import open_source
from reticent.memories.drafts import Draft
from reticent.providers.embedding import PART_BYTES
from reticent.redaction.service import Redaction

_BATCH_CHUNKS = 256
_PREVIEW_CHUNKS = 3


class Written(NamedTuple):
    """The outcome of a document's write. It is also what an idempotency record keeps."""

    entries: list[int]
    first_id: str | None
    is_new_version: bool
    existed_before: bool
    is_withheld: bool = False


@dataclass(frozen=True)
class Ingester:
    embeddings: Embeddings
    redaction: Redaction

    def ingest(self, call: Call, request: IngestRequest, saved: list[Any] | None = None) -> IngestReport:
        """Store the request's one file. For a repeated request, what was `saved` takes the place of the write."""
        name, file_name = _document_and_file_name(request)
        with paths.name_errors(name):
            return self.store(call, request, name, file_name, Written(*saved) if saved else None)

    def store(
        self, call: Call, request: IngestRequest, name: str, file_name: str, earlier: Written | None = None
    ) -> IngestReport:
        """Store a file under `name`. The extension of `file_name` chooses the reader."""
        warnings: list[str] = []
        drafts = list(_read_drafts(request, validate_id(name, "Its name"), file_name, warnings))
        written = earlier or self._write(call, request, name, drafts)
        report = IngestReport(
            added=len(written.entries) if written.is_new_version else 0,
            # An interrupted run may have left even an unchanged document without its vectors.
            embedded=self._embed(call, written.entries, request.progress),
            warnings=warnings,
        )
        if left_out := len(drafts) - len(written.entries):
            report.skipped[name] = left_out
            warnings.append(
                f"{name}: {left_out:,} of its {len(drafts):,} chunks were forgotten or erased earlier, and stay out. "
                "To store forgotten ones again, set the bring-back option to forgotten."
            )
        if written.is_withheld:
            warnings.append(
                f"{name}: It was first stored before someone joined this chat, and stays hidden from them. "
                "To give it to everyone present, ingest it under another name."
            )
        if written.first_id is not None:
            call.record.memory_ids.append(written.first_id)
            stored = report.changed if written.existed_before else report.new
            (stored if written.is_new_version else report.unchanged).append(name)
        return report

    def preview(self, call: Call, request: IngestRequest) -> DocumentPreview:
        name, file_name = _document_and_file_name(request)
        replaced = _would_replace(call, request, name)
        replaces_own = any(document.is_own for document in replaced)
        replaces_colleagues = any(not document.is_own for document in replaced)
        warnings: list[str] = []
        with paths.name_errors(name):
            drafts = _read_drafts(request, name, file_name, warnings)
            first = [draft["text"] for draft in self._redact(call, list(islice(drafts, _PREVIEW_CHUNKS)))]
            count = len(first) + sum(1 for _ in drafts)
        return DocumentPreview(name, count, first, replaces_own, replaces_colleagues, warnings)

    def _write(self, call: Call, request: IngestRequest, name: str, drafts: list[Draft]) -> Written:
        """One statement stores all of the chunks, so a document is never half there."""
        self.embeddings.model_for(call.database, call.tenant).prepare()
        replaced = _would_replace(call, request, name)
        existed_before = any(old.is_own or request.replace for old in replaced)
        is_withheld = request.visibility in (None, "chat") and any(old.is_withheld for old in replaced)
        scope = call.principal.to_sql() | {"bring_back": request.bring_back, "replace": request.replace}
        chunks_json = to_json(self._redact(call, drafts)).decode()
        with stage("store"), call.write_once():
            entries, first_id, is_new = call.database.rows("write_document", scope=scope, chunks=chunks_json)[
                0
            ]
            written = Written(entries, first_id, is_new, existed_before, is_withheld)
            call.save_for_replay(written)
        return written

    def _embed(self, call: Call, entries: list[int], progress: paths.Progress) -> int:
        embedded = 0
        for start in range(0, len(entries), _BATCH_CHUNKS):
            batch = entries[start : start + _BATCH_CHUNKS]
            embedded += embed_entries(call, self.embeddings, batch)
            progress(start + len(batch), len(entries))
        return embedded

    def _redact(self, call: Call, drafts: list[Draft]) -> list[Draft]:
        return self.redaction.apply(call.database, call.tenant, drafts, call.principal.scope_value("user"))


def embed_entries(call: Call, embeddings: Embeddings, entries: list[int]) -> int:
    """Embed those of these versions that have no vector yet, and return how many."""
    texts = [Unembedded(*row) for row in call.database.rows("texts_awaiting_vectors", entries=entries)]
    with embeddings.pipeline(call.database, call.tenant) as pipeline:
        return len(texts) if pipeline.finish(texts) else 0


def _document_and_file_name(request: IngestRequest) -> tuple[str, str]:
    if request.rules or request.prune:
        raise InvalidInput("Rules and pruning are for a folder, and this is not one. Check the path.")
    file_name = paths.name_of(request.path)
    if not (name := request.name or file_name):
        raise InvalidInput("This file has no name. Give it one with an extension, such as manual.pdf.")
    return name, file_name if "." in file_name else name


def _would_replace(call: Call, request: IngestRequest, name: str) -> list[StoredDocument]:
    """Return the documents that one of this name would replace: the user's own, and colleagues'."""
    is_team_wide = (request.visibility or default_visibility(call.principal)) in TEAM_WIDE
    stored = stored_documents(call.database, call.principal, name)
    return [found for found in stored if found.name == name and (found.is_own or is_team_wide)]


def _read_drafts(request: IngestRequest, name: str, file_name: str, warnings: list[str]) -> Iterator[Draft]:
    """Yield a draft for each chunk, and add what the reader left out or guessed to `warnings`."""
    # The readers are slow to import, and most processes never need them.
    from reticent.documents.readers import chunks
    from reticent.documents.readers.blocks import Omission

    common = request.model_dump(
        include={"visibility", "audience", "tags", "type", "source"}, exclude_none=True
    )
    count = 0
    with open_source(request.path, file_name, request.encoding) as source:
        for chunk in chunks(source, PART_BYTES):
            if isinstance(chunk, Omission):
                warnings.append(f"{name}: {chunk.text}")
                continue
            if (count := count + 1) > limits.DOCUMENT_CHUNKS:
                raise LimitExceeded(
                    f"It has more than {limits.DOCUMENT_CHUNKS:,} chunks, the limit. Split it."
                )
            metadata = validate(Metadata, (request.metadata or {}) | chunk.metadata, "A chunk's metadata")
            yield {
                "kind": "chunk",
                "document": name,
                "text": make_storable(chunk.text),
                "metadata": metadata,
            } | common
        warnings.extend(f"{name}: {warning}" for warning in source.warnings)
    if not count:
        raise InvalidInput("It has no text.")
