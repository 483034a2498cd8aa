"""Documents and imports, which are uploaded."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from reticent.model import files, limits
from reticent.model.checking import checked_id
from reticent.model.documents import BringBack, Document, IngestOptions, IngestReport, joined, report_of
from reticent.model.errors import Forbidden, InvalidInput, LimitExceeded, NotFound, ReticentError
from reticent.model.fields import Moment, Visibility
from reticent.model.files import File, Progress
from reticent.model.imports import DateOrder, ImportFormat, ImportOptions, ImportReport
from reticent.model.search import Filters
from reticent.remote.calls import Calls, part, present
from reticent.remote.wire import Unreachable, decoded

Reach = Sequence[str] | Literal["*"] | None


class Files(Calls):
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
        """Upload a document, or each one in a folder. `rules` and `prune` are refused."""
        fields = IngestOptions.of(files.options_among(locals())).given()
        if any([fields.pop("rules", None), fields.pop("prune", None)]):
            raise InvalidInput(
                "rules and prune are for a folder that the library reads itself, and HTTP takes one file at a "
                "time. Use reticent.Reticent, or leave them out."
            )
        told = progress or (lambda done, total: None)
        if (folder := files.folder_of(path)) is not None:
            return self._folder(folder, fields, told)
        report = decoded(IngestReport, self._upload("POST /documents", path, fields))
        told(1, 1)
        return report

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
        """Upload an export of chats or memories, and store what is new in it."""
        given = files.options_among(locals())
        named = {"name": checked_id(given.pop("name"), "name")} if "name" in given else {}
        report = decoded(
            ImportReport, self._upload("POST /imports", path, ImportOptions.of(given).given() | named)
        )
        if progress is not None:
            progress(report.found, report.found)
        return report

    def documents(
        self,
        *,
        tags: Sequence[str] | None = None,
        projects: Reach = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> list[Document]:
        return self._call(list[Document], "GET /documents", Filters, locals())

    def read_document(
        self,
        name: str,
        *,
        projects: Reach = None,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> str:
        return decoded(str, part(self._send("GET /documents/{name}", Filters, locals()), "text"))

    def forget_document(self, name: str) -> None:
        self._send("DELETE /documents/{name}", {}, locals())

    def restore_document(self, name: str) -> None:
        self._send("POST /documents/{name}/restore", {}, locals())

    def _upload(self, route: str, file: File, fields: dict[str, Any]) -> Any:
        # The name goes as a field too, since a form escapes some characters in a file's own.
        own_name = files.name_of(file)
        fields = present({"name": own_name or None} | fields)
        with ExitStack() as stack:
            with files.naming(fields.get("name", "")):
                copy = stack.enter_context(_copied(file))
            return self._wire.send(route, fields | self._fields, (own_name or ".", copy))

    def _folder(self, folder: Path, fields: dict[str, Any], progress: Progress) -> IngestReport:
        prefix, walk = files.prefix_of(folder, fields.get("name")), files.walk(folder)
        report = report_of(walk, prefix)
        for done, (path, file) in enumerate(sorted(walk.files.items())):
            progress(done, len(walk.files))
            name = prefix + path
            try:
                one = decoded(IngestReport, self._upload("POST /documents", file, fields | {"name": name}))
            except ReticentError as error:
                # These are no fault of the file's.
                if isinstance(error, Unreachable | Forbidden | NotFound) or getattr(
                    error, "retry_after", None
                ):
                    raise
                report.failed[name] = str(error).removeprefix(f"{name}: ")
            else:
                report = joined(report, one)
        progress(len(walk.files), len(walk.files))
        return report


@contextmanager
def _copied(file: File) -> Iterator[IO[bytes]]:
    """An upload states its length first, which a pipe, a gzip stream or a growing file cannot."""
    with tempfile.TemporaryFile() as copy:
        try:
            with ExitStack() as stack:
                path = files.path_of(file)
                stream: Any = file if path is None else stack.enter_context(path.open("rb"))
                if stream.seekable():
                    stream.seek(0)
                while some := stream.read(2**20):
                    copy.write(some)
                    if copy.tell() > limits.UPLOAD_BYTES:
                        most = limits.UPLOAD_BYTES // 2**20
                        raise LimitExceeded(f"It is past the limit of {most} MB for an upload. Split it.")
            copy.seek(0)
        except OSError as error:
            raise InvalidInput(files.unreadable(error)) from None
        yield copy
