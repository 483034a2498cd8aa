"""Weighs the signals, and puts the candidates in order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.search.candidates import Candidates
from reticent.search.ranking import calibration, network
from reticent.search.ranking.layout import CHUNK, KINDS, Floats, Indices
from reticent.search.ranking.query import Query
from reticent.search.ranking.signals import PARTS, Signals
from reticent.search.ranking.weights import Weights, load_weights

_EXACT_SCORE = 0.99
# For a question that lists several things: how many hits are spread over them, and what covering all words is worth.
_SPREAD, _NEW_WORDS = 12, 2.0
_PART_NAMES = list(dict.fromkeys(PARTS.values()))
_IN_PART = np.array([[part == name for part in PARTS.values()] for name in _PART_NAMES], np.float32)


@dataclass(frozen=True, slots=True)
class Ranked:
    # An index into Candidates.features.
    index: int
    score: float
    # How far each group of signals lifts the hit above the average candidate.
    parts: dict[str, float] | None
    # How far its weighted sum is below the best. Unlike scores, this does not level off.
    behind: float


def prepare(query: Query, candidates: Candidates) -> Signals | None:
    """Compute the signals that need no cosines. Return None for a large scope, where more candidates will come."""
    return Signals(query, candidates) if len(candidates.features) and candidates.totals is None else None


def rank(
    query: Query, candidates: Candidates, limit: int, explain: bool = False, signals: Signals | None = None
) -> list[Ranked]:
    """Return the best candidates, best first. `signals` is what `prepare` gave for the same candidates."""
    if not len(candidates.features):
        return []
    if signals is None:
        signals = Signals(query, candidates)
    else:
        signals.add_meaning(candidates.cosines)
    return rank_candidates(signals, candidates, load_weights()[signals.mode], limit, explain)


def rank_candidates(
    signals: Signals, candidates: Candidates, weights: Weights, limit: int, explain: bool = False
) -> list[Ranked]:
    best, sums, exact = top_candidates(signals, candidates, weights, max(limit, calibration.LEADERS))
    if not len(best):
        return []
    scores = calibration.scores(signals, best, sums, weights.clues)
    scores[:exact] = np.maximum(scores[:exact], _EXACT_SCORE)
    best = best[:limit]
    parts = _explain(signals, weights.signals, best, sums[:limit]) if explain else [None] * len(best)
    return list(
        map(Ranked, signals.layout.order[best].tolist(), scores.tolist(), parts, (sums[0] - sums).tolist())
    )


def top_candidates(
    signals: Signals, candidates: Candidates, weights: Weights, count: int
) -> tuple[Indices, Floats, int]:
    """Return the best candidates, their adjusted sums, and how many of them are the query's exact text."""
    best, sums, exact = by_weighted_sum(signals, candidates, weights.signals, max(count, network.DEPTH))
    if weights.network is not None and len(head := best[exact : network.DEPTH]) > 1:
        own = sums[exact : network.DEPTH]
        adjusted = own.copy()
        # The network has seen no real documents, and it made their ranking worse.
        if (is_adjusted := signals.layout.kinds[head] != KINDS.index(CHUNK)).any():
            adjustments = weights.network.adjustments(network.inputs_of(signals, head, own))[is_adjusted]
            adjusted[is_adjusted] += adjustments - adjustments.mean()
        order = (-adjusted).argsort(kind="stable")
        if "several" in signals.query.asks:
            order = _spread_over_words(signals, head, adjusted, order)
        head[:], own[:] = head[order], adjusted[order]
    sums[:exact] = sums.max(initial=-np.inf)
    return best[:count], np.minimum.accumulate(sums[:count]), min(exact, count)


def by_weighted_sum(
    signals: Signals, candidates: Candidates, weights: Floats, count: int
) -> tuple[Indices, Floats, int]:
    """The first stage of `top_candidates`. The query's exact text comes first, whatever its sum."""
    layout = signals.layout
    # Not a matrix product, which rounds equal columns differently and so would break ties by chance.
    kind = layout.kinds[0]
    if (layout.kinds == kind).all():
        sums = (signals.rows * weights[kind, :, None]).sum(axis=0)
    else:
        sums = (signals.rows * weights.T.take(layout.kinds, axis=1)).sum(axis=0)
    exact = (layout.features["digest"] == candidates.query_digest) & signals.query.has_text
    keys = np.where(exact, sums + 1000, sums)
    if candidates.cosines is None:
        keys[~(_has_keyword_match(signals) | exact)] = -np.inf
    if candidates.allowed is not None:
        keys[~candidates.allowed[layout.order]] = -np.inf
    cutoff = np.partition(keys, -count)[-count] if count < layout.size else -np.inf
    best = (keys >= max(cutoff, -1e30)).nonzero()[0]
    best = best[np.lexsort((layout.features["entry"][best], keys[best]))[: -count - 1 : -1]]
    return best, sums[best], int(np.count_nonzero(exact[best]))


def _spread_over_words(signals: Signals, best: Indices, sums: Floats, order: Indices) -> Indices:
    """Reorder so that each of the first hits tends to add query words that the earlier ones lack."""
    has_word, weights = signals.words.exact[:, best], signals.words.weights
    uncovered, sums, chosen = weights.copy(), sums.copy(), []
    for _ in range(min(_SPREAD, len(best))):
        chosen.append(next_best := int((sums + _NEW_WORDS * ((uncovered - weights) @ has_word)).argmax()))
        sums[next_best] = -np.inf
        uncovered *= 1 - has_word[:, next_best] / 2
    return np.concatenate((chosen, order[np.isfinite(sums[order])]))


def _has_keyword_match(signals: Signals) -> NDArray[np.bool_]:
    """Return which candidates match a word of the query, or are near one that does. Related words do not count."""
    layout, words = signals.layout, signals.words
    own: NDArray[np.bool_] = words.exact.sum(axis=0) > 0
    matches = own.copy()
    for step, linked in ((1, layout.next > 0), (2, layout.second > 0)):
        matches[step:] |= own[:-step] & linked
        matches[:-step] |= own[step:] & linked
    if not words.subjects:
        matches |= words.named | (signals["said_then"] > 0) | (signals["refers_to_then"] > 0)
    return matches


def _explain(signals: Signals, weights: Floats, best: Indices, sums: Floats) -> list[dict[str, float] | None]:
    parts = _IN_PART @ (signals.rows * weights.T.take(signals.layout.kinds, axis=1))
    lifts = np.vstack((parts[:, best] - parts.mean(axis=1, keepdims=True), sums - parts[:, best].sum(axis=0)))
    columns = (lifts.astype(np.float64).round(3) + 0.0).T.tolist()
    return [dict(zip([*_PART_NAMES, "combination"], column, strict=True)) for column in columns]
