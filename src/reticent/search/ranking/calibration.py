"""From a place in the ranking to a score that a threshold can be set on.

The ranking only says which candidate is best. The score also asks whether the scope knows the subject at all.
"""

import math

import numpy as np
from numpy.typing import NDArray

from reticent.search.ranking.layout import KINDS, NOTE, Floats, Indices
from reticent.search.ranking.signals import Signals

# The clues of the whole search are read from this many hits, whatever the limit.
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
# In a small scope each memory stands alone. In a larger one, a hit gains from the best hits beside it.
CLUES = tuple(f"{clue}{where}" for where in ("", "_in_small") for clue in _OF_HIT + _OF_SEARCH)
# The least score of a hit from the time asked about, and of one that has every word of the query.
_TIME_ALONE, _ALL_WORDS = 0.75, 0.65


def clues(signals: Signals, best: Indices, sums: Floats) -> Floats:
    """Return a row for each of CLUES. `best` has the hits in order, and `sums` their weighted sums."""
    words, layout = signals.words, signals.layout
    rows = np.zeros((2, len(CLUES) // 2, len(best)), np.float32)
    own = rows[0]
    if signals.cosines is not None:
        own[0] = signals.cosines[best]
    own[1] = signals.coverage[best]
    own[2] = signals.window[best]
    own[3] = np.minimum(sums[0] - sums, 12)
    own[4] = np.minimum(_then(signals, best), 1) * (1 - words.unknown)
    own[5] = layout.kinds[best] == KINDS.index(NOTE)
    best_cosine, _, best_window = own[:3, :LEADERS].max(axis=1).tolist()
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
    own[len(_OF_HIT) :] = np.array(of_search, np.float32)[:, None]
    small = min(max(2.5 - size, 0), 1)
    rows[1] = own * small
    own *= 1 - small
    return rows.reshape(len(CLUES), -1)


def scores(signals: Signals, best: Indices, sums: Floats, weights: Floats) -> NDArray[np.float64]:
    # Summed row by row, since a matrix product rounds differently as the limit grows.
    logits = (weights[:, None] * clues(signals, best, sums)).sum(axis=0, dtype=np.float64)
    chances = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    if signals.words.subjects:
        # An identifier means nothing to the embedder, and is no less found for that.
        chances = np.maximum(chances, _ALL_WORDS * signals.coverage[best] ** 3)
    else:
        # "What happened yesterday?" has no subject that could be missing.
        chances = np.maximum(chances, _TIME_ALONE * np.minimum(_then(signals, best), 1))
    # Scores must fall with rank. Where two leaders disagree with their order, they meet half way.
    leaders = chances[:LEADERS]
    leaders[:] = (np.minimum.accumulate(leaders) + np.maximum.accumulate(leaders[::-1])[::-1]) / 2
    return np.minimum.accumulate(chances)


def _then(signals: Signals, best: Indices) -> Floats:
    return np.maximum(signals["said_then"][best], signals["refers_to_then"][best])
