"""Runs a chat reader on a file made in memory."""

import io
import json
import zipfile
from collections import Counter

from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers import formats
from reticent.imports.readers.records import MessageRecord, Skipped


def source_of(content, name="export", encoding="utf-8"):
    if not isinstance(content, str | bytes):
        content = json.dumps(content, ensure_ascii=False, indent=1)
    return Source(name, io.BytesIO(content if isinstance(content, bytes) else content.encode(encoding)))


def read_with(reader, content, name="export", **options):
    """Return the messages, and the count of what was skipped by reason."""
    records = list(reader.read(source_of(content, name), ImportRequest(**options)))
    skipped = Counter(record.reason for record in records if isinstance(record, Skipped))
    return [record for record in records if isinstance(record, MessageRecord)], dict(skipped)


def zip_of(members):
    """Return a zip file's bytes. A member that is neither text nor bytes is written as JSON."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return file.getvalue()


def json_lines(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


def detect_and_read(content, **options):
    """As an import does it. Return the format, the messages, and the count of what was skipped by reason."""
    request = ImportRequest(**options)
    with formats.unpack(source_of(content)) as parts:
        detected = formats.format_of(parts[0], request)
        records = [record for part in parts for record in formats.READERS[detected](part, request)]
    skipped = Counter(record.reason for record in records if isinstance(record, Skipped))
    return detected, [record for record in records if isinstance(record, MessageRecord)], dict(skipped)
