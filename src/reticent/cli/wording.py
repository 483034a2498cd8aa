"""The library's errors, in the command line's terms."""

import re
from collections.abc import Mapping

_GROUPS = "users|agents|projects|chats|tags|templates|prices|privacy|keys|jobs"
# What is in quotes is the user's own, and stays.
_METHOD = re.compile(
    rf"""'[^']*'|"[^"]*"|(?<= )({_GROUPS})\.(put|add|list|holds|merge|restrict)(?=[.,]?(?: |$))"""
)
_ARGUMENT = re.compile(r"(\w+)(?:\[\d+\])?(?= (?:must|is required))")


def reworded(message: str, flags: Mapping[str, str]) -> str:
    """`flags` has the command's flag for each of the library's arguments."""
    if (argument := _ARGUMENT.match(message)) and argument[1] in flags:
        message = flags[argument[1]] + message[argument.end() :]
    return _METHOD.sub(lambda found: f"`reticent {found[1]} {found[2]}`" if found[1] else found[0], message)
