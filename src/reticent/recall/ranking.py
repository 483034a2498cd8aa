"""Scores candidates by cosine and BM25 together."""

import numpy as np
from numpy.typing import NDArray

from reticent.db.search import Searching


def scores(found: Searching) -> NDArray[np.float64]:
    traits, terms = found.traits, found.terms
    size = len(traits)
    owner = np.repeat(np.arange(size), traits["distinct_terms"])
    length = traits["length"].astype(float)
    known = found.statistics
    mean_length = max(known.total_length / known.size if known else length.mean(), 1e-9)
    words, possible = np.zeros(size), 1e-9
    for index, term in enumerate(found.query_terms):
        at = np.flatnonzero(terms["term"] == term)
        count = known.term_counts[index] if known else len(at)
        rarity = np.log1p(((known.size if known else size) - count + 0.5) / (count + 0.5))
        frequency = terms["frequency"][at]
        words[owner[at]] += (
            rarity * 2.2 * frequency / (frequency + 0.3 + 0.9 * length[owner[at]] / mean_length)
        )
        possible += rarity
    words = np.minimum(words / possible, 1)
    if found.cosines is None:
        return words
    cosine = np.zeros(size)
    order = np.argsort(traits["entry"])
    place = order[np.searchsorted(traits["entry"], found.cosines["entry"], sorter=order).clip(max=size - 1)]
    shipped = traits["entry"][place] == found.cosines["entry"]
    np.maximum.at(cosine, place[shipped], found.cosines["cosine"][shipped])
    return np.clip(0.5 * words + 0.5 * cosine, 0, 1)
