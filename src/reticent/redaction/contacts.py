"""Finds e-mail addresses and phone numbers.

Matching takes linear time: each pattern has a bounded length, or can start only at the beginning of a word.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# \w would match a whole sentence of a script that has no spaces.
_LETTER = "A-Za-z\u00c0-\u024f\u0370-\u052f"
_LOCAL = rf"[{_LETTER}0-9_.+-]"
_EMAIL = re.compile(
    rf"(?<!{_LOCAL}){_LOCAL}++(?:'{_LOCAL}++)?(?:@|%40|\uff20| ?[\[(]at[\])] ?)(?![234]x\.)"
    rf"(?:[{_LETTER}0-9-]{{1,63}}+(?:\.| ?[\[(]dot[\])] ?)){{1,8}}[{_LETTER}]{{2,63}}"
)

# The phonenumbers library fails the labelled lines in benchmarks/redaction/tuning.txt. With one region it misses 5 of
# 14 numbers. With ten regions, and a pass over the text for each, it also hides dates, order numbers and ZIP codes.
_GAP = r"[ .\-\u00a0\u2010-\u2013]"
_START = r"(?<![A-Za-z\d_+])(?<!\d[.,:/-])(?<![A-Fa-f\d]{4}-)"
_END = r"(?![A-Za-wyz\d_]|[.:-]\d)"
_DIGITS = rf"\(?\d(?:(?:\)?{_GAP}?\(?| ?/ ?)\d){{6,14}}"
_INTERNATIONAL = re.compile(rf"(?<![A-Za-z\d+])\(?(?:\+|%2B)(?!0|\d{{1,3}}\.\d++(?!\.\d)){_DIGITS}(?!\d)")
_NATIONAL = re.compile(
    rf"""{_START}(?:
        (?:1{_GAP}?)?(?:\([2-9]\d\d\){_GAP}?|[2-9]\d\d{_GAP})[2-9]\d\d{_GAP}\d{{4}}  # North America
        | \(\d{{2,5}}\){_GAP}?\d{{3,5}}{_GAP}?\d{{4}}  # an area code in brackets
        | 1[3-9]\d[ -]\d{{4}}[ -]\d{{4}}  # China
        | 07\d{{9}}  # a British mobile
        | (?!\d\d[./-]\d\d[./-]\d{{4}}|\d\d[/-]\d\d[/-]\d\d\b|\d{{5}}-\d{{4}}\b|\d{{3}}-\d\d-\d{{4}}\b)
          (?:00)?0?(?<=0)[1-9]\d{{0,3}}(?:{_GAP}|/)\d(?:{_GAP}?\d){{5,9}}  # a trunk prefix, and no date or ZIP code
    ){_END}""",
    re.VERBOSE,
)
_LABELLED = re.compile(
    r"(?<![a-z])(?:(?:tele|cell)?phone|tel|tel[eé]fono?|téléphone|mobile|cell|fax|whatsapp|sms|call|text|dial|ring)"
    r"(?:[ _-]?(?:number|no|me|us|him|her|them|at|on|is)){0,3}[ .:=#\"']{1,5}"
    rf"(?!\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{4}})({_DIGITS}){_END}",
    re.IGNORECASE,
)


def emails(text: str) -> Iterator[Span]:
    if any(marker in text for marker in ("@", "%40", "\uff20", "at]", "at)")):
        yield from (match.span() for match in _EMAIL.finditer(text))


def phones(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _INTERNATIONAL.finditer(text))
    yield from (match.span() for match in _NATIONAL.finditer(text) if sum(map(str.isdigit, match[0])) >= 9)
    yield from (match.span(1) for match in _LABELLED.finditer(text))
