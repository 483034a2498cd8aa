"""Finds card numbers, US social security numbers and IBANs. Each pattern is of bounded length."""

import re
from collections.abc import Iterator
from functools import cache

from stdnum import iban, luhn, numdb

from reticent.redaction.contacts import Span

# Not the middle of a word, a decimal or a UUID.
_START = r"(?<![A-Za-z\d])(?<!\d\.)(?<![A-Fa-f\d]{4}-)"
_END = r"(?![A-Za-z\d]|-[A-Fa-f\d]{4})"
_GAP = r"[ .\u00a0\u2010-\u2013-]"
# A lookahead, so that a number just before a card does not use up its first digits.
_CARD = re.compile(
    rf"{_START}(?=(\d{{13,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}})"
    rf"({_GAP}\d{{3}})?{_END})"
)
_ISSUER_RANGES = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})|3[47]\d{13}|3[0689]\d{12}|(?:2[2-7]|35|5\d|6\d|8[12])\d{14,17}"
)

# stdnum.us.ssn rejects numbers that start with 9, but those are taxpayer ids (ITINs), which are hidden too.
_SSN = re.compile(rf"{_START}(?<!\d-)(?!000|666)\d{{3}}({_GAP})(?!00)\d\d\1(?!0000)\d{{4}}(?![A-Za-z\d]|-\d)")
_LABELLED_SSN = re.compile(
    r"(?<![a-z])(?:ssn|itin|ss#|social[ _-]?security)[^\d\n]{0,20}+(\d{3}[ -]?\d\d[ -]?\d{4})(?!\d)",
    re.IGNORECASE,
)

_IBAN_START = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]{2})[0-9]{2}")


def cards(text: str) -> Iterator[Span]:
    for match in _CARD.finditer(text):
        # Three more digits may be the end of a 19-digit number, or something else, such as the security code.
        for number in (match[1] + match[2], match[1]) if match[2] else (match[1],):
            digits = "".join(str(int(char)) for char in number if char.isdecimal())
            if _ISSUER_RANGES.fullmatch(digits) and luhn.is_valid(digits):
                yield match.start(), match.start() + len(number)
                break


def social_security_numbers(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _SSN.finditer(text))
    yield from (match.span(1) for match in _LABELLED_SSN.finditer(text))


def ibans(text: str) -> Iterator[Span]:
    for start in _IBAN_START.finditer(text):
        pattern = _account_pattern(start[1].upper())
        account = pattern and pattern.match(text, start.end())
        if account and iban.is_valid(start[0] + account[0], check_country=False):
            yield start.start(), account.end()


@cache
def _account_pattern(country: str) -> re.Pattern[str] | None:
    """Return the pattern of what follows an IBAN's check digits, or None if the country has no IBANs."""
    # The registry gives a format such as 4!a10!n: four letters, then ten digits.
    layout = numdb.get("iban").info(country)[0][1].get("bban", "")
    length = sum(map(int, re.findall(r"\d+", layout)))
    return re.compile(rf"(?:[ \u00a0-]?[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])") if length else None
