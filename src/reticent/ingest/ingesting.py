"""Brings files into a scope as documents."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from reticent.db import documents
from reticent.ingest.documents import chunks
from reticent.ingest.documents.blocks import Omission
from reticent.ingest.means import Means
from reticent.ingest.source import opened
from reticent.model import files, limits
from reticent.model.access import Access
from reticent.model.checking import checked, checked_id
from reticent.model.documents import IngestOptions, IngestReport
from reticent.model.drafts import Draft
from reticent.model.errors import InvalidInput, LimitExceeded
from reticent.model.fields import Metadata, Visibility, storable
from reticent.model.files import Progress
from reticent.model.scope import Asker
from reticent.providers.embedding import PART_BYTES
from reticent.upkeep.vectors import Pipeline

_AT_ONCE = 256


def shared_by_others(means: Means, asker: Asker, prefix: str, visibility: Visibility | None) -> set[str]:
    """Return the names of colleagues' documents that one with this visibility would replace."""
    usual = "private" if asker.named("user") or asker.named("chat") else "team"
    if (visibility or usual) not in ("team", "public"):
        return set()
    return {copy.name for copy in documents.copies(means.database, asker, prefix) if not copy.is_own}


class Ingestion:
    def __init__(
        self, means: Means, asker: Asker, options: IngestOptions, access: Access, progress: Progress | None
    ) -> None:
        self._means = means
        self._asker = asker
        self._options = options
        self._access = access
        self._progress = progress or (lambda done, total: None)
        self._report = IngestReport()
        self._counts: Counter[str] = Counter()
        means.embedding.prepare()

    def file(self, file: files.File) -> IngestReport:
        if self._options.rules or self._options.prune:
            raise InvalidInput("rules and prune are for a folder, and this is none. Check the path.")
        own_name = files.name_of(file)
        if not (name := self._options.name or own_name):
            raise InvalidInput(
                "This file has no name. Give one with its extension, such as name='manual.pdf'."
            )
        is_known = name in documents.own(self._means.database, self._asker, name)
        with files.naming(name):
            read_as = own_name if "." in own_name else name
            self.store(file, name, read_as, self._options, is_known)
        return self._ended()

    def store(
        self, file: files.File, name: str, read_as: str, options: IngestOptions, is_known: bool
    ) -> None:
        means, asker, report = self._means, self._asker, self._report
        drafts = list(self._drafts(file, checked_id(name, "Its name"), read_as, options))
        if options.replace and not is_known:
            is_known = name in shared_by_others(means, asker, name, options.visibility)
        stored = documents.write(
            means.database, asker, self._redacted(iter(drafts)), options.bring_back, replace=options.replace
        )
        if left_out := len(drafts) - len(stored.entries):
            report.skipped[name] = left_out
            report.warnings.append(
                f"{name}: {left_out:,} of its {len(drafts):,} chunks were forgotten or erased earlier, and stay out. "
                "To store forgotten ones again, give --bring-back forgotten (bring_back)."
            )
        if stored.first_id is None:
            return
        self._access.memory_ids.append(stored.first_id)
        (report.unchanged if not stored.is_new else report.changed if is_known else report.new).append(name)
        self._counts["added"] += len(stored.entries) * stored.is_new
        # Also for one that is unchanged, which an interrupted run may have left without its vectors.
        for start in range(0, len(stored.entries), _AT_ONCE):
            entries = stored.entries[start : start + _AT_ONCE]
            texts = documents.awaiting_vectors(means.database, entries)
            with Pipeline(means.embedding, means.queue(asker.tenant)) as pipeline:
                self._counts["embedded"] += len(texts) * pipeline.finish(texts)
            self._progress(start + len(entries), len(stored.entries))

    def _drafts(self, file: files.File, name: str, read_as: str, options: IngestOptions) -> Iterator[Draft]:
        shared = {key: getattr(options, key) for key in ("visibility", "tags", "type", "source")}
        count = 0
        with opened(file, read_as, options.encoding) as source:
            for chunk in chunks(source, PART_BYTES):
                if isinstance(chunk, Omission):
                    self._report.warnings.append(f"{name}: {chunk.text}")
                    continue
                if (count := count + 1) > limits.DOCUMENT_CHUNKS:
                    raise LimitExceeded(
                        f"It has more than {limits.DOCUMENT_CHUNKS:,} chunks, the limit. Split it."
                    )
                metadata = checked(Metadata, (options.metadata or {}) | chunk.metadata, "A chunk's metadata")
                draft = {
                    "kind": "chunk",
                    "document": name,
                    "text": storable(chunk.text),
                    "metadata": metadata,
                }
                yield draft | {key: value for key, value in shared.items() if value is not None}
            self._report.warnings.extend(f"{name}: {doubt}" for doubt in source.doubts)
        if not count:
            raise InvalidInput("It has no text.")

    def _redacted(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        while some := list(islice(drafts, _AT_ONCE)):
            yield from self._means.redacted(self._asker.tenant, some, self._asker.named("user"))

    def _ended(self) -> IngestReport:
        return replace(self._report, added=self._counts["added"], embedded=self._counts["embedded"])
