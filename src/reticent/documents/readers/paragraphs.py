"""Joins a PDF's lines into paragraphs again."""

import re
from collections.abc import Iterator

from reticent.documents.readers.pdf_pages import Line

_ITEM = re.compile(r"[•◦▪‣●■\uf0b7]|(?:[-*\u2013]|\d{1,3}[.)]|\(?[a-z]\)|\(\d{1,3}\)) ")
_ENDED = re.compile(r"[.!?:。\uff01\uff1f][\"'”\u2019)]*$")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")
_HYPHENS = ("-", "\u2010")
_SOFT_HYPHEN = "\xad"
_KEEP_THEIR_HYPHEN = frozenset({"self", "well", "non", "third", "half", "cross", "e"})


def paragraphs(lines: list[Line], leading: float, page_text: str) -> Iterator[str]:
    """`leading` is the document's usual distance between lines, in units of the type's size."""
    lengths = sorted(len(line.text) for line in lines)
    text = ""
    for at, line in enumerate(lines):
        if at and _breaks(lines[at - 1], line, leading, lengths[len(lengths) * 3 // 4]):
            yield text.replace(_SOFT_HYPHEN, "")
            text = ""
        text = join_lines(text, line.text, page_text) if text else line.text
    if text:
        yield text.replace(_SOFT_HYPHEN, "")


def ends_mid_word(text: str) -> bool:
    return text.endswith(_HYPHENS) and text[-2:-1].isalnum()


def join_lines(text: str, more: str, page_text: str) -> str:
    if text.endswith(_SOFT_HYPHEN) or _UNSPACED.fullmatch(text[-1] + more[0]):
        return text + more
    if not ends_mid_word(text):
        return f"{text} {more}"
    start, end = text[:-1].rpartition(" ")[2].lstrip('("“'), re.split(r"[^\w-]", more, maxsplit=1)[0]
    if end in ("and", "or", "und", "oder"):
        return f"{text} {more}"
    compound = (
        not (start[-1:].isalpha() and end[:1].islower())
        or "-" in start + end
        or start.lower() in _KEEP_THEIR_HYPHEN
        or f"{start}-{end}".lower() in page_text.lower()
    )
    return text + more if compound else text[:-1] + more


def _breaks(above: Line, line: Line, leading: float, full_length: int) -> bool:
    drop = line.down - above.down
    if abs(line.size - above.size) > 1.5 or drop > leading * max(line.size, above.size) * 1.2:
        return True
    if ends_mid_word(above.text):
        return False
    if _ITEM.match(line.text):
        return True
    if _ENDED.search(above.text):
        return drop < 0 or len(above.text) < full_length * 0.8
    return len(above.text) < full_length * 0.5 and not line.text[0].islower()
