"""Runs a chat reader on a file made in memory."""

import io
import json
from collections import Counter

from reticent.files.source import Source
from reticent.imports.models import ImportRequest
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
