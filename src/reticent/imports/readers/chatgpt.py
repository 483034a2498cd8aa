"""ChatGPT's conversations.json. Each conversation is a tree, with a branch for every edit and retry."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from reticent.errors import InvalidInput
from reticent.files import json_stream
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers.fields import as_object, is_list
from reticent.imports.readers.records import MessageRecord, Record, Skipped

_Nodes = dict[str, dict[str, Any]]

_CITATION = re.compile(r" ?(?:【[^【】\n]*†[^【】\n]*】|:contentReference\[oaicite:\d+\]\{index=\d+\})")
_WIDGET = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_SPAN_MARKS = re.compile("[\ue203-\ue206]")


def recognises(source: Source) -> bool:
    return any(
        re.fullmatch(r"(item\.)?mapping\..+\.(message|children)", path)
        for path in json_stream.first_paths(source)
    )


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    """Holds one conversation at a time. A file may also be a single conversation, with no list around it."""
    path = "item" if is_list(source) else ""
    with closing(json_stream.items(source, path)) as conversations:
        for number, conversation in enumerate(conversations, 1):
            yield from _conversation(conversation, f"conversation {number}")


def _conversation(conversation: Any, location: str) -> Iterator[Record]:
    nodes = as_object(conversation).get("mapping")
    if not isinstance(nodes, dict) or not all(isinstance(node, dict) for node in nodes.values()):
        raise InvalidInput(
            f'There is no "mapping" of messages in {location}. Use ChatGPT\'s conversations.json.'
        )
    branch = _current_branch(nodes, conversation.get("current_node"), location)
    name = conversation.get("conversation_id") or conversation.get("id") or next(iter(branch), "")
    title = conversation.get("title")
    at = _time(conversation.get("create_time"), location) or _time(conversation.get("update_time"), location)
    for key in branch:
        message = as_object(nodes[key].get("message"))
        if not message:
            continue
        message_location = f"message {key} of {location}"
        at = _time(message.get("create_time"), message_location) or at
        text = _message_text(message)
        if isinstance(text, Skipped):
            yield text
            continue
        role = message["author"]["role"]
        metadata = {"title": title, "model": as_object(message.get("metadata")).get("model_slug")}
        yield MessageRecord(
            message_location,
            str(name),
            f"chatgpt:{name}:{key}",
            text,
            at,
            speaker=role,
            role=role,
            is_session=True,
            metadata={field: value for field, value in metadata.items() if value},
        )
    for key in nodes.keys() - branch:
        if nodes[key].get("message"):
            yield Skipped("other_branch")


def _current_branch(nodes: _Nodes, current: Any, location: str) -> list[str]:
    """From the root to `current`, or to the newest leaf if the export lacks that node."""
    parents = {key: str(node.get("parent")) for key, node in nodes.items()}
    key = str(current)
    if nodes and key not in nodes:
        inner = set(parents.values())
        leaves = [key for key in reversed(nodes) if key not in inner] or list(nodes)
        key = max(leaves, key=lambda leaf: _created_at(nodes[leaf], location))
    branch = []
    while key in nodes:
        branch.append(key)
        if len(branch) > len(nodes):
            raise InvalidInput(f"The messages of {location} answer each other in a circle. Export it again.")
        key = parents[key]
    return branch[::-1]


def _created_at(node: dict[str, Any], location: str) -> float:
    at = _time(as_object(node.get("message")).get("create_time"), location)
    return at.timestamp() if at else 0


def _message_text(message: dict[str, Any]) -> str | Skipped:
    role, content = as_object(message.get("author")).get("role"), as_object(message.get("content"))
    kind = content.get("content_type")
    if role == "tool" or message.get("recipient") not in (None, "all"):
        return Skipped("tool")
    if role not in ("user", "assistant") or kind in ("user_editable_context", "model_editable_context"):
        return Skipped("system")
    if kind in ("thoughts", "reasoning_recap") or message.get("channel") == "analysis":
        return Skipped("thought")
    if as_object(message.get("metadata")).get("is_visually_hidden_from_conversation"):
        return Skipped("hidden")
    parts = content.get("parts")
    if not isinstance(parts, list):
        parts = [parts or content.get("text")]
    # A part is text, the transcript of something spoken, or a pointer to a file.
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    text = "\n".join(each for each in texts if isinstance(each, str) and each)
    if role == "assistant":
        text = _SPAN_MARKS.sub("", _WIDGET.sub(_widget_text, _CITATION.sub("", text)))
    return text.strip() or Skipped("media" if any(isinstance(part, dict) for part in parts) else "empty")


def _widget_text(found: re.Match[str]) -> str:
    """Citations and carousels are dropped, but a name or a link is part of its sentence."""
    kind, *arguments = found[2].split("\ue202")
    if not arguments or not kind.endswith(("entity", "url", "link_title", "video")):
        return ""
    try:
        words = json.loads(arguments[0])[1] if kind.endswith("entity") else arguments[0]
    except (ValueError, LookupError, TypeError, RecursionError):
        words = arguments[0]
    return f"{found[1]}{words}"


def _time(seconds: Any, location: str) -> datetime | None:
    if not seconds:
        return None
    try:
        # A few messages are stamped in milliseconds.
        return datetime.fromtimestamp(float(seconds) / (1000 if float(seconds) > 1e11 else 1), UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        raise InvalidInput(f'"{seconds}" in {location} is not a time in seconds. Export it again.') from None
