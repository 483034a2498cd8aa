"""When two tags are the same one. The access rule has its own copy, `_tag_key` in SQL."""

from collections.abc import Iterable
from unicodedata import normalize

_BLANKS = " \t\n\r\f\v\x85\u200b\u2028\u2029\ufeff"


def tag_key(tag: str) -> str:
    """Return the tag without case, compatibility forms, outer spaces or a leading #."""
    trimmed = normalize("NFKC", tag).lstrip(_BLANKS + "#").rstrip(_BLANKS) or tag
    return normalize("NFKC", trimmed.upper().casefold().replace("i\u0307", "i"))


def tag_keys(tags: Iterable[str]) -> set[str]:
    return {tag_key(tag) for tag in tags}
