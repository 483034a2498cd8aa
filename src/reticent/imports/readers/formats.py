"""Detects an export's format from its content, and finds the export inside a zip file."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from zipfile import ZipInfo

from reticent.errors import InvalidInput
from reticent.files import archives
from reticent.files.paths import is_hidden
from reticent.files.source import Source
from reticent.imports.models import ImportFormat, ImportRequest
from reticent.imports.own_export import parsing as own_export
from reticent.imports.readers import chatgpt, mem0, n8n, rows, telegram, whatsapp
from reticent.imports.readers.records import Record

Reader = Callable[[Source, ImportRequest], Iterator[Record]]

READERS: dict[ImportFormat, Reader] = {
    "whatsapp": whatsapp.read,
    "telegram": telegram.read,
    "chatgpt": chatgpt.read,
    "mem0": mem0.read,
    "n8n": n8n.read,
    "csv": rows.read,
    "excel": rows.read,
    "jsonl": rows.read,
}
_RECOGNISERS: dict[ImportFormat, Callable[[Source], bool]] = {
    "reticent": own_export.recognises,
    "chatgpt": chatgpt.recognises,
    "telegram": telegram.recognises,
    "n8n": n8n.recognises,
    "mem0": mem0.recognises,
    "whatsapp": whatsapp.recognises,
}
# The likeliest first. A zip file's other members are media, or files that were sent in the chat.
_MEMBERS = (
    "conversations*.json",
    "result.json",
    "_chat.txt",
    "*whatsapp*.txt",
    "*.txt",
    "*.json",
    "*.jsonl",
    "*.csv",
)


def format_of(source: Source, options: ImportRequest) -> ImportFormat:
    if options.format is not None:
        return options.format
    for name, recognises in _RECOGNISERS.items():
        if recognises(source):
            return name
    if options.columns or rows.recognises(source):
        return rows.format_of(source)
    if not archives.is_zip(source):
        with source.text() as text:
            text.read(1)  # This raises if the cause is that it cannot be decoded.
    raise InvalidInput(
        "It is in no format that can be imported, or it is cut off. Name its format, or for a table the column "
        "that has the text. If it is a document, ingest it."
    )


@contextmanager
def unpack(source: Source) -> Iterator[list[Source]]:
    """Yield the export's files. There is one, unless a large zip file from ChatGPT has several."""
    if not archives.is_zip(source):
        yield [source]
        return
    with archives.open_zip(source) as archive, ExitStack() as stack:
        if "[Content_Types].xml" in archive.namelist():
            yield [source]
            return
        archives.check_members(entries := _find_export(archive.infolist()))
        parts = []
        for entry in entries:
            # Readers go back to the start often, which in a zip file means unpacking it again.
            copy = stack.enter_context(tempfile.TemporaryFile())
            with archive.open(entry) as member:
                shutil.copyfileobj(member, copy)
            name = source.name if entry.filename.lower().endswith("_chat.txt") else entry.filename
            parts.append(replace(source, name=name, file=copy))
        yield parts


def _find_export(entries: list[ZipInfo]) -> list[ZipInfo]:
    paths = {entry: PurePosixPath(entry.filename.lower()) for entry in entries if not entry.is_dir()}
    for pattern in _MEMBERS:
        found = [
            one for one, path in paths.items() if path.match(pattern) and not any(map(is_hidden, path.parts))
        ]
        if len(found) > 1 and pattern != _MEMBERS[0]:
            raise InvalidInput(
                f"It holds {len(found)} files like {pattern}. Unpack it, and import them one by one."
            )
        if found:
            return sorted(found, key=paths.__getitem__)
    raise InvalidInput("It holds no export of a chat. For documents, unpack it and ingest the folder.")
