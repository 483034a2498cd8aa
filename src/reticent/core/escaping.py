"""Escapes users' text for a prompt, so that it cannot close a tag, open one, or pose as a role."""

import re

_ROLES = "system|developer|assistant|user|human|tool|ai|instructions?|response"
# "a < b" and "<3" stay as they are. Look-alikes of the bracket count, since some tokenizers fold them.
# A model reads "< name>" as a tag too, and "< rag_snippets" even without its end.
_SPACED_TAG = (
    r" (?:[^\W_]{1,64}_\w|[\w.:-]{1,64}\s{0,20}[>\uff1e\ufe65]|\w[^<>]{0,200}[^\s<>][>\uff1e\ufe65])"
)
_TAG = re.compile(rf"[<\uff1c\ufe64](?:(?![0-9=]| [\w(])|(?={_SPACED_TAG}))")
_LABEL = re.compile(r"[^\n:\uff1a]{1,60}[:\uff1a]")
_MARKER = re.compile(r"\[(?=/?[A-Z_]{4,}\])")
_LINE_START = r"(?:^|(?<=[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]))"
_ROLE_LINE = re.compile(rf"(?i){_LINE_START}([^\w\n]{{0,12}}(?:{_ROLES})[^\w\n:\uff1a]{{0,6}})[:\uff1a]")


def escape_text(text: str) -> str:
    return _ROLE_LINE.sub(r"\1&#58;", _MARKER.sub("&#91;", _TAG.sub("&lt;", text)))


def escape_line(text: str) -> str:
    """For a name or a label."""
    return escape_text(" ".join(text.split())).replace('"', "&quot;")


def escape_list_item(text: str) -> str:
    """For an item of a list, so that none of its lines can pass for the next item."""
    return "\n    ".join(escape_text(text).splitlines())


def escape_speaker(name: str) -> str:
    """For a name before a colon. It cannot hold a colon of its own, unless it is an id such as telegram:12."""
    line = escape_line(name)
    return line if re.fullmatch(r"[a-z]+:\+?[0-9]+", line) else re.sub("[:\uff1a]", "&#58;", line)


def escape_turn(text: str) -> str:
    """For one turn among several speakers'. Its later lines are marked, so that none can pass for another turn."""
    return "\n    | ".join(escape_text(text).splitlines())


def starts_with_label(text: str) -> bool:
    return _LABEL.match(text.lstrip()) is not None


def escape_json_text(json_text: str) -> str:
    """Escape with JSON's own \\u sequences, so that the text still parses to the same value."""
    plain = _TAG.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)
    return _MARKER.sub(r"\\u005b", plain)


def wrap_in_tag(tag: str, escaped_text: str) -> str:
    return f"<{tag}>\n{escaped_text}\n</{tag}>"
