"""Which of the query's terms each candidate has, and how much each term matters."""

import numpy as np
from numpy.typing import NDArray

from reticent.model.candidates import Candidates
from reticent.recall.ranking.layout import Floats, Indices, Layout
from reticent.recall.ranking.related import related

# BM25 with k1 = 0.9 and b = 0.4.
_SATURATION, _BY_LENGTH = 0.54, 0.36
_RARITY_POWER = 1.4
# In a scope of three notes, counts say little of what is rare. These unseen memories even them out.
_UNSEEN = 21
_NAME, _FRAMING, _ABSENT_FRAMING = 0.3, 0.8, 0.1
# Bounds the work for a query that is a whole page.
_MOST_TERMS = 64


class Words:
    """Rows are the query's terms, and columns are candidates."""

    def __init__(self, candidates: Candidates, layout: Layout) -> None:
        terms = np.array(candidates.query_terms, np.int32)
        counts = np.array(candidates.totals.term_counts) if candidates.totals else None
        if len(terms) > _MOST_TERMS:
            terms, counts = _telling(candidates, terms, counts)
        self.strength = _strengths(candidates, layout, terms)
        self.exact = self.strength[0] > 0
        # A term's BM25 in a candidate, from 0 to 1, or a part of that of a related word.
        self.found: Floats = np.maximum(self.strength[0], self.strength[1])
        if counts is None:
            counts = self.exact.sum(axis=1)

        speakers = np.ascontiguousarray(layout.traits["speaker"].T, np.int32)
        spoke = (speakers == terms[:, None, None]).any(axis=1)
        self.is_name = spoke.any(axis=1)
        self.named = spoke.any(axis=0)
        self.has_speaker = speakers[0] != 0

        framing = set(candidates.framing_terms)
        frames = np.array([term in framing for term in terms.tolist()], np.bool_)
        absent = counts == 0
        weights = np.log((layout.scope_size + _UNSEEN) / (np.minimum(counts, layout.scope_size) + 0.5))
        weights **= _RARITY_POWER
        weights[frames] *= _FRAMING
        weights[frames & absent] *= _ABSENT_FRAMING / _FRAMING
        weights[self.is_name] = _NAME * weights.min(initial=np.inf, where=self.is_name)
        self.weights: Floats = (weights / max(weights.sum(), 1e-9)).astype(np.float32)
        # The terms that say what the query is about, and the share of them that the scope never has.
        self.subject = ~(frames | self.is_name)
        self.subjects = int(np.count_nonzero(self.subject))
        self.unknown = np.count_nonzero(self.subject & absent) / max(self.subjects, 1)


def _strengths(candidates: Candidates, layout: Layout, terms: NDArray[np.int32]) -> Floats:
    """Return two tables: for the terms themselves, and for their related words."""
    count, size = len(terms), layout.size
    strengths = np.zeros(2 * count * size, np.float32)
    if count:
        near, near_worth = related(terms)
        rows, columns = near_worth.nonzero()
        wanted = np.concatenate((terms, near[rows, columns]))
        worth = np.concatenate((np.ones(count, np.float32), near_worth[rows, columns]))
        rows = np.concatenate((np.arange(count), rows + count))
        # A word that is near several of the terms counts for the nearest.
        by_term = np.lexsort((-worth, wanted))
        at, which = _find(candidates, wanted[by_term])
        which = by_term[which]
        place = np.empty(size, np.intp)
        place[layout.order] = np.arange(size)
        owner = place[candidates.traits["distinct_terms"].cumsum().searchsorted(at, "right")]
        frequency = candidates.terms["frequency"][at].astype(np.float32)
        damping = _SATURATION + _BY_LENGTH / layout.mean_length * layout.length[owner]
        np.maximum.at(strengths, rows[which] * size + owner, worth[which] * frequency / (frequency + damping))
    return strengths.reshape(2, count, size)


def _find(candidates: Candidates, wanted: NDArray[np.int32]) -> tuple[Indices, Indices]:
    """Return where the candidates' terms are among `wanted`, which is sorted, and which each is."""
    # Two bytes of each hash, looked up as they lie, rule out nearly all of them in one pass.
    sieve = np.zeros(1 << 16, np.bool_)
    sieve[wanted.astype(">i4").view(np.uint16)[::2]] = True
    at = sieve.take(np.ascontiguousarray(candidates.terms).view(np.uint16)[::3]).nonzero()[0]
    terms = candidates.terms["term"][at].astype(np.int32)
    which = wanted[:-1].searchsorted(terms)
    real = wanted[which] == terms
    return at[real], which[real]


def _telling(
    candidates: Candidates, terms: NDArray[np.int32], counts: Indices | None
) -> tuple[NDArray[np.int32], Indices]:
    """Keep the rarest terms that the scope has, and absent ones in proportion."""
    order = terms.argsort()
    terms = terms[order]
    counts = (
        np.bincount(_find(candidates, terms)[1], minlength=len(terms)) if counts is None else counts[order]
    )
    by_count = counts.argsort(kind="stable")
    absent = int(np.count_nonzero(counts == 0))
    first = min(absent - absent * _MOST_TERMS // len(terms), len(terms) - _MOST_TERMS)
    kept = by_count[first : first + _MOST_TERMS]
    return terms[kept], counts[kept]
