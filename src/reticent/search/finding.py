"""Brings the candidates for a query together: its words from the database, its meaning from the embedder."""

import hashlib
import logging
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reticent.core.cache import TtlCache
from reticent.core.stages import stage
from reticent.db.database import Database
from reticent.embeddings import calibration
from reticent.embeddings.queue import Queue
from reticent.embeddings.scale import STANDARD, Scale
from reticent.errors import Unavailable
from reticent.providers.embedding import Embedding, Vectors
from reticent.providers.reranking import Reranking
from reticent.search import ranking
from reticent.search.binary_index import Sketches
from reticent.search.database_search import Searching
from reticent.search.outside import Outside
from reticent.search.policies import Policies
from reticent.search.replica import Replica
from reticent.search.result_cache import ResultCache
from reticent.settings import DEFAULT_EMBEDDER, Settings

log = logging.getLogger("reticent")


class Means(Protocol):
    """What recall needs of the store that it runs in."""

    settings: Settings
    policies: Policies
    embedding: Embedding
    reranking: Reranking | None
    kept: TtlCache
    results: ResultCache | None
    outside: Outside | None
    sketches: Sketches
    replica: Replica | None

    @property
    def database(self) -> Database: ...

    def queue(self, tenant: str) -> Queue: ...

    def catch_up(self, tenant: str) -> bool: ...

    def meanwhile(self, work: Callable[[], None]) -> Future[None]: ...


class Finding:
    """The candidates for one query, with what ranking can already tell of them."""

    def __init__(
        self, means: Means, tenant: str, searching: Searching, asked: str | list[float], now: datetime
    ) -> None:
        self._means = means
        self._tenant = tenant
        self._searching = searching
        self._embedding = means.embedding
        self._text = asked if isinstance(asked, str) else ""
        self._given = None if isinstance(asked, str) else np.array(asked, np.float32)
        self._query = ranking.read_query(self._text, now)
        self.scale = STANDARD
        self._plain_cosines: NDArray[np.float32] | None = None
        self.vector = self._gather_and_embed()
        if self.vector is not None:
            if searching.some_wait_for_vectors and means.catch_up(tenant):
                self._gather()
            self._compare(self.vector)

    @property
    def is_by_keywords(self) -> bool:
        return self._candidates.cosines is None

    @stage("rank")
    def best(self, most: int, explain: bool = False) -> dict[int, ranking.Ranked]:
        """Return entries in their order. Call it once."""
        ranked = ranking.rank(self._query, self._candidates, most, explain, self._signals)
        entries = self._candidates.traits["entry"][[one.index for one in ranked]].tolist()
        return dict(zip(entries, ranked, strict=True))

    def nearest(self, most: int, least: float) -> dict[int, float]:
        """Return entries with the model's own cosines, best first. Those that wait for a vector have none."""
        if self._plain_cosines is None:
            return {}
        # Vectors are stored at half precision, so further digits would be noise.
        cosines, allowed = self._plain_cosines.astype(float).round(4).clip(-1, 1), self._candidates.allowed
        passing = np.flatnonzero((cosines >= least) & (True if allowed is None else allowed))
        entries = self._candidates.traits["entry"].astype(np.int64)
        best = passing[np.lexsort((-entries[passing], -cosines[passing]))][:most]
        return dict(zip(entries[best].tolist(), cosines[best].tolist(), strict=True))

    def _gather_and_embed(self) -> NDArray[np.float32] | None:
        if self._given is not None:
            self._gather()
            return self._given
        self._embedding.prepare()
        key = ("query", self._tenant, self._embedding.name, hashlib.blake2b(self._text.encode()).digest())
        vector: NDArray[np.float32] | None = self._means.kept.get(key)
        if vector is not None:
            self._gather()
            return vector
        # The tokenizer lets go of the GIL. Beside the other thread, the model would wait to get it back.
        embed = self._embedding.readied([self._text], self._means.settings.recall_timeout)
        if not self._embedding.is_local:
            # An outside service is not sent the query of a scope that will be refused.
            self._gather()
            return self._embedded(embed, key)
        gathering = self._means.meanwhile(self._gather)
        vector = self._embedded(embed, key)
        gathering.result()
        return vector

    def _gather(self) -> None:
        dimensions = None if self._given is None else len(self._given)
        self._candidates = self._searching.gather(self._text, self._query.framing, dimensions)
        self._signals = ranking.prepare(self._query, self._candidates)

    def _compare(self, vector: NDArray[np.float32]) -> None:
        name, scale = self._embedding.name, self._searching.scale
        self._candidates = self._searching.compare(
            name if self._given is None else None, vector, self._query.period
        )
        self._plain_cosines = cosines = self._candidates.cosines
        if cosines is None:
            log.warning(
                "Recall used keywords alone: the store's vectors are not those of %r. Set RETICENT_EMBEDDER "
                "to the store's model, or run: reticent reembed",
                name,
            )
        elif (scale is not None or name != DEFAULT_EMBEDDER) and not np.isnan(cosines).all():
            self.scale = scale or self._first_scale()
            self._candidates = replace(self._candidates, cosines=self.scale.mapped(cosines, STANDARD))

    def _first_scale(self) -> Scale:
        try:
            scale = calibration.measured(self._embedding, calibration.probes())
        except Unavailable as error:
            log.warning("Scores are not calibrated yet. %s", error)
            return STANDARD
        self._means.queue(self._tenant).set_scale(scale, replace=False)
        return scale

    def _embedded(self, embed: Callable[[], Vectors], key: Hashable) -> NDArray[np.float32] | None:
        try:
            vector: NDArray[np.float32] = embed()[0]
        except Unavailable as error:
            log.warning("Recall used keywords alone. %s", error)
            return None
        self._means.kept.put(key, vector, vector.nbytes, time.monotonic())
        return vector
