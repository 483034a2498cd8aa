"""Hybrid retrieval: keyword candidates from the database, and their cosines with the query's embedding."""

import hashlib
import logging
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from reticent.core.background import Background
from reticent.core.cache import TtlCache
from reticent.core.call import Call
from reticent.core.stages import stage
from reticent.core.timezones import local_now
from reticent.embeddings import calibration
from reticent.embeddings.language import is_foreign
from reticent.embeddings.scale import STANDARD, Scale
from reticent.embeddings.service import Embeddings
from reticent.errors import Unavailable
from reticent.providers.embedding import EmbeddingModel, PreparedQueries
from reticent.search import ranking
from reticent.search.candidates import Candidates
from reticent.search.database_search import DatabaseSearch, Gathered, Selection
from reticent.search.hits import Degraded, Hit
from reticent.settings import DEFAULT_EMBEDDER

log = logging.getLogger("reticent")

# What is left of a score that rests on the English model's reading of another language.
_GUESS = 0.1
# How many top hits show whether an English query was answered from texts in other languages.
_HITS_CHECKED = 3

Vector = NDArray[np.float32]
# The signals are those that need no cosines. They are computed while the query is being embedded.
KeywordResult = tuple[ranking.Query, Gathered, ranking.Signals | None]


@dataclass(frozen=True)
class Retrieved:
    """The candidates for one query. Their cosines are on the model's own scale, and None if only keywords work."""

    query: ranking.Query
    candidates: Candidates
    keyword_signals: ranking.Signals | None
    model: EmbeddingModel
    scale: Scale
    vector: Vector | None
    # Finds the candidates of another vector. In a large scope, that is a query to the database.
    compare: Callable[[Vector], Candidates] | None = None
    # The query is in a language that the model does not know.
    is_unreadable: bool = False

    @property
    def is_keyword_only(self) -> bool:
        return self.candidates.cosines is None

    @stage("rank")
    def rank(self, limit: int, explain: bool = False) -> dict[int, ranking.Ranked]:
        """Return the best candidates by entry, best first."""
        candidates = self.candidates
        if candidates.cosines is not None and self.scale != STANDARD:
            candidates = replace(candidates, cosines=self.scale.convert(candidates.cosines, STANDARD))
        best = ranking.rank(self.query, candidates, limit, explain, self.keyword_signals)
        if self.is_unreadable:
            best = _keyword_matches_first(
                ranking.rank(self.query, replace(candidates, cosines=None), limit, explain), best
            )[:limit]
        entries = candidates.features["entry"][[ranked.index for ranked in best]].tolist()
        return dict(zip(entries, best, strict=True))


class Retriever:
    def __init__(
        self,
        database_search: DatabaseSearch,
        embeddings: Embeddings,
        cache: TtlCache,
        background: Background,
        timeout: float,
    ) -> None:
        self._database_search = database_search
        self._embeddings = embeddings
        self._cache = cache
        self._background = background
        self._timeout = timeout
        self._started: WeakValueDictionary[object, Future[Vector | None]] = WeakValueDictionary()

    def embed_ahead(self, tenant: str, text: str) -> Future[Vector | None] | None:
        """Only a local model is asked, because access has not been checked yet."""
        model = self._embeddings.known_model(tenant)
        key = _cache_key(tenant, model, text)
        if not (model.is_local and text.strip()) or self._cache.get(key) is not None:
            return None
        model.prepare()
        embed = partial(self._embed, model, model.prepare_queries([text]), key)
        started = self._started[key] = self._background.submit(embed)
        return started

    def retrieve(
        self, selection: Selection, text_or_vector: str | list[float], limit: int, now: datetime
    ) -> Retrieved:
        tenant = selection.scope["tenant"]
        model = self._embeddings.model_for(selection.database, tenant)
        text = text_or_vector if isinstance(text_or_vector, str) else ""
        if isinstance(text_or_vector, str):
            (query, gathered, signals), vector = self._gather_and_embed(selection, text, now, limit, model)
            if (moved_to := self._embeddings.follow(tenant, gathered.info.model_name)) is not model:
                model = moved_to
                (query, gathered, signals), vector = self._gather_and_embed(
                    selection, text, now, limit, model
                )
            model_name, dimensions = model.name, None
        else:
            model_name, dimensions = None, len(text_or_vector)
            vector = np.array(text_or_vector, np.float32)
            query, gathered, signals = self._gather(selection, text, now, limit, dimensions)
            self._embeddings.note_own_vector(selection.database, tenant)
        if vector is None:
            return Retrieved(query, gathered.candidates, signals, model, STANDARD, None)

        if gathered.info.lacks_vectors and self._embeddings.embed_pending(tenant):
            query, gathered, signals = self._gather(selection, text, now, limit, dimensions)
        candidates = self._database_search.compare(selection, gathered, model_name, vector, query.period)
        scale = gathered.info.scale
        if candidates.cosines is None:
            log.warning(
                "Recall used keywords alone: the store's vectors are not those of %r. Set RETICENT_EMBEDDER "
                "to the store's model, or run: reticent reembed",
                model.name,
            )
        elif scale is None and model.name != DEFAULT_EMBEDDER and not np.isnan(candidates.cosines).all():
            scale = self._calibrate_new_model(selection, model)
        compare = partial(self._database_search.compare, selection, gathered, model_name, period=None)
        is_unreadable = model.name == DEFAULT_EMBEDDER and candidates.cosines is not None and is_foreign(text)
        return Retrieved(query, candidates, signals, model, scale or STANDARD, vector, compare, is_unreadable)

    def degradation(self, call: Call, retrieved: Retrieved, hits: list[Hit]) -> Degraded:
        """Return what the embedder could not do. Other languages also count towards the tenant's move."""
        if retrieved.is_keyword_only:
            return "keywords"
        if retrieved.is_unreadable:
            if not call.record.has_foreign_query:
                call.record.has_foreign_query = True
                self._embeddings.note_foreign_query(call.database, call.tenant)
            return "language"
        if not (hits and retrieved.query.has_text and retrieved.model.name == DEFAULT_EMBEDDER):
            return False
        if all(is_foreign(hit.memory.text) for hit in hits[:_HITS_CHECKED]):
            self._embeddings.on_foreign_text(call.tenant)
            return "language"
        return False

    def _gather_and_embed(
        self, selection: Selection, text: str, now: datetime, limit: int, model: EmbeddingModel
    ) -> tuple[KeywordResult, Vector | None]:
        """With a local model, the two run in parallel. There is no vector if the embedder fails."""
        model.prepare()
        gather = partial(self._gather, selection, text, now, limit)
        key = _cache_key(selection.scope["tenant"], model, text)
        if (started := self._started.get(key)) is not None:
            return gather(), started.result()
        vector: Vector | None = self._cache.get(key)
        if vector is not None:
            return gather(), vector
        # The tokenizer releases the GIL. Once the other thread runs, the model would have to wait to get it back.
        prepared = model.prepare_queries([text])
        if model.is_local:
            gathering = self._background.submit(gather)
            vector = self._embed(model, prepared, key)
            return gathering.result(), vector
        # Gathering checks access first, so an external service never sees the query of a refused call.
        return gather(), self._embed(model, prepared, key)

    def _gather(
        self, selection: Selection, text: str, now: datetime, limit: int, dimensions: int | None = None
    ) -> KeywordResult:
        query = ranking.read_query(text, now)
        gathered = self._database_search.gather(selection, text, query.framing, limit, dimensions)
        # The zone comes with the candidates, which saves a round trip.
        zone, date_words = gathered.info.timezone, gathered.info.date_words
        if date_words or (query.days and zone):
            query = ranking.read_query(text, local_now(now, zone) if zone else now, date_words)
        return query, gathered, ranking.prepare(query, gathered.candidates)

    def _embed(self, model: EmbeddingModel, prepared: PreparedQueries, cache_key: object) -> Vector | None:
        try:
            vector: Vector = model.embed_prepared(prepared, self._timeout)[0]
        except Unavailable as error:
            log.warning("Recall used keywords alone. %s", error)
            return None
        self._cache.put(cache_key, vector, vector.nbytes)
        return vector

    def _calibrate_new_model(self, selection: Selection, model: EmbeddingModel) -> Scale | None:
        try:
            scale = calibration.default_scale(model)
        except Unavailable as error:
            log.warning("Scores are not calibrated yet. %s", error)
            return None
        calibration.save_scale(
            selection.database, selection.scope["tenant"], model.name, scale, replace=False
        )
        return scale


def _keyword_matches_first(
    by_keywords: list[ranking.Ranked], hybrid: list[ranking.Ranked]
) -> list[ranking.Ranked]:
    matched = {ranked.index for ranked in by_keywords}
    ceiling = by_keywords[-1].score if by_keywords else 1
    return by_keywords + [
        replace(ranked, score=min(ceiling, _GUESS * ranked.score))
        for ranked in hybrid
        if ranked.index not in matched
    ]


def _cache_key(tenant: str, model: EmbeddingModel, text: str) -> object:
    return "query", tenant, model.name, hashlib.blake2b(text.encode()).digest()
