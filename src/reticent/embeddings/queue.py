"""The queue of texts that wait for vectors, for one tenant and one model."""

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


@dataclass(frozen=True)
class Queue:
    database: Database
    tenant: str
    model: str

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
        entries, vectors = embedded
        size = vectors.shape[1]
        return int(
            self.database.value("store_vectors", size=size, entries=entries, values=vectors, **self._key)
        )

    def begin_reembed(self, size: int) -> None:
        self.database.rows("begin_reembed", size=size, **self._key)

    def finish_reembed(self) -> bool:
        return bool(self.database.value("finish_reembed", **self._key))

    @property
    def _key(self) -> dict[str, str]:
        return {"tenant": self.tenant, "model": self.model}


def active_model(database: Database, tenant: str) -> str | None:
    return next((name for (name,) in database.rows("active_model", tenant=tenant)), None)


def tenants_waiting(database: Database, model: str) -> list[str]:
    return [tenant for (tenant,) in database.rows("tenants_waiting", model=model)]
