"""Finds the passage of a long text that best matches a query."""

import math
import re
from collections import Counter

_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\w")
_STEM_LENGTH = 5


def best_passage(passages: list[str], query: str) -> int:
    """Return the index of the passage that shares most words with the query. Rare words count for more."""
    query_stems = _stems(query)
    shared = [_stems(passage) & query_stems for passage in passages]
    counts = Counter(stem for stems in shared for stem in stems)
    scores = [
        sum(math.log(1 + len(passages) / counts[stem]) * min(len(stem), 4) for stem in stems)
        for stems in shared
    ]
    return scores.index(max(scores))


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in _WORD.findall(text.casefold())}
