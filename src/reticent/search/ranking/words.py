"""Which of the query's terms each candidate has, and how much each term matters."""

import math

import numpy as np
from numpy.typing import NDArray

from reticent.search.candidates import Candidates
from reticent.search.ranking.layout import Floats, Indices, Layout
from reticent.search.ranking.related import related

# BM25 with k1 = 0.65 and b = 0.38.
_SATURATION, _BY_LENGTH = 0.4, 0.25
# A word at the end of a long document must still count. No text is taken as more times the mean than this.
_LONGEST = 5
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
        counts = candidates.totals.term_counts if candidates.totals else None
        if len(terms) > _MOST_TERMS:
            terms, counts = _telling(candidates, terms, counts)
        # A term's BM25 in a candidate, from 0 to 1. `found` also has a part of that of a related word.
        self.own, near = _strengths(candidates, layout, terms)
        self.found: Floats = np.maximum(self.own, near)
        self.exact: Floats = np.sign(self.own)
        self.in_session: Floats = np.add.reduceat(self.found, layout.starts, axis=1)

        speakers = layout.features["speaker"].astype(np.int32)
        self.speaker = speakers[:, 0]
        spoke = self.speaker == terms[:, None]
        if np.count_nonzero(speakers[:, 1]):
            spoke |= (speakers[:, 1] == terms[:, None]) | (speakers[:, 2] == terms[:, None])
        self.is_name = spoke.any(axis=1)
        self.named = spoke.any(axis=0)

        by_session = np.add.reduceat(self.exact, layout.starts, axis=1)
        here = by_session.sum(axis=1).tolist()
        spread = np.sign(by_session).sum(axis=1).tolist()
        names, framing = self.is_name.tolist(), set(candidates.framing_terms)
        self.names_speaker = any(names)
        # The terms that say what the query is about, and those of them that the scope never has.
        self.subjects = absent = 0
        # A query has few terms, so plain Python is quicker here than arrays.
        weights = []
        for row, (term, count) in enumerate(zip(terms.tolist(), counts or here, strict=True)):
            weight = _rarity(count, layout) * _bunching(here[row], spread[row], layout)
            if names[row]:
                weight *= _NAME
            elif term in framing:
                weight *= _FRAMING if count else _ABSENT_FRAMING
            else:
                self.subjects += 1
                absent += not count
            weights.append(weight)
        self.weights: Floats = np.array(weights, np.float32) / (sum(weights) or 1)
        self.unknown = absent / max(self.subjects, 1)


def _rarity(count: float, layout: Layout) -> float:
    size = layout.scope_size
    return math.pow(math.log((size + _UNSEEN) / (min(count, size) + 0.5)), _RARITY_POWER)


def _bunching(count: float, in_sessions: float, layout: Layout) -> float:
    """A topic is in fewer sessions than chance would put it in. Small talk is not."""
    sessions = len(layout.starts)
    by_chance = sessions * (1 - math.pow(1 - 1 / sessions, count))
    return math.sqrt(max((by_chance + 1) / (in_sessions + 1), 1))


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
        owner = place[candidates.features["distinct_terms"].cumsum().searchsorted(at, "right")]
        frequency = candidates.terms["frequency"][at].astype(np.float32)
        damping = _SATURATION + _BY_LENGTH * np.minimum(layout.length[owner] / layout.mean_length, _LONGEST)
        np.maximum.at(strengths, rows[which] * size + owner, worth[which] * frequency / (frequency + damping))
    return strengths.reshape(2, count, size)


def _find(candidates: Candidates, wanted: NDArray[np.int32]) -> tuple[Indices, Indices]:
    """Return where the candidates' terms are among `wanted`, which is sorted, and which each is."""
    # Two bytes of each hash, looked up as they lie, rule out nearly all of them in one pass.
    sieve = np.zeros(1 << 16, np.bool_)
    sieve[wanted.astype(">i4").view(np.uint16)[::2]] = True
    at = sieve.take(np.ascontiguousarray(candidates.terms).view(np.uint16)[::3], mode="wrap").nonzero()[0]
    terms = candidates.terms["term"][at].astype(np.int32)
    which = wanted[:-1].searchsorted(terms)
    real = wanted[which] == terms
    return at[real], which[real]


def _telling(
    candidates: Candidates, terms: NDArray[np.int32], known: list[int] | None
) -> tuple[NDArray[np.int32], list[int]]:
    """Keep the rarest terms that the scope has, and absent ones in proportion."""
    order = terms.argsort()
    terms = terms[order]
    counts = (
        np.bincount(_find(candidates, terms)[1], minlength=len(terms))
        if known is None
        else np.array(known)[order]
    )
    by_count = counts.argsort(kind="stable")
    absent = int(np.count_nonzero(counts == 0))
    first = min(absent - absent * _MOST_TERMS // len(terms), len(terms) - _MOST_TERMS)
    kept = by_count[first : first + _MOST_TERMS]
    return terms[kept], counts[kept].tolist()
