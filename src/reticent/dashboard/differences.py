"""Word-level diffs of two texts."""

import re
from difflib import SequenceMatcher

# Comparing takes time in proportion to the product of the two lengths.
_MAX_WORD_PAIRS = 1_000_000

MarkedRuns = list[tuple[str, bool]]


def word_diff(old: str, new: str) -> list[tuple[str, str]]:
    """Return runs of text, each "same", "removed" or "added"."""
    before, after = (re.findall(r"\w+(?:[.,:']\w+)*|\s+|.", text) for text in (old, new))
    start = _common_prefix_length(before, after)
    end = _common_prefix_length(before[start:][::-1], after[start:][::-1])
    head, tail = before[:start], before[len(before) - end :]
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    runs = [("same", head)]
    if len(before) * len(after) > _MAX_WORD_PAIRS:
        runs += [("removed", before), ("added", after)]
    else:
        for change, a, b, c, d in SequenceMatcher(str.isspace, before, after).get_opcodes():
            is_same = change == "equal"
            runs += [("same", after[c:d])] if is_same else [("removed", before[a:b]), ("added", after[c:d])]
    return [(kind, "".join(words)) for kind, words in [*runs, ("same", tail)] if words]


def side_by_side(old: str, new: str) -> tuple[MarkedRuns, MarkedRuns]:
    """Split both texts into runs, and mark each run that the other text lacks."""
    runs = word_diff(old, new)
    return (
        [(words, kind == "removed") for kind, words in runs if kind != "added"],
        [(words, kind == "added") for kind, words in runs if kind != "removed"],
    )


def _common_prefix_length(first: list[str], second: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
