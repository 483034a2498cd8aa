"""Questions with several parts, such as "what's the shed code and when is my dentist?". Each part gets hits."""

import re
from collections.abc import Container
from dataclasses import replace

from reticent.profiles.glosses.gloss import gloss
from reticent.search.ranking import Ranked

# Anything longer is prose. This also bounds the number of searches.
_LONGEST_QUESTION = 400
_ASKING = (
    r"(?:wh(?:at|en|ere|o|ich|y)(?:['\u2019]?s)?|whose|how|(?:do|did|does|am|is|are|have) (?:i|we|my|our))\b"
)
_BREAK = re.compile(rf"(?i)(?:(?:[,;?]|\s(?=and |also ))\s*(?:(?:and|also),? )*)(?={_ASKING})")
_ASKS = re.compile(rf"(?i)\b{_ASKING}")
# A part with one of these leans on an earlier part, and would find nothing alone.
_REFERS_BACK = re.compile(r"(?i)\b(?:he|she|it|they|him|her|his|its|them|their|that|there|those)\b")
_FEWEST_WORDS = 3
_HITS_EACH = 2
_MIN_SCORE = 0.4


def split_question(text: str) -> list[str]:
    """Return the parts that can be searched alone, or none if the question has only one."""
    if len(text) > _LONGEST_QUESTION:
        return []
    glossed, start = gloss(text), 0
    parts: list[str] = []
    for part in _BREAK.split(glossed.text):
        start = glossed.text.index(part, start)
        if (
            _ASKS.search(part)
            and len(part.split()) >= _FEWEST_WORDS
            and not (parts and _REFERS_BACK.search(part))
        ):
            parts.append(text[slice(*glossed.original_span(start, start + len(part)))])
        start += len(part)
    return parts if len(parts) > 1 else []


def merge_parts(
    whole: dict[int, Ranked], parts: list[dict[int, Ranked]], candidates: Container[int]
) -> dict[int, Ranked]:
    """Put each part's best hit first, then each one's second, and then the whole question's hits.

    Keys are entries. Later steps look hits up among the whole question's `candidates`, so only those are taken.
    """
    leaders = sorted(
        (
            (place, -ranked.score, entry, ranked)
            for part in parts
            for place, (entry, ranked) in enumerate(part.items())
            if place < _HITS_EACH and ranked.score >= _MIN_SCORE and entry in candidates
        ),
        key=lambda leader: leader[:3],
    )
    merged: dict[int, Ranked] = {}
    for entry, ranked in [*(leader[2:] for leader in leaders), *whole.items()]:
        merged.setdefault(entry, ranked)
    # Scores must fall with rank, so a hit scores at least as much as those after it.
    floor = 0.0
    for entry, ranked in reversed(merged.items()):
        floor = max(floor, ranked.score)
        merged[entry] = replace(ranked, score=floor)
    return merged
