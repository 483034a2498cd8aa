"""Documents, and imports."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from reticent.client.scope.base import Part, Reach
from reticent.db import documents, memories
from reticent.model import files, limits
from reticent.model.access import Access
from reticent.model.checking import checked_id, own_arguments
from reticent.model.documents import BringBack, Document, IngestOptions, IngestReport, as_text, is_part_of
from reticent.model.errors import Conflict, InvalidInput, NotFound
from reticent.model.fields import Moment, Visibility
from reticent.model.files import File, Progress
from reticent.model.imports import DateOrder, ImportFormat, ImportOptions, ImportReport
from reticent.model.scope import Asker
from reticent.model.search import Filters, Listing


class Files(Part):
    def ingest(
        self,
        path: File,
        *,
        name: str | None = None,
        visibility: Visibility | None = None,
        tags: Sequence[str] | None = None,
        type: str | None = None,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        rules: Sequence[Mapping[str, Any]] | None = None,
        prune: bool = False,
        replace: bool = False,
        encoding: str | None = None,
        bring_back: BringBack | None = None,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Store a document, or each one in a folder. `path` may also be a file that is open for reading bytes.

        One file that cannot be read is an error. In a folder it is reported as `failed`, and the rest goes on.
        A colleague's shared document of the same name is a Conflict, unless `replace` is set.
        Chunks that were forgotten or erased stay out, unless `bring_back` asks for them.
        """
        given = files.options_among(locals())
        from reticent.ingest.folders import Sync
        from reticent.ingest.ingesting import Ingestion

        with self._ingesting(self._asker) as access:
            options = IngestOptions.of(given)
            self._check_may_bring_back(options.bring_back)
            if (folder := files.folder_of(path)) is None:
                return Ingestion(self._runtime, self._asker, options, access, progress).file(path)
            sync = Sync(self._runtime, self._asker, options, folder, files.walk(folder))
            return sync.run(access, self._ingesting, progress or (lambda done, total: None))

    def import_file(
        self,
        path: File,
        *,
        name: str | None = None,
        format: ImportFormat | None = None,  # noqa: A002 - as the flag is called
        visibility: Visibility | None = None,
        tags: Sequence[str] | None = None,
        users: Mapping[str, str] | None = None,
        columns: Mapping[str, str] | None = None,
        timezone: str | None = None,
        date_order: DateOrder | None = None,
        encoding: str | None = None,
        bring_back: BringBack | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Store what is new in an export of chats or memories. `name` stands in for the file's own.

        `users` maps speakers, owners or n8n's sessions to users, and `columns` a field to a table's column.
        """
        given = files.options_among(locals())
        from reticent.ingest.importing import import_file

        with self._doing("import.preview" if dry_run else "import", "write"):
            name = checked_id(given.pop("name"), "name") if "name" in given else files.name_of(path)
            options, told = ImportOptions.of(given), progress or (lambda done, total: None)
            self._check_may_bring_back(options.bring_back)
            return import_file(self._runtime, self._asker, path, name, options, told)

    def documents(
        self,
        *,
        tags: Sequence[str] | None = None,
        projects: Reach = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> list[Document]:
        """Return the documents that the room may read, by name."""
        view = own_arguments(locals())
        with self._doing("documents", "read") as access:
            access.is_telling = True
            return documents.listed(self._runtime.database, self._asker, Filters.of(view))

    def read_document(
        self,
        name: str,
        *,
        projects: Reach = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> str:
        """Return a document's text, under Markdown headings. `memories(document=name)` has its chunks."""
        view = {"document": name, "projects": projects, "as_of": as_of, "known_at": known_at}
        with self._doing("read_document", "read") as access:
            database, name = self._runtime.database, checked_id(name, "name")
            found = self._nearest(documents.listed(database, self._asker, Filters.of(view)), name)
            # As of its own moment, so that a new version cannot come between two pages.
            listing = Listing.of({**view, "as_of": as_of or found.valid_from, "limit": limits.RESULTS})
            chunks = (one for one in memories.every(database, self._asker, listing) if is_part_of(one, found))
            return as_text(access.read(list(chunks)))

    def forget_document(self, name: str) -> None:
        """Forget every version of a document, in the scope's own project. It can be restored for 30 days."""
        self._set_document_forgotten("forget", name)

    def restore_document(self, name: str) -> None:
        """Undo `forget_document`."""
        self._set_document_forgotten("restore", name)
        self._runtime.catch_up(self._asker.tenant)

    def _nearest(self, found: list[Document], name: str) -> Document:
        """Of documents with one name, return that whose place is most like the scope."""
        for part in ("chat", "project", "agent", "user"):
            found = [one for one in found if getattr(one, part) == self._asker.named(part)] or found
        if not found:
            raise NotFound(
                f"There is no document {name!r} in this scope. documents lists those that there are."
            )
        if len(found) > 1:
            raise Conflict(
                f"{len(found)} documents are called {name!r}. Use a scope with the project or agent of one."
            )
        return found[0]

    def _set_document_forgotten(self, verb: str, name: str) -> None:
        with self._doing(f"{verb}_document", "write") as access:
            name, database = checked_id(name, "name"), self._runtime.database
            access.memory_ids = [documents.set_forgotten(database, self._asker, name, verb == "forget")]

    def _check_may_bring_back(self, wanted: BringBack | None) -> None:
        if wanted == "all":
            self._asker.credential.require("compliance")

    def _ingesting(self, asker: Asker) -> AbstractContextManager[Access]:
        return self._caller.doing("ingest", "write", asker=asker)

    def _watch(
        self, path: Path, given: dict[str, Any], rules_file: Path | None, read_rules: Callable[[Path], object]
    ) -> Iterator[IngestReport]:
        """Ingest a folder, and again whenever it or its rules have changed, without end."""
        from reticent.ingest.folders import Sync, settled

        options = IngestOptions.of(files.options_among(given))
        stamps: dict[str, tuple[int, ...]] = {}
        if (folder := files.folder_of(path)) is None:
            raise InvalidInput(f"{path} is no folder, and only a folder can be watched.")
        for walk in settled(folder, rules_file):
            # A pipe can be read only once. A file that is gone or broken ends the watch, with its error.
            if rules_file and not rules_file.is_fifo():
                rules = IngestOptions.of({"rules": read_rules(rules_file)}).rules
                if rules != options.rules:
                    stamps, options = {}, options.model_copy(update={"rules": rules})
            same = frozenset(name for name, stamp in walk.stamps.items() if stamps.get(name) == stamp)
            with self._ingesting(self._asker) as access:
                self._check_may_bring_back(options.bring_back)
                sync = Sync(self._runtime, self._asker, options, folder, walk, same)
                report = sync.run(access, self._ingesting)
            # What is forgotten while the watch runs stays forgotten.
            stamps, options = walk.stamps, options.model_copy(update={"bring_back": None})
            yield report
