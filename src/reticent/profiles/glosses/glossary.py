"""Loads each language's table, and tells which of them a text is in.

A line of a table is `English = phrase, phrase`. In a phrase, `stem*` and `*ending` match part of a word, and `…`
skips a few words: "bin … gezogen". The English takes the place of what comes before the gap. The longest phrase wins,
and accents may be left out. To add a language, add its table.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

HAN = "\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d_{HAN}]|[\u0300-\u036f])"
WORD = rf"[{HAN}]|{_LETTER}+(?:['\u2019](?={_LETTER}))?"
_WORD = re.compile(WORD)
_IN_PHRASE = re.compile(rf"[{HAN}…]|[^\s'{HAN}]+'?")
_KANA = re.compile("[\u3041-\u30ff]")
_GAP, _MAX_GAP = "…", 7
_MIN_STEM, _MAX_STEM = 3, 16
# The opening of a text tells its language.
_SAMPLE = 240
# Without accents or another script to go by, this share of its words must be in the table.
_MIN_SHARE = 0.2


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH = _words("""
    about and are at be but by can did does for from has have how i i' if is it it' just my not now of or our please
    she thanks that the there they this to we were what when where who with you your
""")
# These are in a table, and are English too.
_SHARED = _words("""
    a adore ai alcohol also am an april article as asthma august auto bank brief car case change chat chef come
    commence con cousin d' da de del den designer diabetes die do document e el em email emoji emojis end eu euro
    euros final fit fun gluten go hat he hotel hypertension imagine in intolerant job la lactose las los m' ma mail
    mama mars me message mon no november o on os papa para pardon parents partner patron pendant phone plus point
    portable pour pro prof re resume s' september sin so son sorry student sur text um use uses van vegan war was
    week will y
""")


class Phrase(NamedTuple):
    words: tuple[str, ...]
    english: str


class Found(NamedTuple):
    english: str
    # The positions of the words that it stands for.
    places: list[int]
    # What a compound has besides the ending that matched: "Nuss" in "Nussallergie".
    head: str


class Glossary:
    def __init__(self, name: str, table: str) -> None:
        self.name = name
        lines = [line.split("=") for line in table.splitlines() if line and not line.startswith("#")]
        phrases = [
            Phrase(tuple(_IN_PHRASE.findall(phrase)), english.strip())
            for english, listed in lines
            for phrase in listed.split(",")
        ]
        phrases += [Phrase(tuple(map(_unaccented, words)), english) for words, english in phrases]
        self._by_first_word: dict[str, list[Phrase]] = {}
        for phrase in dict.fromkeys(phrases):
            self._by_first_word.setdefault(phrase.words[0], []).append(phrase)
        self._endings = [word for word in self._by_first_word if word[0] == "*"]
        self.words = frozenset(word for phrase in phrases for word in phrase.words)

    def look_up(self, words: Sequence[str], start: int) -> Found | None:
        """Return the longest phrase that starts here. The words must be `folded`."""
        found = [
            Found(
                phrase.english, places, words[start][: 1 - len(phrase.words[0])] * (phrase.words[0][0] == "*")
            )
            for phrase in self._starting_with(words[start])
            if (places := _match(phrase.words, words, start))
        ]
        return max(found, key=lambda one: len(one.places), default=None)

    def has_stem_of(self, word: str) -> bool:
        return any(self._starting_with(word))

    def _starting_with(self, word: str) -> Iterator[Phrase]:
        stems = (f"{word[:size]}*" for size in range(min(len(word), _MAX_STEM), _MIN_STEM - 1, -1))
        for key in (word, *stems, *(ending for ending in self._endings if word.endswith(ending[1:]))):
            yield from self._by_first_word.get(key, ())


def _match(phrase: tuple[str, ...], words: Sequence[str], start: int) -> list[int] | None:
    places = [start]
    for step, wanted in enumerate(phrase[1:], 2):
        at = places[-1] + 1
        if wanted == _GAP:
            for later in range(at, min(at + _MAX_GAP + 1, len(words))):
                if _is(phrase[step], words[later]) and (rest := _match(phrase[step:], words, later)):
                    return places + rest
                if not words[later][:1].isalnum():
                    break
            return None
        if at == len(words) or not _is(wanted, words[at]):
            return None
        places.append(at)
    return places


def _is(wanted: str, word: str) -> bool:
    return word.startswith(wanted[:-1]) if wanted[-1] == "*" else word == wanted


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower()).replace("\u2019", "'")


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char))


@cache
def _glossaries() -> list[Glossary]:
    tables = sorted((file for file in files(__package__).iterdir() if file.name.endswith(".txt")), key=str)
    return [Glossary(file.name.removesuffix(".txt"), file.read_text("utf-8")) for file in tables]


def glossary_for(text: str) -> Glossary | None:
    """Return None for English, and for a language that has no table."""
    sample = folded(text[:_SAMPLE])
    # Most texts are plainly English, and this is the quickest way to tell.
    if sample.isascii() and len(_ENGLISH.intersection(sample.split())) > 2:
        return None
    words = set(_WORD.findall(sample))
    if _KANA.search(sample):
        return None
    glossaries, english = _glossaries(), len(words & _ENGLISH)
    best = max(glossaries, key=lambda one: (len(one.words & words - _SHARED), len(one.words & words)))
    known = best.words & words - _ENGLISH
    telling = known - _SHARED
    if not telling and sample.isascii():
        return None
    telling |= {word for word in words - known - _SHARED - _ENGLISH if best.has_stem_of(word)}
    has_enough = len(known | telling) > max(1, len(words) * _MIN_SHARE) or not "".join(telling).isascii()
    return best if len(telling) > english and has_enough else None
