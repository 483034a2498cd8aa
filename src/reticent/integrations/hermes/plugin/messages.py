"""Separates what a person wrote from what they forwarded, and from what Hermes puts in the same user message."""

import re
from dataclasses import dataclass
from itertools import takewhile

from .events import Event
from .rooms import Room

# Hermes starts turns of its own, as when a background process or a subagent ends.
_NOTICE = re.compile(r"\[(?:IMPORTANT:|SYSTEM|System note:|ASYNC |Continuing toward |Session was just )")
# These are greedy, since quoted text may imitate the end of a note. What follows the last ending is the sender's.
_NOTES = re.compile(r"(?s)\A(?=\[[A-Z]\w* |.*\n\[New message\]\n).*(?:\]\n\n|\n\[New message\]\n)")
_THREAD = re.compile(r"(?s)\A\[Thread context .*\[End of thread context\]\n\n")
_MEDIA = re.compile(r"\[(?:The user|User) (?:sent|attached|attempted)|^\[\d+ images?\] ")
_IMAGE_COUNT = re.compile(r"^\[\d+ images?\] ")
_IMAGE_HINTS = re.compile(r"(?:\AWhat do you see in this image\?)?\n(?:\n\[Image attached[^\n]*\])+\Z")
_ATTACHED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n")
# Nothing marks where an inlined file ends and its caption begins.
_INLINED_FILE = "[Content of "
# WeChat's and QQ's adapters put these before a reply.
_QUOTE = re.compile(r"(?s)\A(?:\[引用.*\](?:\n|\Z)|\[Quoted message\]:(?:.*\n\n|.*))")
_ESCAPED_QUOTE = re.compile(r"(?m)^(?:&gt;)+")
# In Discord and Slack, this quotes all that follows.
_LONG_QUOTE = re.compile(r"(?m)^>>>")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Said:
    """The room's user sent `own` and `forwarded`. No one is known to have sent `omitted`, so it is not stored."""

    own: str = ""
    forwarded: str = ""
    omitted: str = ""


def read(message: str, room: Room, event: Event | None) -> Said:
    """`event` is the gateway's, if the turn began with a message of the room's user."""
    has_media = _MEDIA.search(message) is not None
    text, *attached = _ATTACHED.split(_IMAGE_HINTS.sub("", _IMAGE_COUNT.sub("", message)), maxsplit=1)
    # After a note, the heading of attachments may itself be quoted.
    is_mixed = (
        _INLINED_FILE in text or (has_media and text.endswith("]")) or (attached and text.startswith("["))
    )
    is_labelled = False
    if room.is_shared and room.user_name:
        text, is_labelled = _after_label(text, f"[{room.user_name}] ")
    if _NOTICE.match(text) or (event and event.is_internal):
        return Said()
    text = _QUOTE.sub("", text if is_labelled else _NOTES.sub("", text))
    if is_mixed or room.user is None or (room.is_shared and event is None):
        return _said(omitted=text)
    if event is None:
        return _said(forwarded=text) if room.is_in_gateway else _said(own=text)
    first, rest = _split(text, room, event)
    # What Hermes joined to the first message may be a forwarded one, and in a shared session someone else's.
    passed_on, omitted = ("", rest) if room.is_shared else (rest, "")
    if event.is_forwarded:
        return _said(forwarded=f"{first}\n{passed_on}", omitted=omitted)
    return _said(first, passed_on, omitted)


def _said(own: str = "", forwarded: str = "", omitted: str = "") -> Said:
    own = _ESCAPED_QUOTE.sub(lambda found: found[0].replace("&gt;", ">"), own)
    if quote := _LONG_QUOTE.search(own):
        own, forwarded = own[: quote.start()], f"{own[quote.start() :]}\n{forwarded}"
    return Said(own.strip(), forwarded.strip(), omitted.strip())


def _split(text: str, room: Room, event: Event) -> tuple[str, str]:
    """Return the lines of the first message, and those that Hermes joined to it."""
    if event.first_text is None:
        return ("", text) if room.is_shared and event.may_be_joined else (text, "")
    # Adapters remove mentions, so a line need only have the message's words in their order.
    words, lines = _WORD.findall(event.first_text), text.split("\n")
    unread = iter(words)
    first = list(takewhile(lambda line: all(word in unread for word in _WORD.findall(line)), lines))
    rest = lines[len(first) :]
    if first and (room.user or "").startswith("slack:"):
        # Slack's adapter repeats a formatted message without its formatting.
        known = set(_WORD.findall(event.first_text.replace("_", " "))).union(words)
        rest = [line for line in rest if not known.issuperset(_WORD.findall(line))]
    return "\n".join(first), "\n".join(rest)


def _after_label(text: str, label: str) -> tuple[str, bool]:
    """The gateway's notes come before the sender's label, and Slack's thread context comes after it."""
    before, *after = re.split(rf"(?:\A|(?<=\]\n\n)|(?<=\n\[New message\]\n)){re.escape(label)}", text)
    # Of two labels, one was typed.
    if len(after) != 1 or _NOTES.sub("", before):
        return text, False
    return _THREAD.sub("", after[0]), True
