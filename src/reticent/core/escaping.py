"""Escapes users' text for a prompt, so that it cannot open or close one of its tags, or pose as a speaker.

Everything else stays as it is, so that code and markup reach the model unchanged.
"""

import re
from collections.abc import Collection
from functools import lru_cache

# The tags of a prompt for an answer. No section of the caller's may take one of these names.
PROMPT_TAGS = (
    "asked_by",
    "chained",
    "chat_participants",
    "chat_purpose",
    "message",
    "pinned_notes",
    "rag_snippets",
    "recent_messages",
    "recent_summary",
    "user_goal",
    "user_instructions",
    "user_profile",
    "user_text",
)
# Models' own markup, and the roles that have authority.
_MODEL_TAGS = """
    assistant begin_of_text bos developer end_of_turn endoftext eos function_calls function_results im_end im_start s
    start_of_turn sys system think tool_call tool_response tool_result
"""
_ALWAYS = frozenset((*PROMPT_TAGS, *_MODEL_TAGS.split()))
_MARKER = re.compile(
    r"\[(?=/?(?:INST|SYSTEM|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|TOOL_CONTENT|THINK)\])"
)
# Look-alikes of the bracket count, since some tokenizers fold them. So do spaces and invisible characters after it.
_OPEN, _CLOSE, _FILLER = (
    "[<\uff1c\ufe64]",
    "[>\uff1e\ufe65]",
    r"[\s/\uff0f\\\xad\u200b-\u200f\u2060-\u2064\ufeff]",
)
# These two follow an opening bracket. A pattern that starts with the bracket is much faster to scan for.
_CONTROL_TOKEN = rf"[|\uff5c][^\s<>]{{1,60}}{_CLOSE}"
_TYPE_ARGUMENT = r"(?<=\w<)[A-Z][a-z]+[>,\[]"
_LABEL = re.compile(r"[^\n:\uff1a]{1,60}[:\uff1a]")

_BREAK = r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"
_LINE_START = rf"(?:^|(?<={_BREAK}))"
# "user: root" and "response: Response" are common in code, so the weaker roles count only where a turn would start.
_ROLE_LINE = re.compile(
    rf"(?i){_LINE_START}([^\w\n]{{0,12}}(?:system|developer|assistant|human)[^\w\n:\uff1a]{{0,6}}"
    r"|(?:#+ ?|\*\*)(?:user|tool|ai|instructions?|response)\**)[:\uff1a]"
)
_LINES = re.compile(rf"(?<={_BREAK})(?<!\r(?=\n))")
# How the lines of a list of memories start: with a number, a conversation's date or its separator, or a role.
_LIST_LINE = re.compile(
    r"(?i)\s*\[\d+\] (?:\(|[^:]{1,80}: )|\W*(?:\w{3} )?\d{4}-\d\d-\d\d[^:]{0,60}:\s*$|~\s*$|- \(|user: "
)
_NAME_LINE = re.compile(r"[^\W\d_][\w .'()-]{0,60}[:\uff1a] *\S")


def escape_text(text: str) -> str:
    text = _MARKER.sub("&#91;", escape_tags(text, _ALWAYS))
    return _ROLE_LINE.sub(r"\1&#58;", text) if ":" in text or "\uff1a" in text else text


def escape_tags(text: str, names: Collection[str]) -> str:
    """Escape the tags of these names, and models' control tokens."""
    return _tag_pattern(frozenset(names)).sub("&lt;", text)


@lru_cache(maxsize=64)
def _tag_pattern(names: frozenset[str]) -> re.Pattern[str]:
    """A model reads "</name" and "< rag_snippets" as tags even without their end, but not "i < message.length"."""
    any_name = "|".join(map(re.escape, sorted(names))) or "(?!)"
    compound = "|".join(re.escape(name) for name in sorted(names) if "_" in name) or "(?!)"
    ending = rf"{_FILLER}*+(?:{_CLOSE}|[\w-]+=|\Z)"
    tag = (
        rf"{_FILLER}*+(?:(?:{any_name})(?![\w-]){ending}|(?:{compound})(?![\w.-]))"
        rf"|\s*+/{_FILLER}*+(?:{any_name})(?![\w-])"
    )
    return re.compile(rf"{_OPEN}(?:(?={_CONTROL_TOKEN})|(?!{_TYPE_ARGUMENT})(?=(?i:{tag})))")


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


def escape_message(text: str, speakers: Collection[str] = ()) -> str:
    """Like `escape_turn`, but it marks only the lines that could pass for the prompt's own, and so keeps code whole.

    Among several `speakers`, those include a line with one of their names, and outside a code block with any name.
    """
    text = escape_text(text)
    if text.isprintable():
        return text
    first, *lines = _LINES.split(text)
    names = "|".join(map(re.escape, sorted(speakers)))
    known = re.compile(rf"(?i)\W*(?:{names})(?: said| \(.*\))?\W*[:\uff1a]")
    fences = first.count("```")
    last_fence = max((index for index, line in enumerate(lines) if "```" in line), default=-1)
    for index, line in enumerate(lines):
        is_code = fences % 2 and index <= last_fence
        fences += line.count("```")
        if (speakers and known.match(line)) or (
            not is_code and (_LIST_LINE.match(line) or (speakers and _NAME_LINE.match(line)))
        ):
            lines[index] = f"| {line}"
    return "".join([first, *lines])


def starts_with_label(text: str) -> bool:
    return _LABEL.match(text.lstrip()) is not None


def escape_json_text(json_text: str, names: Collection[str] = ()) -> str:
    """Escape with JSON's own \\u sequences, so that the text still parses to the same value."""
    plain = _tag_pattern(_ALWAYS.union(names)).sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)
    return _MARKER.sub(r"\\u005b", plain)


def wrap_in_tag(tag: str, escaped_text: str, siblings: Collection[str] = ()) -> str:
    """The text cannot close this tag, or open the prompt's other tags, `siblings`."""
    return f"<{tag}>\n{escape_tags(escaped_text, {tag, *siblings})}\n</{tag}>"
