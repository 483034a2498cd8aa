"""Turns a ranking into scores that a threshold can be set on, by logistic regression on a few clues.

The ranking only says which candidate is best. The score also reflects whether the scope covers the subject at all.
"""

import math

import numpy as np
from numpy.typing import NDArray

from reticent.search.ranking.layout import KINDS, NOTE, Floats, Indices
from reticent.search.ranking.signals import Signals

# The clues about the whole search come from this many top hits, whatever the limit.
LEADERS = 20

_OF_HIT = ("cosine", "coverage", "window", "behind", "then", "note")
_OF_SEARCH = (
    "best_cosine",
    "best_window",
    "unknown",
    "unknown_if_named",
    "names_speaker",
    "few_words",
    "size",
    "constant",
)
# Each clue has two weights. In a small scope a hit is scored alone; in a larger one, the other top hits count too.
CLUES = tuple(f"{clue}{where}" for where in ("", "_in_small") for clue in _OF_HIT + _OF_SEARCH)
# The minimum score of a hit from the time asked about, and of one that has every word of the query.
_TIME_ALONE, _ALL_WORDS = 0.75, 0.65
# A long list from a small scope soon reaches memories that rank only by their form. Past this many hits and this share
# of the scope, a hit that matches less than `_SOME_MATCH` keeps only this share of its score.
_FIRST_HITS, _FIRST_SHARE, _SOME_MATCH, _UNMATCHED = 12, 0.15, 0.2, 0.2


def clues(signals: Signals, best: Indices, sums: Floats) -> Floats:
    """Return a row for each of CLUES. `best` has the hits in order, and `sums` their weighted sums."""
    words, layout = signals.words, signals.layout
    rows = np.zeros((2, len(CLUES) // 2, len(best)), np.float32)
    values = rows[0]
    if signals.cosines is not None:
        values[0] = signals.cosines[best]
    values[1] = signals.coverage[best]
    values[2] = signals.window[best]
    values[3] = np.minimum(sums[0] - sums, 12)
    values[4] = np.minimum(_time_match(signals, best), 1) * (1 - words.unknown)
    values[5] = layout.kinds[best] == KINDS.index(NOTE)
    best_cosine, _, best_window = values[:3, :LEADERS].max(axis=1).tolist()
    named = words.names_speaker
    size = math.log10(layout.scope_size)
    of_search = (
        best_cosine,
        best_window,
        words.unknown,
        words.unknown * named,
        named,
        signals.breadth,
        min(size, 4.5) - 2.5,
        1,
    )
    values[len(_OF_HIT) :] = np.array(of_search, np.float32)[:, None]
    small = min(max(2.5 - size, 0), 1)
    rows[1] = values * small
    values *= 1 - small
    return rows.reshape(len(CLUES), -1)


def scores(signals: Signals, best: Indices, sums: Floats, weights: Floats) -> NDArray[np.float64]:
    # Summed row by row, since a matrix product rounds differently as the limit grows.
    logits = (weights[:, None] * clues(signals, best, sums)).sum(axis=0, dtype=np.float64)
    probabilities = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    if signals.words.subjects:
        # A full keyword match scores well even if its cosine is low, as it is for an identifier.
        probabilities = np.maximum(probabilities, _ALL_WORDS * signals.coverage[best] ** 3)
    else:
        # "What happened yesterday?" has no subject that could be missing.
        probabilities = np.maximum(probabilities, _TIME_ALONE * np.minimum(_time_match(signals, best), 1))
    # Scores must fall with rank. Where two top hits have scores in the wrong order, both get the average.
    leaders = probabilities[:LEADERS]
    leaders[:] = (np.minimum.accumulate(leaders) + np.maximum.accumulate(leaders[::-1])[::-1]) / 2
    first = int(max(_FIRST_HITS, _FIRST_SHARE * signals.layout.scope_size))
    if signals.cosines is not None and len(tail := best[first:]):
        match = signals.cosines[tail] + 0.3 * (signals.window[tail] + signals["said_near"][tail])
        probabilities[first:][match < _SOME_MATCH] *= _UNMATCHED
    return np.minimum.accumulate(probabilities)


def _time_match(signals: Signals, best: Indices) -> Floats:
    return np.maximum(signals["said_then"][best], signals["refers_to_then"][best])
