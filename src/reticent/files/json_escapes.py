"""Lone surrogates in JSON text, which strict parsers refuse or garble."""

import re

HIGH_SURROGATE, _LOW_SURROGATE = r"\\u[dD][89abAB][0-9a-fA-F]{2}", r"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_LONE_SURROGATE = re.compile(
    rf"{HIGH_SURROGATE}(?!{_LOW_SURROGATE})|{_LOW_SURROGATE}(?<!{HIGH_SURROGATE}{_LOW_SURROGATE})"
)


def escape_quotes(json_text: str) -> str:
    """Return equivalent JSON in which each backslash starts an escape, and each quote starts or ends a string."""
    return json_text.replace("\\\\", "\\u005c").replace('\\"', "\\u0022")


def without_lone_surrogates(json_text: str) -> str:
    """Replace each with NUL, which validation treats alike: it is replaced in a text, and refused in an id."""
    return _LONE_SURROGATE.sub(r"\\u0000", escape_quotes(json_text))
