"""Imports a file. The whole file is checked before any of it is stored."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

from reticent.core.call import Call
from reticent.embeddings.pipeline import embed_all
from reticent.embeddings.service import Embeddings
from reticent.errors import Conflict, Forbidden, InvalidInput, LimitExceeded, NotFound
from reticent.files import paths
from reticent.files.source import open_source
from reticent.imports.models import ImportFormat, ImportReport, ImportRequest
from reticent.redaction.service import Redaction


@dataclass(frozen=True)
class Importer:
    embeddings: Embeddings
    redaction: Redaction

    def import_file(self, call: Call, request: ImportRequest) -> ImportReport:
        # The readers are slow to import, and most processes never need them.
        from reticent.imports.importing import RecordImport
        from reticent.imports.own_export.restoring import ExportImport
        from reticent.imports.own_export.spool import Spool
        from reticent.imports.readers import formats

        with ExitStack() as stack:
            with _releasing_key_on_refusal(call):
                request.check_rights(call.credential)
                name = request.name or paths.name_of(request.path)
                self.embeddings.model_for(call.database, call.tenant).prepare()
                stack.enter_context(paths.name_errors(name))
                source = stack.enter_context(open_source(request.path, name, request.encoding))
                parts = stack.enter_context(formats.unpack(source))
                file_format = formats.format_of(parts[0], request)
                checked: ExportImport | RecordImport
                if file_format == "reticent":
                    spool = Spool(stack.enter_context(TemporaryFile()))
                    checked = ExportImport.check(call, request, parts[0], spool, self.redaction)
                else:
                    checked = RecordImport.check(
                        call, request, parts, file_format, self.embeddings, self.redaction
                    )
            report = checked.store()
        if checked.left_unembedded and not request.dry_run:
            embed_all(*self.embeddings.model_and_queue(call.database, call.tenant))
        return report

    def recognise(self, request: ImportRequest) -> ImportFormat | None:
        from reticent.imports.readers import formats

        name = paths.name_of(request.path)
        with (
            suppress(InvalidInput),
            open_source(request.path, name, request.encoding) as source,
            formats.unpack(source) as parts,
        ):
            file_format = formats.format_of(parts[0], request)
            return None if file_format in ("csv", "excel", "jsonl") else file_format
        return None


@contextmanager
def _releasing_key_on_refusal(call: Call) -> Iterator[None]:
    """A file that fails its check has stored nothing, so its idempotency key may be used again."""
    try:
        yield
    except (Conflict, Forbidden, LimitExceeded, NotFound):
        if call.idempotency_key is not None:
            call.idempotency_key.release(call.database)
        raise
