"""Uploads documents and imports to a server."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from reticent.core import limits
from reticent.core.validation import without_nulls
from reticent.documents.models import LOCAL_FIELDS, FileRequest, IngestReport, IngestRequest
from reticent.errors import Forbidden, InvalidInput, LimitExceeded, NotFound, ReticentError
from reticent.files import paths
from reticent.files.paths import File, Progress
from reticent.imports.models import ImportReport, ImportRequest
from reticent.remote.http_client import HttpClient, Unreachable, decode


def ingest(http: HttpClient, scope: dict[str, Any], request: IngestRequest) -> IngestReport:
    if request.rules or request.prune:
        raise InvalidInput(
            "rules and prune are for a folder that the library reads itself, and HTTP takes one file at a "
            "time. Use reticent.Reticent, or leave them out."
        )
    fields = _form_fields(request) | scope
    if (folder := paths.folder_of(request.path)) is not None:
        return _ingest_folder(http, folder, fields, request.progress)
    report = decode(IngestReport, _upload(http, "POST /documents", request.path, fields))
    request.progress(1, 1)
    return report


def import_file(http: HttpClient, scope: dict[str, Any], request: ImportRequest) -> ImportReport:
    report = decode(ImportReport, _upload(http, "POST /imports", request.path, _form_fields(request) | scope))
    request.progress(report.found, report.found)
    return report


def _form_fields(request: FileRequest) -> dict[str, Any]:
    return {name: value for name, value in request.set_fields().items() if name not in LOCAL_FIELDS}


def _upload(http: HttpClient, route: str, file: File, fields: dict[str, Any]) -> Any:
    # The name goes as a field too, since a form escapes some characters in a file's own.
    own_name = paths.name_of(file)
    fields = without_nulls({"name": own_name or None} | fields)
    with ExitStack() as stack:
        with paths.name_errors(fields.get("name", "")):
            copy = stack.enter_context(_temporary_copy(file))
        return http.send(route, fields, (own_name or ".", copy), is_write=True)


def _ingest_folder(
    http: HttpClient, folder: Path, fields: dict[str, Any], progress: Progress
) -> IngestReport:
    prefix, walk = paths.prefix_of(folder, fields.get("name")), paths.walk(folder)
    reports = [IngestReport.of_walk(walk, prefix)]
    for done, (path, file) in enumerate(sorted(walk.files.items())):
        progress(done, len(walk.files))
        name = prefix + path
        try:
            reports.append(
                decode(IngestReport, _upload(http, "POST /documents", file, fields | {"name": name}))
            )
        except ReticentError as error:
            # These errors are not about the file, and would repeat for every other.
            if isinstance(error, Unreachable | Forbidden | NotFound) or getattr(error, "retry_after", None):
                raise
            reports.append(IngestReport(failed={name: str(error).removeprefix(f"{name}: ")}))
    progress(len(walk.files), len(walk.files))
    return IngestReport.merge(reports)


@contextmanager
def _temporary_copy(file: File) -> Iterator[IO[bytes]]:
    """An upload states its length first, and that of a pipe, a gzip stream or a growing file is not known."""
    with tempfile.TemporaryFile() as copy:
        try:
            with ExitStack() as stack:
                path = paths.path_of(file)
                stream: Any = file if path is None else stack.enter_context(path.open("rb"))
                if stream.seekable():
                    stream.seek(0)
                while block := stream.read(2**20):
                    copy.write(block)
                    if copy.tell() > limits.UPLOAD_BYTES:
                        most = limits.UPLOAD_BYTES // 2**20
                        raise LimitExceeded(f"It is past the limit of {most} MB for an upload. Split it.")
            copy.seek(0)
        except OSError as error:
            raise InvalidInput(paths.describe_os_error(error)) from None
        yield copy
