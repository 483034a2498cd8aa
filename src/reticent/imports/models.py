"""The options and the report of `import_file`, and stored imports."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import Field

from reticent.core.fields import Flag, Id, Label, Timezone, Visibility
from reticent.documents.models import FileRequest

ImportFormat = Literal[
    "whatsapp", "telegram", "slack", "discord", "messenger", "chatgpt", "claude", "claude_code",
    "mem0", "n8n", "csv", "excel", "jsonl", "reticent",
]  # fmt: skip
DateOrder = Literal["dmy", "mdy", "ymd"]


class ImportRequest(FileRequest):
    format: ImportFormat | None = Field(None, description="The file's format. By default it is detected.")
    users: dict[Label, Id] = Field({}, description="The user for each speaker, owner or n8n session.")
    columns: dict[Label, Label] = Field({}, description="The column for each field, such as text or at.")
    timezone: Timezone = Field("UTC", description="The zone of times that have none.")
    date_order: DateOrder | None = Field(
        None, description="The order of day, month and year, where the dates are ambiguous."
    )
    dry_run: Flag = Field(False, description="Report what would be stored, and store nothing.")


@dataclass(frozen=True)
class Import:
    """One imported file. It counts only the `memories` that the scope may forget, and those that are `forgotten`."""

    id: str
    format: ImportFormat
    imported_at: datetime
    memories: int
    forgotten: int
    visibilities: list[Visibility]
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class ImportReport:
    """Of what was `found`, each was `added`, `updated` (edited or `narrowed`), or `unchanged` (already stored).

    `skipped` counts the rest, by reason. `timezone` is the zone in which times without one were read.
    `warnings` describe what had to be guessed, or was not done. `id` is for `narrow_import` and `forget_import`.
    """

    format: ImportFormat
    found: int
    added: int
    updated: int
    unchanged: int
    skipped: dict[str, int]
    speakers: dict[str, int]
    sessions: int
    first_at: datetime | None
    last_at: datetime | None
    timezone: str
    dry_run: bool
    warnings: list[str] = field(default_factory=list)
    narrowed: int = 0
    id: str | None = None
