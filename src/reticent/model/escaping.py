"""Makes users' text inert in a prompt: it cannot close a tag, open one, or pose as a role."""

import re

_ROLES = "system|developer|assistant|user|human|tool|ai|instructions?|response"
# "a < b" and "<3" stay as they are. Look-alikes of the bracket count, since some tokenizers fold them.
_TAG = re.compile(r"[<\uff1c\ufe64](?![0-9=]| [\w(])")
_MARKER = re.compile(r"\[(?=/?[A-Z_]{4,}\])")
_LINE_START = r"(?:^|(?<=[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]))"
_ROLE_LINE = re.compile(rf"(?i){_LINE_START}([^\w\n]{{0,12}}(?:{_ROLES})[^\w\n:\uff1a]{{0,6}})[:\uff1a]")


def inert(text: str) -> str:
    return _ROLE_LINE.sub(r"\1&#58;", _MARKER.sub("&#91;", _TAG.sub("&lt;", text)))


def one_line(text: str) -> str:
    """For a name or a label."""
    return inert(" ".join(text.split())).replace('"', "&quot;")


def indented(text: str) -> str:
    """For an item of a list, so that none of its lines can pass for the next item."""
    return "\n    ".join(inert(text).splitlines())


def inert_json(json_text: str) -> str:
    """It stays the same JSON."""
    plain = _TAG.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)
    return _MARKER.sub(r"\\u005b", plain)


def tagged(tag: str, inert_text: str) -> str:
    return f"<{tag}>\n{inert_text}\n</{tag}>"
