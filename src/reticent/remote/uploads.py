"""Documents and imports, which are uploaded."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from reticent.core import limits
from reticent.documents.models import IngestReport, joined, report_of
from reticent.documents.operations import IngestRequest
from reticent.errors import Forbidden, InvalidInput, LimitExceeded, NotFound, ReticentError
from reticent.files import paths
from reticent.files.paths import File, Progress
from reticent.imports.models import ImportReport
from reticent.imports.operations import ImportRequest
from reticent.remote.wire import Unreachable, Wire, decoded, present


def ingest(wire: Wire, scope: dict[str, Any], request: IngestRequest) -> IngestReport:
    if request.rules or request.prune:
        raise InvalidInput(
            "rules and prune are for a folder that the library reads itself, and HTTP takes one file at a "
            "time. Use reticent.Reticent, or leave them out."
        )
    fields = _form_fields(request.given()) | scope
    progress = request.progress or (lambda done, total: None)
    if (folder := paths.folder_of(request.path)) is not None:
        return _folder(wire, folder, fields, progress)
    report = decoded(IngestReport, _upload(wire, "POST /documents", request.path, fields))
    progress(1, 1)
    return report


def import_file(wire: Wire, scope: dict[str, Any], request: ImportRequest) -> ImportReport:
    report = decoded(
        ImportReport, _upload(wire, "POST /imports", request.path, _form_fields(request.given()) | scope)
    )
    if request.progress is not None:
        request.progress(report.found, report.found)
    return report


def _form_fields(given: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in present(given).items()
        if name not in ("path", "progress", "rules", "prune")
    }


def _upload(wire: Wire, route: str, file: File, fields: dict[str, Any]) -> Any:
    # The name goes as a field too, since a form escapes some characters in a file's own.
    own_name = paths.name_of(file)
    fields = present({"name": own_name or None} | fields)
    with ExitStack() as stack:
        with paths.naming(fields.get("name", "")):
            copy = stack.enter_context(_copied(file))
        return wire.send(route, fields, (own_name or ".", copy), is_write=True)


def _folder(wire: Wire, folder: Path, fields: dict[str, Any], progress: Progress) -> IngestReport:
    prefix, walk = paths.prefix_of(folder, fields.get("name")), paths.walk(folder)
    report = report_of(walk, prefix)
    for done, (path, file) in enumerate(sorted(walk.files.items())):
        progress(done, len(walk.files))
        name = prefix + path
        try:
            one = decoded(IngestReport, _upload(wire, "POST /documents", file, fields | {"name": name}))
        except ReticentError as error:
            # These are no fault of the file's.
            if isinstance(error, Unreachable | Forbidden | NotFound) or getattr(error, "retry_after", None):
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
                path = paths.path_of(file)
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
            raise InvalidInput(paths.unreadable(error)) from None
        yield copy
