"""Scores and changes of text, put so that a person can follow them."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

_SIGNALS = {
    "words": "the words in common",
    "meaning": "its meaning",
    "neighbours": "what stands next to it",
    "session": "the rest of its conversation",
    "speaker": "who said it",
    "time": "its date",
    "answer_type": "the kind of answer that it gives",
    "form": "its length and style",
}
_LACKS = {"words": "few words in common", "meaning": "a distant meaning"}
_SLIGHT = 0.05
# Comparing takes time in proportion to the product of the two lengths.
_MOST_PAIRS = 4_000_000


class Reasons(NamedTuple):
    sentence: str
    parts: list[tuple[str, float]]


def reasons(explanation: dict[str, float] | None) -> Reasons:
    named = (
        ((_SIGNALS | _LACKS if part < 0 else _SIGNALS).get(name, name), part)
        for name, part in (explanation or {}).items()
    )
    parts = sorted((pair for pair in named if abs(pair[1]) >= _SLIGHT), key=lambda pair: -pair[1])
    lifting = " and ".join(name for name, part in parts[:2] if part > 0)
    sentence = f"Lifted by {lifting}." if lifting else "Nothing lifts it above the other memories."
    if parts and parts[-1][1] < 0:
        sentence += f" Held back by {parts[-1][0]}."
    return Reasons(sentence, parts)


def word_diff(old: str, new: str) -> list[tuple[str, str]]:
    """Return runs of text, each "same", "removed" or "added"."""
    before, after = (re.findall(r"\w+(?:[.,']\w+)*|\s+|.", text) for text in (old, new))
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    head, tail = before[:start], before[len(before) - end :]
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    runs = [("same", head)]
    if len(before) * len(after) > _MOST_PAIRS:
        runs += [("removed", before), ("added", after)]
    else:
        for change, a, b, c, d in SequenceMatcher(str.isspace, before, after).get_opcodes():
            is_same = change == "equal"
            runs += [("same", after[c:d])] if is_same else [("removed", before[a:b]), ("added", after[c:d])]
    return [(kind, "".join(words)) for kind, words in [*runs, ("same", tail)] if words]


def _shared(one: list[str], other: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
