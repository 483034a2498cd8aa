"""Finds card numbers, US social security numbers and IBANs. Each pattern is of bounded length."""

import re
from collections.abc import Iterator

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
_ISSUED = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})|3[47]\d{13}|3[0689]\d{12}|(?:2[2-7]|35|5\d|6\d|8[12])\d{14,17}"
)

_SSN = re.compile(rf"{_START}(?<!\d-)(?!000|666)\d{{3}}({_GAP})(?!00)\d\d\1(?!0000)\d{{4}}(?![A-Za-z\d]|-\d)")
_ANNOUNCED_SSN = re.compile(
    r"(?<![a-z])(?:ssn|itin|ss#|social[ _-]?security)[^\d\n]{0,20}+(\d{3}[ -]?\d\d[ -]?\d{4})(?!\d)",
    re.IGNORECASE,
)

_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_START = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]{2})[0-9]{2}")
_IBAN_REST = {
    country: re.compile(rf"(?:[ \u00a0-]?[A-Za-z0-9]){{{length - 4}}}(?![A-Za-z0-9])")
    for length, countries in _COUNTRIES.items()
    for country in countries.split()
}


def cards(text: str) -> Iterator[Span]:
    for match in _CARD.finditer(text):
        # Three more digits are the end of a long number, or else something that follows it.
        for number in (match[1] + match[2], match[1]) if match[2] else (match[1],):
            if _is_card([int(sign) for sign in number if sign.isdecimal()]):
                yield match.start(), match.start() + len(number)
                break


def social_security_numbers(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _SSN.finditer(text))
    yield from (match.span(1) for match in _ANNOUNCED_SSN.finditer(text))


def ibans(text: str) -> Iterator[Span]:
    for start in _IBAN_START.finditer(text):
        pattern = _IBAN_REST.get(start[1].upper())
        if pattern and (rest := pattern.match(text, start.end())):
            number = "".join(str(int(sign, 36)) for sign in rest[0] + start[0] if sign.isalnum())
            if int(number) % 97 == 1:
                yield start.start(), rest.end()


def _is_card(digits: list[int]) -> bool:
    luhn = sum(digits[-1::-2]) + sum(2 * digit - 9 * (digit > 4) for digit in digits[-2::-2])
    return luhn % 10 == 0 and _ISSUED.fullmatch("".join(map(str, digits))) is not None
