"""The pages' words for stored values, and for errors that were written for programs."""

import re

from reticent.errors import ReticentError

AUDIENCES = {
    "private": "private",
    "chat": "chat",
    "shared": "shared",
    "team": "staff",
    "public": "staff and clients",
}
FORMATS = {
    "whatsapp": "WhatsApp",
    "telegram": "Telegram",
    "slack": "Slack",
    "discord": "Discord",
    "messenger": "Messenger",
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "claude_code": "Claude Code",
    "csv": "CSV",
    "excel": "Excel",
    "jsonl": "JSON Lines",
    "reticent": "Reticent",
}
ERROR_TITLES = {
    400: "Something in that is not right",
    403: "That is not allowed",
    404: "That was not found",
    409: "That has changed in the meantime",
    413: "That is too large",
    422: "That is past a limit",
    429: "The server is busy",
    503: "The server cannot answer just now",
}

_FIELD_LABELS = {
    "valid_from": "True since",
    "expires_at": "The expiry",
    "timezone": "The time zone",
    "since": "The first date",
    "until": "The last date",
    "as_of": "The date",
    "memory": "The memory's id",
    "quota": "Most memories",
    "rate_limit": "Calls a minute",
    "head": "The head",
    "query": "The search",
}
# Advice that names arguments or calls, and what a person does on a page instead.
_ADVICE = {
    r"There is no memory \S+ in this scope\..*": "This memory is forgotten, or you may not read it.",
    r"Give a later valid_from, or revise it": "Choose a later date under True since, or revise that note",
    r"Leave out valid_from": "Leave True since empty",
    r"Name one in the scope, or choose another visibility": "Choose another audience",
    r"Name a user in the scope, or add": "View as the user who is to own them, or add",
    r"Leave out the visibility, give an audience, or make them an employee": "Choose another audience",
    r"(choose another) visibility": r"\1 audience",
    r"team or public": "staff-wide",
    r"\bteam memories": "staff memories",
    r"If it is a document, ingest it": "To store it as it is, choose A document",
    r"unpack it and ingest the folder": "unpack it and upload each file",
    r"Name its format, or for a table the column that has the text": "A table needs a column called text",
    r"ingest it under another name": "upload it under another name",
    r"ask to replace (theirs|it)": "tick Replace under More options",
    r"(List the \w+ to find (it|its id)|Create it first)": "Choose one from the list",
    r"Add it to the user's contexts": "An admin can change that under People and agents",
    r"Use a scope with [^.]*": "Ask its owner or an admin",
    r"Use a key with the right (\w+)": r"Ask an admin for a key with the right \1",
    r"has an `until` before its `since`|`until` is before its `since`": "ends before it begins",
    r"(The template is not valid, at line \d+: .*?)\.?$": r"\1. Correct that line, and save again.",
    r"\bcredential\b": "key",
}


def in_plain_words(message: str, error: Exception | None = None) -> str:
    if isinstance(error, ReticentError) and error.field_path and isinstance(name := error.field_path[0], str):
        message = f"{_FIELD_LABELS.get(name, name.replace('_', ' ').capitalize())} {error.field_problem}"
    for pattern, advice in _ADVICE.items():
        message = re.sub(pattern, advice, message, flags=re.IGNORECASE)
    return message


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
