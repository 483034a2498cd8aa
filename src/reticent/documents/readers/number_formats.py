"""Writes a spreadsheet's value as its number format displays it."""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from reticent.files.workbooks import Value

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|[eE][-+]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {"<=": "le", ">=": "ge", "<>": "ne", "<": "lt", ">": "gt", "=": "eq"}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def displayed(value: Value, number_format: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    sections = _sections(number_format[:255])
    if isinstance(value, date | time | timedelta):
        return _moment(value, "".join(token for token in sections[0] if len(token) == 1).lower())
    if not abs(value) < 1e308:
        return str(value)
    # Excel keeps 15 digits; those past them are the noise of binary fractions.
    general = f"{abs(value):.15g}" if isinstance(value, float) else str(abs(value))
    tokens, is_signed = _choose(sections, value)
    sign = "-" if value < 0 and is_signed else ""
    return sign + " ".join(_number(Decimal(general), general, tokens).split())


@lru_cache(maxsize=512)
def _sections(number_format: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _choose(sections: list[list[str]], value: float) -> tuple[list[str], bool]:
    """Return the section for this value, and whether it needs a minus sign."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(conditions):
        for tokens, found in zip(sections, conditions, strict=True):
            if not found or getattr(operator, _COMPARE[found[1]])(value, float(found[2])):
                return tokens, not {"-", "\\-", "(", "\\("} & set(tokens)
    elif value < 0 and len(sections) > 1:
        # Plain text has no colour, so a section that is only red needs the sign as well.
        marks = re.search(r"[-\u2212(▲△▼]|CR|DR", "".join(map(_literal, sections[1])))
        return sections[1], not marks and any(token in _DIGITS for token in sections[1])
    elif value == 0 and len(sections) > 2:
        return sections[2], False
    return sections[0], True


def _literal(token: str) -> str:
    if len(token) == 1 or token[0] not in '"[\\_*':
        return token
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1]}.get(token[0], "")


def _number(number: Decimal, general: str, tokens: list[str]) -> str:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(general if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    start = places[0] - (tokens[places[0] - 1 : places[0]] == ["."])
    end = places[-1] + 1
    while end < len(tokens) and (tokens[end] == "," or tokens[end].isdigit() or tokens[end] == "/"):
        end += 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:start], tokens[end:]))
    pattern = "".join(map(_literal, tokens[start:end]))
    number = number.scaleb(2 * tokens.count("%") - 3 * (len(pattern) - len(pattern.rstrip(","))))
    return before + _digits(number, pattern.rstrip(",")) + after


def _digits(number: Decimal, pattern: str) -> str:
    if found := re.fullmatch(r"([#0?,]+ +)?[#0?]+/([#?]+|[1-9]\d*)", pattern):
        whole = int(number) if found[1] else 0
        part = Fraction(number) - whole
        below = (
            int(found[2])
            if found[2].isdigit()
            else part.limit_denominator(10 ** len(found[2]) - 1).denominator
        )
        above = round(part * below)
        if found[1] and above in (0, below):
            return str(whole + bool(above))
        return f"{whole or ''} {above}/{below}"
    whole_pattern, _, decimals = re.split("[eE][-+]", pattern)[0].partition(".")
    count = sum(map(decimals.count, _DIGITS))
    if re.search("[eE][-+]", pattern):
        return f"{float(number):.{count}E}"
    whole_digits, _, rest = f"{number.quantize(Decimal(1).scaleb(-count), context=_ROUNDING):f}".partition(
        "."
    )
    rest = rest.rstrip("0").ljust(decimals.count("0"), "0")
    if "," in whole_pattern:
        text = f"{int(whole_digits):,}"
    else:
        # Filled from the right, around any literal characters, as in a phone number.
        left, text = whole_digits.lstrip("0"), ""
        for mark in reversed(whole_pattern):
            is_digit = mark in _DIGITS
            text = (left[-1:] or "0" * (mark == "0") if is_digit else mark) + text
            left = left[:-1] if is_digit else left
        text = left + text
    return f"{text or 0}.{rest}" if rest else text


def _moment(value: date | time | timedelta, letters: str) -> str:
    """Write the parts that the format shows. A whole date is ISO 8601, as 01/02 depends on who opens the file."""
    has_seconds = "s" in letters
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" if value < timedelta() else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * has_seconds
    clock = "%H:%M:%S" if has_seconds else "%H:%M"
    has_clock = has_seconds or "h" in letters
    if isinstance(value, time) or (has_clock and "d" not in letters and "y" not in letters):
        return value.strftime(clock)
    if "d" not in letters and ("y" in letters or "m" in letters) and not has_clock:
        return value.strftime(
            " ".join(code for letter, code in (("m", "%B"), ("y", "%Y")) if letter in letters)
        )
    day = value.date() if isinstance(value, datetime) else value
    return (
        f"{day} {value.strftime(clock)}" if has_clock and value.strftime("%H%M%S") != "000000" else str(day)
    )
