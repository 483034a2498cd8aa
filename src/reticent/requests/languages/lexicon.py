"""Reads each language's table, and tags a sentence's words with their roles in the shared grammar.

A table lists regular expressions under each role, separated by commas. Case, accents and hyphens are ignored. An entry
that starts with ~ counts only in a clause that asks politely, as an infinitive does after "can you".
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from reticent.requests.english.words import QUOTED

LANGUAGES = ("es", "pt", "fr", "de", "ru", "zh")

# The tags of each role. An unlisted word is "w". Of two entries that match the same words, the earlier role applies.
_ROLES = {
    "profile": "p",  # "what do you know about me"
    "undo": "u",
    "forget": "F",
    "pretend": "FS",  # "pretend that I never said"
    "delete": "D",
    "delete_it": "DP",
    "cancel": "c",
    "keep": "K",  # also "store" and "save"
    "keep_it": "KP",
    "remember": "R",
    "remember_it": "RP",
    "tell": "T",
    "tell_it": "TP",
    "tell_to": "T>",
    "may_know": "U",
    "answer": "G",  # what an assistant does: "reply", "use", "call me"
    "stop": "W",  # "you need no longer"
    "between_us": "H",
    "secret": "h",
    "from_now_on": "L",
    "always": "l",
    "later": "Z",
    "said": "S",  # "what I told you"
    "memory": "Y",  # "from your memory"
    "not": "N",
    "nobody": "NE",
    "anyone": "E",
    "team": "g",
    "everything": "e",
    "this": "P",
    "that": "C",  # the conjunction
    "about": "A",
    "my": "M",
    "me": "m",
    "is": "B",
    "detail": "V",  # "number", "address", and words that qualify them
    "artefact": "X",  # what is edited or handled, and is not memory
    "rule": "Q",
    "but": ",",
    "and": "&",
    "question": "?",
    # These three mark their clause or the next word, and the rest are skipped.
    "polite": "!",
    "to": ">",
    "filler": "",
    "small": "",
}
# Every request has one of these.
_KEY_TAGS = frozenset("puFDcKRTUWHhLl")
_PUNCTUATION = dict(zip(",;\u2014\u2013(\uff0c\uff1b\u3001", "," * 8, strict=True)) | {
    ":": ":",
    "\uff1a": ":",
}
_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_HAN}]|{QUOTED}+|[^\W_{_HAN}]+(?:[.,:@/+_]+[^\W_{_HAN}]+)*")
_FOLDED = {
    code: unicodedata.normalize("NFD", chr(code).lower())[0]
    for code in (*range(0x41, 0x5B), *range(0xC0, 0x180))
} | {ord("-"): " ", ord("\u2019"): "'", 0x401: "\u0435", 0x451: "\u0435"}
_FOLDED |= {code: chr(code).lower() for code in range(0x410, 0x430)}


class Token(NamedTuple):
    tag: str
    start: int
    end: int
    needs_politeness: bool = False


class Lexicon:
    def __init__(self, language: str) -> None:
        table: dict[str, Any] = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))
        self.language = language
        self.replies: dict[str, str] = table["replies"]
        self.is_spaced: bool = table.get("spaced", True)
        self._folding = _FOLDED | str.maketrans(*table.get("variants", ("", "")))
        self._words: dict[str, str] = table["words"]
        self._start, self._end = (r"(?<!\w)", r"(?:(?<=')|(?!\w))") if self.is_spaced else ("", "")
        self.is_latin = self._any("forget").isascii()

    def fold(self, text: str) -> str:
        """Every character keeps its position."""
        return text.translate(self._folding)

    def has_key_word(self, text: str) -> bool:
        return (self.is_latin or not text.isascii()) and bool(self._key_words.search(self.fold(text)))

    def is_yes(self, text: str) -> bool:
        return bool(self._yes.fullmatch(self.fold(text)))

    def is_small_talk(self, text: str) -> bool:
        return bool(self._small_talk.fullmatch(self.fold(text)))

    def is_joke(self, text: str) -> bool:
        return bool(self._joke.search(self.fold(text)))

    def introduces_quotation(self, text: str) -> bool:
        """Whether what follows the text is someone else's: "Ana wrote:", "translate this"."""
        return bool(self._introduction.search(self.fold(text)))

    def tokens(self, text: str) -> Iterator[Token]:
        """Yield the longest entry at each word. Unlisted words of an unspaced script come letter by letter."""
        folded, at = self.fold(text), 0
        while at < len(folded):
            word = _WORD.match(folded, at)
            if word is None:
                if tag := _PUNCTUATION.get(folded[at]):
                    yield Token(tag, at, at + 1)
                at += 1
                continue
            matches = (
                (found.end(), tags, is_polite)
                for entry, tags, is_polite in self._entries
                if (found := entry.match(folded, at)) and found.end() > at
            )
            end, tags, is_polite = max(matches, key=lambda one: one[0], default=(word.end(), "w", False))
            yield from (Token(tag, at, end, is_polite) for tag in tags)
            at = end

    def _listed(self, role: str) -> list[str]:
        entries = self._words.get(role, "").split(", ")
        return [self.fold(entry) for entry in entries if entry]

    def _any(self, *roles: str) -> str:
        entries = "|".join(entry.lstrip("~") for role in roles for entry in self._listed(role))
        return f"{self._start}(?:{entries}){self._end}"

    @cached_property
    def _entries(self) -> list[tuple[re.Pattern[str], str, bool]]:
        return [
            (re.compile(f"(?:{entry.lstrip('~')}){self._end}"), tags, entry.startswith("~"))
            for role, tags in _ROLES.items()
            for entry in self._listed(role)
        ]

    @cached_property
    def _key_words(self) -> re.Pattern[str]:
        return re.compile(self._any(*(role for role, tags in _ROLES.items() if tags[:1] in _KEY_TAGS)))

    @cached_property
    def _yes(self) -> re.Pattern[str]:
        return re.compile(rf"\W*(?:{self._any('yes')}\W*)(?>{self._any('yes', 'polite', 'thanks')}\W*)*")

    @cached_property
    def _small_talk(self) -> re.Pattern[str]:
        return re.compile(rf"\W*(?>{self._any('yes', 'thanks', 'filler')}\W*)*")

    @cached_property
    def _joke(self) -> re.Pattern[str]:
        return re.compile(self._any("joke"))

    @cached_property
    def _introduction(self) -> re.Pattern[str]:
        says, colon = self._any("says"), "[:\uff1a]"
        reported = rf"{says}(?:[^.!?\n\u3002]{{0,60}}{colon}| ?[,\uff0c]\s*\Z)"
        return re.compile(rf"{reported}|^\W*(?:{self._any('polite')}\W*)*{self._any('rework')}", re.MULTILINE)


@cache
def lexicon_of(language: str) -> Lexicon:
    return Lexicon(language)


def lexicons() -> list[Lexicon]:
    return [lexicon_of(language) for language in LANGUAGES]


def lexicons_for(text: str) -> list[Lexicon]:
    """Return those of the languages in which the text may hold a request."""
    return [lexicon for lexicon in lexicons() if lexicon.has_key_word(text)]
