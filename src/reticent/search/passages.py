"""Where in a long text a query is answered."""

import math
import re
from collections import Counter

_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\w")
_STEM = 5


def best_passage(passages: list[str], query: str) -> int:
    """Return the index of the one that shares most with the query. Words that few of them have count more."""
    wanted = _stems(query)
    shared = [_stems(passage) & wanted for passage in passages]
    counts = Counter(stem for stems in shared for stem in stems)
    worth = [
        sum(math.log(1 + len(passages) / counts[stem]) * min(len(stem), 4) for stem in stems)
        for stems in shared
    ]
    return worth.index(max(worth))


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.casefold())}
