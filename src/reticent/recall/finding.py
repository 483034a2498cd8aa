"""Brings the candidates for a query together: its words from the database, its meaning from the embedder."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reticent.db.database import Database
from reticent.db.search import Period, Searching
from reticent.db.sketches import Sketches
from reticent.db.vectors import Queue
from reticent.model.candidates import Candidates
from reticent.model.errors import Unavailable
from reticent.model.policy import Policies
from reticent.model.scale import STANDARD, Scale
from reticent.providers.embedding import Embedding
from reticent.providers.reranking import Reranking
from reticent.recall import calibration
from reticent.settings import DEFAULT_EMBEDDER, Settings

log = logging.getLogger("reticent")


class Means(Protocol):
    """What recall needs of the store that it runs in."""

    settings: Settings
    policies: Policies
    embedding: Embedding
    reranking: Reranking | None
    sketches: Sketches

    @property
    def database(self) -> Database: ...

    def queue(self, tenant: str) -> Queue: ...

    def catch_up(self, tenant: str) -> bool: ...

    def meanwhile(self, work: Callable[[], None]) -> Future[None]: ...


@dataclass
class Finding:
    means: Means
    tenant: str
    searching: Searching

    def by_text(self, text: str, framing: str, period: Period | None) -> Candidates:
        """Their cosines are None if the embedder is of no use just now."""
        embedding = self.means.embedding
        embedding.prepare()
        if embedding.is_local:
            gathering = self.means.meanwhile(lambda: self.searching.gather(text, framing))
            vector = _embedded(embedding, text)
            gathering.result()
        else:
            # An outside service is not sent the query of a scope that will be refused.
            self.searching.gather(text, framing)
            vector = _embedded(embedding, text)
        if vector is None:
            return self.searching.candidates()
        return self._compared(embedding, embedding.name, vector, period)

    def by_vector(self, vector: list[float]) -> Candidates:
        self.searching.gather("", "")
        return self._compared(self.means.embedding, None, np.array(vector, np.float32), None)

    def _compared(
        self, embedding: Embedding, model: str | None, vector: NDArray[np.float32], period: Period | None
    ) -> Candidates:
        self.searching.compare(model, vector, period)
        if self.searching.some_wait_for_vectors and self.means.catch_up(self.tenant):
            self.searching.compare(model, vector, period)
        candidates = self.searching.candidates()
        if candidates.cosines is None:
            log.warning(
                "Recall used keywords alone: the store's vectors are not those of %r. Set RETICENT_EMBEDDER "
                "to the store's model, or run: reticent reembed",
                embedding.name,
            )
            return candidates
        if (embedding.name == DEFAULT_EMBEDDER and self.searching.scale is None) or np.isnan(
            candidates.cosines
        ).all():
            return candidates
        scale = self.searching.scale or self._first_scale(embedding)
        return replace(candidates, cosines=scale.mapped(candidates.cosines, STANDARD))

    def _first_scale(self, embedding: Embedding) -> Scale:
        try:
            scale = calibration.measured(embedding, calibration.probes())
        except Unavailable as error:
            log.warning("Scores are not calibrated yet. %s", error)
            return STANDARD
        self.means.queue(self.tenant).set_scale(scale, replace=False)
        return scale


def _embedded(embedding: Embedding, text: str) -> NDArray[np.float32] | None:
    try:
        vector: NDArray[np.float32] = embedding.queries([text])[0]
    except Unavailable as error:
        log.warning("Recall used keywords alone. %s", error)
        return None
    return vector
