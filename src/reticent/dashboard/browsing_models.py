"""What the dashboard is told, beyond what a scope returns."""

from dataclasses import dataclass
from datetime import datetime

from reticent.core.fields import Role
from reticent.documents.models import Document
from reticent.memories.models import Memory


@dataclass(frozen=True)
class Standing:
    """Who a scope acts as. The last three are about one memory."""

    user: str | None
    role: Role
    may_change: bool
    may_forget: bool
    restricted_tags: list[str]


@dataclass(frozen=True)
class Forgotten:
    """For a document, `memory` is its first chunk."""

    memory: Memory
    at: datetime
    purge_at: datetime | None


@dataclass(frozen=True)
class ListedDocument:
    first_chunk: str
    is_own: bool
    may_forget: bool
    document: Document


@dataclass(frozen=True)
class DocumentPreview:
    """`is_known` says that the scope's user has a document of this name there, and `is_anothers` a colleague."""

    name: str
    chunks: int
    first: list[str]
    is_known: bool
    is_anothers: bool
    warnings: list[str]
