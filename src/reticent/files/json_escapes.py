"""Lone surrogates in JSON text, which strict parsers refuse or garble."""

import re

HIGH, _LOW = r"\\u[dD][89abAB][0-9a-fA-F]{2}", r"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_LONE_SURROGATE = re.compile(rf"{HIGH}(?!{_LOW})|{_LOW}(?<!{HIGH}{_LOW})")


def unambiguous(json_text: str) -> str:
    """The same JSON, in which each backslash starts an escape, and each quote starts or ends a string."""
    return json_text.replace("\\\\", "\\u005c").replace('\\"', "\\u0022")


def without_lone_surrogates(json_text: str) -> str:
    """Each becomes NUL, which fields treat in the same way: it is replaced in a text, and refused in an id."""
    return _LONE_SURROGATE.sub(r"\\u0000", unambiguous(json_text))
