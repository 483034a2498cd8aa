"""Finds users' names, in a time that does not depend on how many there are."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from reticent.redaction.contacts import Span

# In Thai, Japanese and Chinese each character counts as a word, since these scripts use no spaces.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]++|[{_MARKS}])++")
_ASCII_WORD = re.compile("[a-z0-9]+")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|\\[nrt]")
_QUOTED_OR_LABELLED = re.compile(
    r"""['"](?=([^'"]{1,32}+)['"])|\buser(?:_id)?[ =:/-]{1,2}(\w{1,4}+)\b""", re.IGNORECASE
)
# A longer name is matched by its first words and its length, which bounds the work for each word of a text.
_MAX_WORDS = 8
_SHORTEST_NUMBER = 5


class Names:
    """A set of names, stored only as hashes. Threads may add to it while others search."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.first_words: set[int] = set()
        # The number of words in each name, by the hash of its leading words.
        self.lengths: dict[int, int] = {}
        # Names that are hidden only if quoted, labelled as a user, or the whole text.
        self.short: set[int] = set()
        self.add(names)

    def __len__(self) -> int:
        return len(self.lengths) + len(self.short)

    def add(self, names: Iterable[str]) -> None:
        for name in names:
            if name.isascii():
                words = _ASCII_WORD.findall(name.lower())
            else:
                words = [_fold(word) for word in _WORD.findall(name)]
            if _is_too_short(words):
                self.short.add(hash(name))
            else:
                key = hash(tuple(words[:_MAX_WORDS]))
                self.lengths[key] = max(len(words), self.lengths.get(key, 0))
                self.first_words.add(hash(words[0]))
            if not name.isprintable():
                self.add([repr(name)[1:-1]])


def names_in(text: str, known: Sequence[Names]) -> Iterator[Span]:
    if not (known := [names for names in known if names]):
        return
    yield from _match_words(text, known)
    # In a URL or a repr, an escape runs into the word after it.
    if (unescaped := _ESCAPE.sub(lambda escape: " " * len(escape[0]), text)) != text:
        yield from _match_words(unescaped, known)
    for short in (names.short for names in known if names.short):
        if hash(text) in short:
            yield 0, len(text)
        for match in _QUOTED_OR_LABELLED.finditer(text):
            if hash(match[1] or match[2]) in short:
                yield match.span(match.lastindex or 0)


def _match_words(text: str, known: Sequence[Names]) -> Iterator[Span]:
    words = tuple(map(_fold, _WORD.findall(text)))
    spans: list[Span] = []
    hashes = list(map(hash, words))
    distinct = set(hashes)
    for names in known:
        if not (first_words := distinct & names.first_words):
            continue
        for at in (at for at, word in enumerate(hashes) if word in first_words):
            for count in range(min(_MAX_WORDS, len(words) - at), 0, -1):
                if length := names.lengths.get(hash(words[at : at + count])):
                    spans = spans or [match.span() for match in _WORD.finditer(text)]
                    yield spans[at][0], spans[min(at + length, len(words)) - 1][1]
                    break


def _fold(word: str) -> str:
    # Normalising is quadratic in a run of marks, and no name is that long.
    return (
        word.lower() if word.isascii() or len(word) > 512 else unicodedata.normalize("NFKC", word).casefold()
    )


def _is_too_short(words: list[str]) -> bool:
    """Hiding a user called 7 or x everywhere would remove every such number or letter from a text."""
    joined = "".join(words)
    return len(joined) < (_SHORTEST_NUMBER if joined.isdigit() else 2)
