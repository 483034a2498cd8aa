"""Divides a sentence into clauses of tagged words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from reticent.requests.languages.lexicon import Lexicon, Token
from reticent.requests.sentences import Span

# "And" divides clauses only before one of these.
_VERBS = "FDRTKNGuLp"
# German and Russian put a comma before these, within what is one clause here.
_SUBORDINATE = "SC"
_QUESTION_END = re.compile("[?\uff1f]\\W*$")


class Word(NamedTuple):
    tag: str
    start: int
    end: int
    text: str
    # It follows "to", so it may be a person.
    is_recipient: bool


@dataclass
class Clause:
    start: int
    end: int = 0
    words: list[Word] = field(default_factory=list)
    is_polite: bool = False
    is_question: bool = False
    ends_in_colon: bool = False

    @property
    def tags(self) -> str:
        """One letter for each word, which is what the grammar's patterns read."""
        return "".join(word.tag for word in self.words)

    def part(self, start: int, end: int | None = None) -> "Clause":
        return replace(self, words=self.words[start:end])

    def content(self) -> str:
        """Return the words that say what it is about, without those that only hold them together."""
        return " ".join(dict.fromkeys(word.text for word in self.words if word.tag in "wVXGZgh"))


def clauses_of(sentence: Span, lexicon: Lexicon) -> list[Clause]:
    clauses, is_polite = [], False
    for start, end, tokens in _divided(list(lexicon.tokens(sentence.masked)), len(sentence.text)):
        # A "please" that stands alone belongs to the clause beside it.
        is_polite |= any(token.tag in "!W" for token in tokens)
        clause = Clause(start, end, _words(sentence, tokens, is_polite, lexicon.is_spaced), is_polite)
        clause.is_question = any(token.tag == "?" for token in tokens)
        clause.ends_in_colon = sentence.masked[end : end + 1] in (":", "\uff1a")
        if clause.words:
            clauses.append(clause)
            is_polite = False
    if clauses:
        clauses[-1].is_polite |= is_polite
        clauses[-1].is_question |= bool(
            _QUESTION_END.search(sentence.masked, clauses[-1].end - 1)
        ) and not any(mark in sentence.masked[clauses[-1].end :] for mark in ",\uff0c")
    return clauses


def _divided(tokens: list[Token], length: int) -> Iterator[tuple[int, int, list[Token]]]:
    start, current = 0, list[Token]()
    for place, token in enumerate(tokens):
        following = next((one.tag for one in tokens[place + 1 :] if one.tag not in "!>"), "w")
        if token.tag not in ",:&":
            current.append(token)
        elif following in _VERBS if token.tag == "&" else token.tag == ":" or following not in _SUBORDINATE:
            yield start, token.start, current
            start, current = token.end, []
    yield start, length, current


def _words(sentence: Span, tokens: list[Token], is_polite: bool, is_spaced: bool) -> list[Word]:
    words, is_recipient = list[Word](), False
    for token in tokens:
        if token.tag in "!>?":
            is_recipient |= token.tag == ">"
            continue
        tag, start = "w" if token.needs_politeness and not is_polite else token.tag, token.start
        if not is_spaced and words and (words[-1].tag, words[-1].end, tag) == ("w", start, "w"):
            joined = words.pop()
            start, is_recipient = joined.start, joined.is_recipient
        words.append(Word(tag, start, token.end, sentence.text[start : token.end], is_recipient))
        is_recipient = False
    return words
