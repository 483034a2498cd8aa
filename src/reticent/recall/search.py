"""One recall, from the query to its hits."""

import logging
from collections.abc import Callable

import numpy as np

from reticent.db.database import Database
from reticent.db.search import Searching
from reticent.model.errors import Unavailable
from reticent.model.memory import Degraded, Hit, Hits
from reticent.model.scope import Asker
from reticent.model.search import Search
from reticent.providers.embedding import Embedding
from reticent.recall import ranking

log = logging.getLogger("reticent")


def recall(
    database: Database, embedding: Embedding, asker: Asker, search: Search, catch_up: Callable[[], bool]
) -> Hits:
    """`catch_up` embeds texts that wait for their vectors, and says whether it is worth looking again."""
    found = Searching(database, asker, search)
    found.gather(search.query)
    if not search.query.strip():
        return Hits()
    degraded = _compare(found, embedding, search.query, catch_up)
    if not len(found.traits):
        return Hits(degraded=degraded)
    entries = found.traits["entry"]
    scores = ranking.scores(found)
    kept = scores >= (search.min_score or 0)
    if degraded:
        kept &= scores > 0
    if found.allowed is not None:
        kept &= np.isin(entries, found.allowed)
    best = np.flatnonzero(kept)
    best = best[np.lexsort((-entries[best], -scores[best]))[: search.limit]]
    memories = found.fetch(entries[best])
    ranked = zip(entries[best].tolist(), scores[best].tolist(), strict=True)
    return Hits((Hit(memories[entry], score) for entry, score in ranked if entry in memories), degraded)


def _compare(found: Searching, embedding: Embedding, query: str, catch_up: Callable[[], bool]) -> Degraded:
    embedding.prepare()
    try:
        vector = embedding.query(query)
    except Unavailable as error:
        log.warning("Recall used keywords alone. %s", error)
        return "keywords"
    found.compare(embedding.name, vector)
    if found.some_wait_for_vectors and catch_up():
        found.compare(embedding.name, vector)
    if found.cosines is None:
        log.warning(
            "Recall used keywords alone: the store's vectors are not those of %r. Set RETICENT_EMBEDDER to "
            "the store's model, or run: reticent reembed",
            embedding.name,
        )
        return "keywords"
    return False
