"""Counting tokens without a tokenizer."""

import re
from typing import Protocol

# A word includes the single space before it.
_PIECE = re.compile(r" ?([A-Za-z]+)|([^A-Za-z ]+| )")
_UNPRONOUNCEABLE = re.compile(r"[^aeiouy]{4}|[aeiouy]{3}|[jqxz]|^[^aeiouy]+$")
_COMMON_WORDS = """
    about after again all also an and any are as at back be because been before being but by can come could day days
    did do does down each even every first for from get give go good had has have he her here him his how if in into
    is it its just know last like long look made make many may me more most much must my need never new next no not
    note now of off on one only or other our out over own people same say see she should so some still such take text
    than that the their them then there these they thing think this those time to today too two under up us use used
    user very want was way we week well were what when where which while who why will with work would year you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())


class Tokenizer(Protocol):
    """Counts tokens as a language model does."""

    def count(self, text: str, /) -> int:
        """Return how many tokens the text has."""


class Estimate:
    """An overestimate in any script: about twice the real count for English.

    No tokenizer needs more than one token per byte. Only letters that look like a word count for less than that.
    """

    name = "estimate"

    def count(self, text: str, /) -> int:
        return sum(
            _count_word(word) if word else len(other.encode(errors="replace"))
            for word, other in _PIECE.findall(text)
        )


def _count_word(word: str) -> int:
    if word in _COMMON:
        return 1
    lowered = word.lower()
    if word[1:] != lowered[1:] or len(word) > 16 or _UNPRONOUNCEABLE.search(lowered):
        return len(word)
    return len(word) // 2 + 1
