"""What taking files in needs of the store."""

from dataclasses import replace
from typing import Protocol

from reticent.db.database import Database
from reticent.db.vectors import Queue
from reticent.model.drafts import Draft
from reticent.model.scope import Asker
from reticent.providers.embedding import Embedding


class Means(Protocol):
    embedding: Embedding

    @property
    def database(self) -> Database: ...

    def queue(self, tenant: str) -> Queue: ...

    def redacted(self, tenant: str, drafts: list[Draft], user: str | None = None) -> list[Draft]: ...


def moved(asker: Asker, **parts: str | None) -> Asker:
    """Return the scope with these parts, where they are given. The rule then judges it as any other."""
    given = {name: value for name, value in parts.items() if value is not None}
    return replace(asker, fields=asker.fields.model_copy(update=given))
