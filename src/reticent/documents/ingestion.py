"""Brings files into a scope as documents."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from reticent.core import limits
from reticent.core.call_record import CallRecord
from reticent.core.fields import Metadata, Visibility, storable
from reticent.core.principal import Principal
from reticent.core.validation import checked, checked_id
from reticent.documents import storage
from reticent.documents.means import Means
from reticent.documents.models import IngestOptions, IngestReport
from reticent.documents.readers import chunks
from reticent.documents.readers.blocks import Omission
from reticent.embeddings.pipeline import Pipeline
from reticent.errors import InvalidInput, LimitExceeded
from reticent.files import paths
from reticent.files.paths import Progress
from reticent.files.source import opened
from reticent.memories.drafts import Draft
from reticent.providers.embedding import PART_BYTES

_AT_ONCE = 256


def shared_by_others(
    means: Means, principal: Principal, prefix: str, visibility: Visibility | None
) -> set[str]:
    """Return the names of colleagues' documents that one with this visibility would replace."""
    usual = "private" if principal.named("user") or principal.named("chat") else "team"
    if (visibility or usual) not in ("team", "public"):
        return set()
    return {copy.name for copy in storage.copies(means.database, principal, prefix) if not copy.is_own}


class Ingestion:
    def __init__(
        self,
        means: Means,
        principal: Principal,
        options: IngestOptions,
        access: CallRecord,
        progress: Progress | None,
    ) -> None:
        self._means = means
        self._principal = principal
        self._options = options
        self._access = access
        self._progress = progress or (lambda done, total: None)
        self._report = IngestReport()
        self._counts: Counter[str] = Counter()
        means.embedding.prepare()

    def file(self, file: paths.File) -> IngestReport:
        if self._options.rules or self._options.prune:
            raise InvalidInput("rules and prune are for a folder, and this is none. Check the path.")
        own_name = paths.name_of(file)
        if not (name := self._options.name or own_name):
            raise InvalidInput(
                "This file has no name. Give one with its extension, such as name='manual.pdf'."
            )
        is_known = name in storage.own(self._means.database, self._principal, name)
        with paths.naming(name):
            read_as = own_name if "." in own_name else name
            self.store(file, name, read_as, self._options, is_known)
        return self._ended()

    def store(
        self, file: paths.File, name: str, read_as: str, options: IngestOptions, is_known: bool
    ) -> None:
        means, principal, report = self._means, self._principal, self._report
        drafts = list(self._drafts(file, checked_id(name, "Its name"), read_as, options))
        if options.replace and not is_known:
            is_known = name in shared_by_others(means, principal, name, options.visibility)
        stored = storage.write(
            means.database,
            principal,
            self._redacted(iter(drafts)),
            options.bring_back,
            replace=options.replace,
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
            texts = storage.awaiting_vectors(means.database, entries)
            with Pipeline(means.embedding, means.queue(principal.tenant)) as pipeline:
                self._counts["embedded"] += len(texts) * pipeline.finish(texts)
            self._progress(start + len(entries), len(stored.entries))

    def _drafts(self, file: paths.File, name: str, read_as: str, options: IngestOptions) -> Iterator[Draft]:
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
            yield from self._means.redacted(self._principal.tenant, some, self._principal.named("user"))

    def _ended(self) -> IngestReport:
        return replace(self._report, added=self._counts["added"], embedded=self._counts["embedded"])
