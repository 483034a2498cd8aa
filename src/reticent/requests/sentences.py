"""Splits a message into the sentences that are its writer's own, with quotations masked."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reticent.profiles.english.sentence_patterns import ABBREVIATION
from reticent.requests.english import quoting, words

_SENTENCE_END = re.compile(r"[.!?\u2026](?=\s|$)|[\n\u3002\uff01\uff1f]")
# Patterns see only so much of each end of a sentence, since their time can grow with the square of its length.
_READ_AT_EACH_END = 400
_EDGES = " \t\r\n,;:.!?-\u2013\u2014\u2026\u00a1\u00bf\u3002\uff01\uff0c\uff1a\uff1b\uff1f"
_ADDRESSEE = re.compile(r"(?i:(?:hey|hi|ok|okay|so|oh),? )?(?:(@\w[\w.-]*)|([^\W\d_]+)[,:\uff0c])")
_MENTION_AT_END = re.compile(r"(?:,|please) (@\w+)\W*$")


class Span(NamedTuple):
    """Part of a message. Patterns read `masked`, which has the same length as `text`."""

    text: str
    masked: str

    def cut(self, start: int, end: int | None = None) -> "Span":
        return Span(self.text[start:end], self.masked[start:end])

    def trimmed(self) -> "Span":
        start = len(self.masked) - len(self.masked.lstrip(_EDGES))
        return self.cut(start, max(len(self.masked.rstrip(_EDGES)), start))

    def group(self, found: re.Match[str], name: str) -> "Span":
        """The named group of a match in `masked`, which is empty if the pattern has none."""
        return self.cut(*found.span(name)).trimmed() if found.groupdict().get(name) else Span("", "")

    def split(self, separator: re.Pattern[str]) -> Iterator["Span"]:
        start = 0
        for found in separator.finditer(self.masked):
            yield self.cut(start, found.start())
            start = found.end()
        yield self.cut(start)


def own_sentences(text: str) -> list[Span]:
    """Leave out code blocks, quoted lines, and forwarded or pasted text."""
    text = quoting.BLOCK.sub("\n", text)
    masked = quoting.QUOTATION.sub(lambda found: words.QUOTED * len(found[0]), text).replace("\u2019", "'")
    if borrowed := quoting.BORROWED_TEXT.search(masked):
        masked = masked[: borrowed.start()]
    if len(speakers := list(quoting.SPEAKER_LINE.finditer(masked))) > 1:
        masked = masked[: speakers[0].start()]
    message, sentences, start = Span(text[: len(masked)], masked), [], 0
    for found in _SENTENCE_END.finditer(masked):
        if not ABBREVIATION.search(masked, max(found.end() - 6, 0), found.end()):
            sentences.append(message.cut(start, found.end()))
            start = found.end()
    sentences.append(message.cut(start))
    return [_normalised(sentence) for sentence in sentences if sentence.trimmed().text]


def addressee_of(sentence: Span) -> str:
    """Return the mention, or the word before a comma, that may be whom the sentence is said to."""
    found = _ADDRESSEE.match(sentence.masked)
    if not (found and found[1]) and (last := _MENTION_AT_END.search(sentence.masked)):
        return last[1]
    return found[1] or found[2] if found else ""


def _normalised(sentence: Span) -> Span:
    words = [sentence.cut(*word.span()) for word in re.finditer(r"\S+", sentence.masked)]
    masked = " ".join(word.masked for word in words)
    if (middle := len(masked) - 2 * _READ_AT_EACH_END) > 0:
        masked = masked[:_READ_AT_EACH_END] + "x" * middle + masked[-_READ_AT_EACH_END:]
    return Span(" ".join(word.text for word in words), masked)
