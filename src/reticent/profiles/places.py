"""Tells a move to a place from a move to a tool, a plan or a schedule.

"We moved to Vite" and "we moved to Tartu" differ only in a name, which neither the classifier nor an embedder knows. So
such a move is a home only with a known place, or a word about dwelling. `python -m benchmarks.profiles.places` writes
the list of places.
"""

import gzip
import re
import unicodedata
from functools import cache
from pathlib import Path

from reticent.profiles.english import home_patterns

NAMES_FILE = Path(__file__).with_name("places.txt.gz")
_MOST_WORDS = 4
# Unicode does not take these for letters with an accent.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae"})


def is_move_to_no_place(clause: str) -> bool:
    if not (move := home_patterns.MOVE_TO.search(clause)):
        return False
    rest = clause[move.end() :]
    if home_patterns.NO_DWELLING.match(rest):
        return True
    if home_patterns.DWELLING.search(clause) or _starts_with_place(rest):
        return False
    return not any(
        _starts_with_place(rest[found.end() :]) for found in home_patterns.BEFORE_PLACE.finditer(rest)
    )


def plain_name(text: str) -> str:
    letters = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return " ".join(
        re.findall(r"\w+", re.sub(r"['\u2019.]", "", letters.casefold().translate(_PLAIN_LETTERS)))
    ).replace("saint ", "st ")


def _starts_with_place(text: str) -> bool:
    name = plain_name(text)
    for words in (name.split(), home_patterns.PLACE_PREFIX.sub("", name).split()):
        for length in range(1, min(len(words), _MOST_WORDS) + 1):
            start = " ".join(words[:length])
            is_place = home_patterns.PLACE_NAME.fullmatch(start) or f"\n{start}\n".encode() in _names()
            if is_place and not home_patterns.NOT_A_PLACE.fullmatch(start):
                return True
    return False


@cache
def _names() -> bytes:
    """One name to a line. Few clauses are looked up, so a set would not repay its memory."""
    return gzip.decompress(NAMES_FILE.read_bytes())
