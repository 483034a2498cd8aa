"""Whether two notes say the same, or seem to disagree. The word lists are English."""

import re
import unicodedata
from collections.abc import Callable

# Signs, decimal points and symbols carry meaning: -5 is not 5, C++ is not C, and != is not =.
_TOKEN = re.compile(r"(?<!\w)[-\u2212.]?\d+(?:[-.,:/]\d+)*(?!\w)|!=|(?<!\w)!\w+|[^\s\w]|\w+")
_MEANINGFUL_MARKS = frozenset("#%&@/*?")
_FILLER = frozenset(
    ("actually", "basically", "erm", "hmm", "honestly", "please", "really", "the", "uh", "um")
)
_NEGATIONS = frozenset(("not", "no", "never", "cannot", "without", "stopped", "nobody", "none"))
_OPPOSITES = """
    open/closed opens/closes on/off likes/dislikes like/dislike loves/hates love/hate likes/hates true/false
    enabled/disabled allowed/forbidden always/rarely before/after paid/unpaid approved/rejected up/down
    public/private required/optional increase/decrease available/unavailable early/late
"""
_OPPOSED = {frozenset(pair.split("/")) for pair in _OPPOSITES.split()}


def normalise(text: str) -> tuple[str, ...]:
    """Return the text's words without case, spacing, punctuation and filler words."""
    return tuple(word for token in _tokens(text) if (word := token.casefold()) not in _FILLER) or (text,)


def words_of(text: str) -> dict[str, str]:
    """Return each word but the fillers, by its form without case."""
    return {token.casefold(): token for token in _tokens(text) if token.casefold() not in _FILLER}


def seem_to_disagree(one: str, other: str, read: Callable[[str], dict[str, str]] = words_of) -> bool:
    """Return whether, of two similar texts, one negates the other, or they differ in a number, a name or an antonym.

    A caller with many pairs gives a cached `words_of` as `read`.
    """
    first, second = read(one), read(other)
    if len(first.keys() & second.keys()) < 0.5 * min(len(first), len(second)):
        return False
    if len(first.keys() & _NEGATIONS) % 2 != len(second.keys() & _NEGATIONS) % 2:
        return True
    only_first, only_second = first.keys() - second.keys(), second.keys() - first.keys()
    if any(frozenset((a, b)) in _OPPOSED for a in only_first for b in only_second if len(only_first) < 10):
        return True
    differing = [first[word] for word in only_first], [second[word] for word in only_second]
    return all(
        0 < len(side) <= 2 and any(word[0].isupper() or word[-1].isdigit() for word in side)
        for side in differing
    )


def _tokens(text: str) -> list[str]:
    plain = re.sub(r"(?i)n['\u2019]t\b", " not", unicodedata.normalize("NFC", text))
    return [
        token
        for token in _TOKEN.findall(plain)
        if len(token) > 1 or token in _MEANINGFUL_MARKS or not unicodedata.category(token).startswith("P")
    ]
