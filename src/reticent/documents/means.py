"""What taking files in needs of the store."""

from dataclasses import replace
from typing import Protocol

from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.embeddings.queue import Queue
from reticent.memories.drafts import Draft
from reticent.providers.embedding import Embedding


class Means(Protocol):
    embedding: Embedding

    @property
    def database(self) -> Database: ...

    def queue(self, tenant: str) -> Queue: ...

    def redacted(self, tenant: str, drafts: list[Draft], user: str | None = None) -> list[Draft]: ...


def moved(principal: Principal, **parts: str | None) -> Principal:
    """Return the scope with these parts, where they are given. The rule then judges it as any other."""
    given = {name: value for name, value in parts.items() if value is not None}
    return replace(principal, fields=principal.fields.model_copy(update=given))
