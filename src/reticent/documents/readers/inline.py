"""Plain text for what print shows by position: superscripts, subscripts, fractions and list numbers."""

import re

# Unicode reserves these for a program's own use. They bracket a run until its neighbours are known.
_UP, _DOWN, _END = "\ufdd0", "\ufdd1", "\ufdd2"
_RUN = re.compile(f"([{_UP}{_DOWN}])([^{_UP}-{_END}]*){_END}")
_ADJACENT = re.compile(f"([{_UP}{_DOWN}])[^{_UP}-{_END}]*{_END}(?:\\1[^{_UP}-{_END}]*{_END})+")
_FRACTION = re.compile(f"(\\d?){_UP}(\\d+){_END}[/\u2044]{_DOWN}(\\d+){_END}")
_MARKERS = dict.fromkeys(map(ord, _UP + _DOWN + _END))
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|[eè]me|nde?", re.IGNORECASE)
_SINGLE = re.compile(r"[-+\u2212]?[\w.,]+|[-+\u2212]|\([^()]*\)")
_ROMAN = ((100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))


def shifted(text: str, position: str | None) -> str:
    """Bracket a run whose `position` is "superscript" or "subscript". Pass the whole text to `plain` later."""
    if position not in ("superscript", "subscript") or not text.strip():
        return text
    return f"{_UP if position == 'superscript' else _DOWN}{plain(text)}{_END}"


def plain(text: str) -> str:
    """Write bracketed runs so that none joins a neighbouring number: 10^3, 101_2, but H2O and 1st."""
    if _END not in text:
        return text
    text = _ADJACENT.sub(lambda runs: runs[1] + runs[0].translate(_MARKERS) + _END, text)
    text = _FRACTION.sub(lambda found: f"{found[1]} {found[2]}/{found[3]}".lstrip(), text)
    return _RUN.sub(_run_text, text).translate(_MARKERS)


def _run_text(run: re.Match[str]) -> str:
    text, whole = run[2].strip(), run[2]
    before, after = run.string[: run.start()][-1:], run.string[run.end() : run.end() + 1]
    if run[1] == _DOWN:
        is_clear = not before.isdigit() and not after.isdigit() and text.isdigit()
        return whole if is_clear else whole.replace(text, f"_{grouped(text)}") + " " * after.isalnum()
    is_bracketed = text.startswith("[") and text.endswith("]")
    if is_bracketed or not re.search(r"\w", text) or (before.isdigit() and _ORDINAL.fullmatch(text)):
        return whole
    return whole.replace(text, f"^{grouped(text)}") + " " * (after.isalnum() and whole[-1] != " ")


def grouped(text: str) -> str:
    """Put brackets around a formula's part, unless it is one term."""
    text = text.strip()
    return text if not text or _SINGLE.fullmatch(text) else f"({text})"


def fraction(numerator: str, denominator: str) -> str:
    # The spaces keep 2 1/4 from becoming 21/4.
    return f" {grouped(numerator)}/{grouped(denominator)} "


def checkbox(is_checked: bool) -> str:
    return "[x]" if is_checked else "[ ]"


def list_number(number: int, form: str) -> str:
    """`form` has Word's names, such as "lowerLetter" and "upperRoman"."""
    text = str(number)
    if form.endswith("Letter") and 0 < number < 400:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < number < 400:
        text = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text
