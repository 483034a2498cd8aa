"""Brings a file, or a folder of them, into a scope as documents."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from reticent.db import documents
from reticent.ingest.documents import chunks
from reticent.ingest.documents.blocks import Omission
from reticent.ingest.means import Means, Progress, moved
from reticent.ingest.source import opened
from reticent.model import files, limits
from reticent.model.access import Access
from reticent.model.checking import checked, checked_id
from reticent.model.documents import IngestOptions, IngestReport
from reticent.model.drafts import Draft
from reticent.model.errors import DatabaseDown, InvalidInput, LimitExceeded, ReticentError
from reticent.model.fields import Metadata, storable
from reticent.model.scope import Asker
from reticent.providers.embedding import PART_BYTES
from reticent.upkeep.vectors import Pipeline

_AT_ONCE = 256
_WATCH_SECONDS = 1.0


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
            self._store(self._asker, file, name, read_as, self._options, is_known, self._progress)
        return self._ended()

    def folder(self, folder: Path, walk: files.Walk, unchanged: frozenset[str] = frozenset()) -> IngestReport:
        options, report, database = self._options, self._report, self._means.database
        prefix = f"{(options.name or files.name_of(folder)).rstrip('/')}/"
        # Asking in each place also refuses an unknown project, before anything is stored.
        projects = dict.fromkeys(
            [self._asker.named("project"), *(r.project for r in options.rules if r.project)]
        )
        places = {project: moved(self._asker, project=project) for project in projects}
        held = {project: documents.own(database, asker, prefix) for project, asker in places.items()}
        report.failed.update({prefix + path: cause for path, cause in walk.failed.items()})
        report.warnings.extend(f"{prefix}{path} is a link, and was not followed." for path in walk.links)
        report.warnings.extend(
            f"The rule for {rule.path!r} matches no file."
            for rule in options.rules
            if not any(map(rule.covers, walk.files))
        )

        present = {}
        for done, (path, file) in enumerate(sorted(walk.files.items())):
            self._progress(done, len(walk.files))
            if (ruled := self._ruled(path)) is None:
                continue
            project, wanted = ruled
            present[name := prefix + path] = project
            if path not in unchanged:
                try:
                    self._store(places[project], file, name, path, wanted, name in held[project], None)
                except DatabaseDown:
                    raise
                except ReticentError as error:
                    report.failed[name] = str(error)
        self._progress(len(walk.files), len(walk.files))

        unseen = tuple(prefix + path for path in walk.failed)
        for project, names in held.items():
            for name in sorted(names):
                # A copy in a project that the rules no longer give it would stay open to that project's people.
                if name in present and present[name] != project:
                    self._forget(places[project], name)
                elif name not in present and options.prune and not name.startswith(unseen):
                    self._forget(places[project], name)
                    report.forgotten.append(name)
        return self._ended()

    def _ruled(self, path: str) -> tuple[str | None, IngestOptions] | None:
        """Return a file's project and options, or None to skip it. Later rules win, and tags add up."""
        project, visibility, tags = (
            self._asker.named("project"),
            self._options.visibility,
            self._options.tags or [],
        )
        for rule in self._options.rules:
            if rule.covers(path):
                if rule.skip:
                    return None
                project, visibility = rule.project or project, rule.visibility or visibility
                tags = list(dict.fromkeys(tags + rule.tags))
        return project, self._options.model_copy(update={"visibility": visibility, "tags": tags})

    def _store(
        self,
        asker: Asker,
        file: files.File,
        name: str,
        read_as: str,
        options: IngestOptions,
        is_known: bool,
        progress: Progress | None,
    ) -> None:
        means, report = self._means, self._report
        drafts = self._drafts(file, checked_id(name, "Its name"), read_as, options)
        stored = documents.write(means.database, asker, self._redacted(drafts))
        self._access.memory_ids.append(stored.first_id)
        (report.unchanged if not stored.is_new else report.changed if is_known else report.new).append(name)
        self._counts["added"] += len(stored.entries) * stored.is_new
        # Also for one that is unchanged, which an interrupted run may have left without its vectors.
        for number, texts in enumerate(documents.awaiting_vectors(means.database, stored.entries), 1):
            with Pipeline(means.embedding, means.queue(asker.tenant)) as pipeline:
                self._counts["embedded"] += len(texts) * pipeline.finish(texts)
            if progress is not None:
                progress(min(number * _AT_ONCE, len(stored.entries)), len(stored.entries))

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
        if not count:
            raise InvalidInput("It has no text.")

    def _redacted(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        while some := list(islice(drafts, _AT_ONCE)):
            yield from self._means.redacted(self._asker.tenant, some, self._asker.named("user"))

    def _forget(self, asker: Asker, name: str) -> None:
        self._access.memory_ids.append(documents.set_forgotten(self._means.database, asker, name, True))

    def _ended(self) -> IngestReport:
        return replace(self._report, added=self._counts["added"], embedded=self._counts["embedded"])


def settled(folder: Path) -> Iterator[files.Walk]:
    """Yield the folder now, and after each change once it has stood still for a moment."""
    told = before = files.walk(folder)
    yield told
    while True:
        time.sleep(_WATCH_SECONDS)
        now = files.walk(folder)
        if now == before != told:
            yield (told := now)
        before = now
