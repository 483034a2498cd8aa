"""Writes a spreadsheet's value as its number format displays it."""

import calendar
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
_DATE_CODE = re.compile(r"am/pm|a/p|a{3,}|y+|m+|d+|h+|s+|e+|b{2,}|g+|\.0{1,3}|\[(?:h+|m+|s+)\]")
_DATE_TOKEN = re.compile(rf"general|{_DATE_CODE.pattern}|{_TOKEN.pattern}", _TOKEN.flags)
_DAY_ZERO = datetime.combine(date(1899, 12, 31), time())
_SECONDS = {"h": 3600, "m": 60, "s": 1}


def displayed(value: Value, number_format: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    sections = _sections(number_format[:255])
    if isinstance(value, date | time | timedelta):
        return _moment(value, "".join(sections[0]))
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


def _moment(value: date | time | timedelta, number_format: str) -> str:
    codes = _date_codes(number_format)
    kinds = {code[0] for code, is_literal in codes if not is_literal}
    if not kinds or (kinds & set("ymdw") and not isinstance(value, date)):
        return str(value)
    if isinstance(value, timedelta):
        if abs(value) >= date.max - _DAY_ZERO.date():
            return str(value)
        moment = _DAY_ZERO + abs(value)
    elif isinstance(value, time):
        moment = datetime.combine(_DAY_ZERO, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    decimals = max(
        (len(code) - 1 for code, is_literal in codes if code[0] == "." and not is_literal), default=0
    )
    # Excel rounds to the second or its shown fraction, and then cuts off the parts that it does not show.
    moment += min(timedelta(seconds=0.5 / 10**decimals), datetime.combine(date.max, time.max) - moment)
    text = "".join(
        code if is_literal else _date_part(moment, code, "a" in kinds) for code, is_literal in codes
    )
    return "-" * (isinstance(value, timedelta) and value < timedelta()) + " ".join(text.split())


@lru_cache(maxsize=512)
def _date_codes(number_format: str) -> list[tuple[str, bool]]:
    """Return each code or text, and whether it is a text. Minutes become "n", and the day of the week "w"."""
    codes = []
    for token in _DATE_TOKEN.findall(number_format):
        if _DATE_CODE.fullmatch(code := token.lower()):
            # A year of another calendar or era is written as the Gregorian one.
            code = (
                "yyyy" if code[0] in "eb" else re.sub("^(?:d{3,}|a{3,})", lambda run: "w" * len(run[0]), code)
            )
            codes += [(code, False)] * (code[0] != "g")
        elif text := _literal(token):
            codes.append((text, True))
    places = [at for at, (_, is_literal) in enumerate(codes) if not is_literal]
    kinds = ["", *(codes[at][0].lstrip("[")[0] for at in places), ""]
    for at, before, after in zip(places, kinds, kinds[2:], strict=False):
        if codes[at][0] in ("m", "mm") and (before == "h" or after == "s"):
            codes[at] = ("n" * len(codes[at][0]), False)
    return _unambiguous(codes)


def _unambiguous(codes: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    """What 03/04/24 means depends on who reads it, and a workbook may show it in each viewer's own order."""
    places = [at for at, (code, is_literal) in enumerate(codes) if not is_literal and code[0] in "ymd"]
    parts = [codes[at][0] for at in places]
    if len(parts) < 2 or not {"m", "mm"} & set(parts):
        return codes
    start, end, kinds = places[0], places[-1] + 1, "".join(part[0] for part in parts)
    has_words = any(text.strip().isalpha() for text, is_literal in codes[start:end] if is_literal)
    if "d" not in kinds or has_words or (kinds == "ymd" and len(parts[0]) > 2):
        return [("yyyy", False) if code in (("y", False), ("yy", False)) else code for code in codes]
    written = _date_codes("yyyy-mm-dd" if "y" in kinds else "d mmm")
    others = [code for code in codes[start:end] if not code[1] and code[0][0] not in "ymd"]
    return [*codes[:start], *written, *(one for code in others for one in ((" ", True), code)), *codes[end:]]


def _date_part(moment: datetime, code: str, is_12_hour: bool) -> str:
    kind, width = code[0], len(code)
    if kind == "[":
        return f"{(moment - _DAY_ZERO) // timedelta(seconds=_SECONDS[code[1]]):0{width - 2}}"
    if kind == ".":
        return f".{moment.microsecond:06}"[:width]
    if kind == "a":
        return ("AM", "PM")[moment.hour >= 12]
    if kind == "y":
        return f"{moment.year:04}"[-4 if width > 2 else -2 :]
    if kind == "w":
        # Excel counts a 29 February 1900, so its weekdays before then are one behind. Day 1 is a Sunday.
        name = calendar.day_name[moment.weekday() - (moment.date() < date(1900, 3, 1))]
        return name[:3] if width == 3 else name
    if kind == "m" and width > 2:
        return calendar.month_name[moment.month][: None if width == 4 else 3]
    hour = (moment.hour % 12 or 12) if is_12_hour else moment.hour
    number = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}[kind]
    return f"{number:0{min(width, 2)}}"
