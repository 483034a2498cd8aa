"""Which of the query's terms each candidate has, and how much each term matters."""

import math

import numpy as np
from numpy.typing import NDArray

from reticent.search.candidates import Candidates
from reticent.search.ranking.layout import Floats, Indices, Layout
from reticent.search.ranking.related import related_terms

# BM25 with k1 = 0.65 and b = 0.38.
_SATURATION, _BY_LENGTH = 0.4, 0.25
# A text's length is capped at this multiple of the mean, so that a word in a long document still counts.
_MAX_RELATIVE_LENGTH = 5
_IDF_POWER = 1.4
# IDF smoothing: this many imaginary memories are added, because counts in a tiny scope say little about rarity.
_IDF_SMOOTHING = 21
# Factors on the weight of a speaker's name, of a framing word, and of a framing word that the scope lacks.
_NAME, _FRAMING, _ABSENT_FRAMING = 0.3, 0.8, 0.1
# A term that the scope lacks counts as known if a related word matches this strongly: "allergic" for "allergies".
_KNOWN_BY_RELATED = 0.3
# Bounds the work for a query that is a whole page.
_MAX_TERMS = 64


class Words:
    """Rows are the query's terms, and columns are candidates."""

    def __init__(self, candidates: Candidates, layout: Layout) -> None:
        terms = np.array(candidates.query_terms, np.int32)
        counts = candidates.totals.term_counts if candidates.totals else None
        if len(terms) > _MAX_TERMS:
            terms, counts = _most_informative(candidates, terms, counts)
        # A term's BM25 in a candidate, from 0 to 1. `found` also gives partial credit for related words.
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
        local_counts = by_session.sum(axis=1).tolist()
        session_counts = np.sign(by_session).sum(axis=1).tolist()
        names, framing = self.is_name.tolist(), set(candidates.framing_terms)
        self.names_speaker = any(names)
        # How many terms name the query's subject, and how many of those occur nowhere in the scope.
        self.subjects, absent, nearest = 0, 0.0, near.max(axis=1).tolist()
        # A query has few terms, so plain Python is quicker here than arrays.
        weights = []
        for row, (term, count) in enumerate(zip(terms.tolist(), counts or local_counts, strict=True)):
            weight = _idf(count, layout) * _burstiness(local_counts[row], session_counts[row], layout)
            if names[row]:
                weight *= _NAME
            elif term in framing:
                weight *= _FRAMING if count else _ABSENT_FRAMING
            else:
                self.subjects += 1
                absent += 0 if count else max(1 - nearest[row] / _KNOWN_BY_RELATED, 0)
            weights.append(weight)
        self.weights: Floats = np.array(weights, np.float32) / (sum(weights) or 1)
        self.unknown = absent / max(self.subjects, 1)


def _idf(count: float, layout: Layout) -> float:
    size = layout.scope_size
    return math.pow(math.log((size + _IDF_SMOOTHING) / (min(count, size) + 0.5)), _IDF_POWER)


def _burstiness(count: float, in_sessions: float, layout: Layout) -> float:
    """Favour a term that clusters in fewer sessions than chance predicts, as topics do and small talk does not."""
    sessions = len(layout.starts)
    by_chance = sessions * (1 - math.pow(1 - 1 / sessions, count))
    return math.sqrt(max((by_chance + 1) / (in_sessions + 1), 1))


def _strengths(candidates: Candidates, layout: Layout, terms: NDArray[np.int32]) -> Floats:
    """Return two tables: for the terms themselves, and for their related words."""
    count, size = len(terms), layout.size
    strengths = np.zeros(2 * count * size, np.float32)
    if count:
        near, near_credit = related_terms(terms)
        rows, columns = near_credit.nonzero()
        sought = np.concatenate((terms, near[rows, columns]))
        credit = np.concatenate((np.ones(count, np.float32), near_credit[rows, columns]))
        rows = np.concatenate((np.arange(count), rows + count))
        # A word that is related to several of the terms counts for the nearest.
        by_term = np.lexsort((-credit, sought))
        at, which = _find(candidates, sought[by_term])
        which = by_term[which]
        position = np.empty(size, np.intp)
        position[layout.order] = np.arange(size)
        owner = position[candidates.features["distinct_terms"].cumsum().searchsorted(at, "right")]
        frequency = candidates.terms["frequency"][at].astype(np.float32)
        damping = _SATURATION + _BY_LENGTH * np.minimum(
            layout.length[owner] / layout.mean_length, _MAX_RELATIVE_LENGTH
        )
        np.maximum.at(
            strengths, rows[which] * size + owner, credit[which] * frequency / (frequency + damping)
        )
    return strengths.reshape(2, count, size)


def _find(candidates: Candidates, sought: NDArray[np.int32]) -> tuple[Indices, Indices]:
    """Match the candidates' terms against `sought`, which is sorted. Return each match's index in both."""
    # A lookup table on the first two bytes of each hash rules out nearly all terms in one pass.
    sieve = np.zeros(1 << 16, np.bool_)
    sieve[sought.astype(">i4").view(np.uint16)[::2]] = True
    at = sieve.take(np.ascontiguousarray(candidates.terms).view(np.uint16)[::3], mode="wrap").nonzero()[0]
    terms = candidates.terms["term"][at].astype(np.int32)
    which = sought[:-1].searchsorted(terms)
    real = sought[which] == terms
    return at[real], which[real]


def _most_informative(
    candidates: Candidates, terms: NDArray[np.int32], known: list[int] | None
) -> tuple[NDArray[np.int32], list[int]]:
    """Keep the rarest terms that the scope has, and a proportional share of those that it lacks."""
    order = terms.argsort()
    terms = terms[order]
    counts = (
        np.bincount(_find(candidates, terms)[1], minlength=len(terms))
        if known is None
        else np.array(known)[order]
    )
    by_count = counts.argsort(kind="stable")
    absent = int(np.count_nonzero(counts == 0))
    first = min(absent - absent * _MAX_TERMS // len(terms), len(terms) - _MAX_TERMS)
    selected = by_count[first : first + _MAX_TERMS]
    return terms[selected], counts[selected].tolist()
