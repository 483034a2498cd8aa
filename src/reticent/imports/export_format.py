"""The file format of a subject's export, which privacy writes and imports read."""

from typing import Any, Literal

FORMAT = "reticent-export"
# Version 2 added audiences, groups and the readers of chat memories. Files of version 1 are still read.
VERSION = 2

SubjectKind = Literal["user", "agent", "project", "chat"]
# A record's kind (export, profile, memory, revision, access or end), and its fields.
Record = tuple[str, dict[str, Any]]

# Fields without a column of their own go into `details`, as JSON.
CSV_COLUMNS = (
    "record", "id", "version", "kind", "type", "text", "user", "speaker", "role", "agent", "project", "chat", "session",
    "visibility", "valid_from", "valid_until", "recorded_at", "at", "operation", "details",
)  # fmt: skip
