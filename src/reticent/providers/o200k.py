"""Counts tokens as OpenAI's o200k_base encoding does, offline.

tiktoken would download its vocabulary at first use, and takes 48 MB more to hold it. o200k_base.tiktoken.gz is that
same file, compressed.
"""

import gzip
import heapq
import re
from binascii import a2b_base64
from collections.abc import Callable
from functools import cache
from importlib import resources

VOCABULARY = resources.files("reticent.providers") / "o200k_base.tiktoken.gz"

_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
# The encoding splits a text into these pieces. No token spans two of them.
_PIECE = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# Such a space always starts a piece, and is found several times faster.
_SPACE_AFTER_WORD = re.compile(r" (?<=\S )")
_LONGEST_CACHED, _MOST_CACHED = 80, 20_000


class O200kBase:
    """The tokenizer of GPT-4o and later OpenAI models. Special tokens are counted as plain text."""

    name = "o200k_base"

    def count(self, text: str, /) -> int:
        first, *words = _SPACE_AFTER_WORD.split(text)
        return _count_text(first) + sum(map(_word_counts.__getitem__, words))


class _Counts(dict[str, int]):
    """A small table of token counts, in which a look-up is much faster than counting."""

    def __init__(self, count: Callable[[str], int]) -> None:
        self._count = count

    def __missing__(self, text: str) -> int:
        count = self._count(text)
        if len(text) <= _LONGEST_CACHED:
            if len(self) >= _MOST_CACHED:
                self.clear()
            self[text] = count
        return count


def _count_text(text: str) -> int:
    return sum(map(_piece_counts.__getitem__, _splitter()(text)))


def _count_piece(piece: str) -> int:
    encoded = piece.encode(errors="replace")
    return 1 if encoded in _ranks() else _merge(encoded)


_piece_counts = _Counts(_count_piece)
_word_counts = _Counts(lambda word: _count_text(f" {word}"))


def clear_caches() -> None:
    """The tables' keys are words from users' texts."""
    _piece_counts.clear()
    _word_counts.clear()


@cache
def _ranks() -> dict[bytes, int]:
    with VOCABULARY.open("rb") as packed, gzip.open(packed) as lines:
        return {a2b_base64(line.partition(b" ")[0]): rank for rank, line in enumerate(lines)}


@cache
def _splitter() -> Callable[[str], list[str]]:
    import regex

    split: Callable[[str], list[str]] = regex.compile(_PIECE).findall
    return split


def _merge(piece: bytes) -> int:
    """Byte-pair encoding: join neighbouring parts, lowest rank first. Return how many parts are left."""
    rank_of, size = _ranks().get, len(piece)
    # Both are indexed by where a part starts. A part that has joined the one before it ends at 0.
    ends, previous = list(range(1, size + 1)), list(range(-1, size))
    pairs: list[tuple[int, int, int, int]] = []

    def offer(start: int, middle: int) -> None:
        if start >= 0 and middle < size and (rank := rank_of(piece[start : ends[middle]])) is not None:
            heapq.heappush(pairs, (rank, start, middle, ends[middle]))

    for start in range(size):
        offer(start, start + 1)
    parts = size
    while pairs:
        _, start, middle, end = heapq.heappop(pairs)
        if ends[start] == middle and ends[middle] == end:
            ends[start], ends[middle], previous[end] = end, 0, start
            parts -= 1
            offer(previous[start], start)
            offer(start, end)
    return parts
