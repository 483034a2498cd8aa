"""Separates what a person wrote from what Hermes puts in the same user message."""

import re
from dataclasses import dataclass

from .rooms import Room

# Hermes starts turns of its own, as when a background process or a subagent ends.
_NOTICE = re.compile(r"\[(?:IMPORTANT:|SYSTEM|System note:|ASYNC |Continuing toward |Session was just )")
# These are greedy, since quoted text may imitate the end of a note. What follows the last ending is the sender's.
_NOTES = re.compile(r"(?s)\A(?=\[[A-Z]\w* |.*\n\[New message\]\n).*(?:\]\n\n|\n\[New message\]\n)")
_THREAD = re.compile(r"(?s)\A\[Thread context .*\[End of thread context\]\n\n")
_MEDIA = re.compile(r"\[(?:The user|User) (?:sent|attached|attempted)|^\[\d+ images?\] ")
_IMAGE_COUNT = re.compile(r"^\[\d+ images?\] ")
_ATTACHED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n")
# Nothing marks where an inlined file ends and its caption begins.
_INLINED_FILE = "[Content of "


@dataclass(frozen=True)
class Said:
    """`text` is empty if no part is known to be a person's words. `user` is None if they may be anyone's."""

    text: str
    user: str | None


def read(message: str, room: Room, *, is_from_user: bool) -> Said:
    """`is_from_user` says that the gateway started this turn for a new message of the room's user."""
    has_media = _MEDIA.search(message) is not None
    text, *attached = _ATTACHED.split(_IMAGE_COUNT.sub("", message), maxsplit=1)
    # After a note, the heading of attachments may itself be quoted.
    is_mixed = (
        _INLINED_FILE in text or (has_media and text.endswith("]")) or (attached and text.startswith("["))
    )
    is_labelled = False
    if room.is_shared and room.user_name:
        text, is_labelled = _after_label(text, f"[{room.user_name}] ")
    is_notice = _NOTICE.match(text)
    text = "" if is_mixed or is_notice else text if is_labelled else _NOTES.sub("", text)
    # Hermes joins messages that arrive together, with line breaks and under the first sender's label.
    is_one_message = is_labelled and not has_media and len(text.strip().splitlines()) == 1
    return Said(text.strip(), room.user if not room.is_shared or (is_from_user and is_one_message) else None)


def _after_label(text: str, label: str) -> tuple[str, bool]:
    """The gateway's notes come before the sender's label, and Slack's thread context comes after it."""
    before, *after = re.split(rf"(?:\A|(?<=\]\n\n)|(?<=\n\[New message\]\n)){re.escape(label)}", text)
    # Of two labels, one was typed.
    if len(after) != 1 or _NOTES.sub("", before):
        return text, False
    return _THREAD.sub("", after[0]), True
