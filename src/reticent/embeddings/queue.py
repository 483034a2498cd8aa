"""The queue of texts that wait for vectors, for one tenant and one model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.db.database import Database


class Unembedded(NamedTuple):
    entry: int
    text: str
    speaker: str | None


class Embedded(NamedTuple):
    """A row for each part. The parts of one entry come together, in order."""

    entries: NDArray[np.int64]
    vectors: NDArray[np.float16]
    texts: list[Unembedded]
    revision: str | None


class RecordedModel(NamedTuple):
    """A row of the table `models`."""

    name: str | None
    chosen_by: str | None
    revision: str | None


@dataclass(frozen=True)
class Queue:
    database: Database
    tenant: str
    model: str
    on_stored: Callable[[list[Unembedded]], None] = lambda texts: None

    def count(self) -> int:
        return int(self.database.value("count_unembedded", **self._key))

    def take(self, limit: int) -> list[Unembedded]:
        """Lease texts that are due, for a minute."""
        return [Unembedded(*row) for row in self.database.rows("take_unembedded", limit=limit, **self._key)]

    def release(self, texts: list[Unembedded] | None = None) -> None:
        """Make these texts, or all, due at once."""
        entries = None if texts is None else np.array([text.entry for text in texts], np.int64)
        self.database.rows("release_unembedded", entries=entries, **self._key)

    def store(self, embedded: Embedded) -> int:
        entries, vectors, texts, revision = embedded
        count = self.database.value(
            "store_vectors",
            revision=revision,
            size=vectors.shape[1],
            entries=entries,
            values=vectors,
            **self._key,
        )
        self.on_stored(texts)
        return int(count)

    def begin_reembed(self, size: int) -> None:
        self.database.rows("begin_reembed", size=size, **self._key)

    def finish_reembed(self) -> bool:
        return bool(self.database.value("finish_reembed", **self._key))

    @property
    def _key(self) -> dict[str, str]:
        return {"tenant": self.tenant, "model": self.model}


def recorded_models(database: Database, tenant: str) -> tuple[RecordedModel | None, RecordedModel | None]:
    """Return the tenant's active model, and the one that it is moving to."""
    models = {active: RecordedModel(*row) for active, *row in database.rows("recorded_models", tenant=tenant)}
    return models.get(True), models.get(False)


def active_model(database: Database, tenant: str) -> str | None:
    active, _ = recorded_models(database, tenant)
    return active.name if active else None
