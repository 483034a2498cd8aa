"""What is asked of `import_file`, and what it reports."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from reticent.core.fields import Flag, Id, Label, Tags, Visibility
from reticent.core.validation import Input, checked_id
from reticent.documents.models import BringBack, Encoding
from reticent.errors import NotFound

ImportFormat = Literal["whatsapp", "telegram", "chatgpt", "mem0", "n8n", "csv", "excel", "jsonl", "reticent"]
DateOrder = Literal["dmy", "mdy", "ymd"]


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("must be a time zone's name, such as Europe/Lisbon or UTC") from None


class ImportOptions(Input):
    format: ImportFormat | None = None
    visibility: Visibility | None = None
    tags: Tags | None = None
    users: dict[Label, Id] = Field({}, description="The user for each speaker, owner or n8n session.")
    columns: dict[Label, Label] = Field({}, description="The column for each field, such as text or at.")
    timezone: Annotated[Label, AfterValidator(_zone)] = "UTC"
    date_order: DateOrder | None = None
    encoding: Encoding | None = None
    bring_back: BringBack | None = None
    dry_run: Flag = False


class Narrowing(Input):
    visibility: Visibility | None = None
    tags: Tags | None = None

    @model_validator(mode="after")
    def _narrows_something(self) -> Self:
        if not (self.visibility or self.tags):
            raise ValueError("needs a visibility or tags")
        return self


def checked_import_id(id: object) -> str:
    id = checked_id(id, "id")
    try:
        return str(UUID(id))
    except ValueError:
        raise NotFound(
            f"There is no import {id!r}. An import's id is a UUID, which `imports` lists."
        ) from None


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
    """Of what was `found`, each was `added`, `updated` (edited or `narrowed`), or `unchanged` since it was there.

    `skipped` counts the rest, by reason. `timezone` is the zone in which times without one were read.
    `warnings` tell what had to be guessed, or was not done. `id` is for `narrow_import` and `forget_import`.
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
