"""A session for the OpenAI Agents SDK. Each item is a message, and the scope decides who may read it."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reticent.core import limits
from reticent.core.fields import Version
from reticent.core.validation import validate, validate_id
from reticent.errors import InvalidInput, LimitExceeded, NotFound
from reticent.integrations._packing import SEPARATOR, fits_metadata, pack, unpack
from reticent.integrations._scopes import checked_scope, forget_all
from reticent.memories.models import Memory

if TYPE_CHECKING:
    from agents import SessionSettings, TResponseInputItem

    from reticent.scope import Scope

__all__ = ["ReticentSession"]

_ITEM_KEY = "openai_agents_item"
_TEXT_ROLES = ("user", "assistant", "system", "developer")


class ReticentSession:
    """Implements the SDK's `Session` protocol. A session id is local to the scope's chat, or else to its user."""

    def __init__(
        self, session_id: str, scope: "Scope", *, session_settings: "SessionSettings | None" = None
    ) -> None:
        self.session_id = validate_id(session_id, "session_id")
        self.session_settings = session_settings
        self._scope = checked_scope(scope)

    async def get_items(self, limit: int | None = None) -> "list[TResponseInputItem]":
        """Return the latest items, oldest first. It returns fewer rather than separate a tool call from its result."""
        if limit is None and self.session_settings is not None:
            limit = self.session_settings.limit
        return await asyncio.to_thread(self._items, validate(Version | None, limit, "limit"))

    async def add_items(self, items: "list[TResponseInputItem]") -> None:
        """Store the items atomically."""
        await asyncio.to_thread(self._add, list(items))

    async def pop_item(self) -> "TResponseInputItem | None":
        """Forget the latest item, and return it."""
        return await asyncio.to_thread(self._pop)

    async def clear_session(self) -> None:
        """Forget every message of the session."""
        await asyncio.to_thread(lambda: forget_all(self._scope, reversed(self._all())))

    def _add(self, items: list[Any]) -> None:
        if items:
            self._scope.add_messages([_to_message(item) for item in items], session=self.session_id)

    def _items(self, limit: int | None) -> list[Any]:
        # One extra item shows whether the cut would separate related items.
        latest = self._latest(None if limit is None else limit + 1)
        items = [item for _, item in latest]
        if limit is not None and len(items) > limit:
            return items[_safe_start(items, len(items) - limit) :]
        # A chat withholds a call from before someone joined, and models refuse its result without it.
        if latest and latest[0][0].chat is not None:
            return [item for item, needed in zip(items, _earliest_needed(items), strict=True) if needed >= 0]
        return items

    def _pop(self) -> "TResponseInputItem | None":
        tried = None
        while latest := self._latest(1):
            message, item = latest[-1]
            try:
                self._scope.forget(message.id)
            except NotFound:
                # Another caller popped it first. If the same message is listed again, something else is wrong.
                if message.id == tried:
                    raise
                tried = message.id
            else:
                return item
        return None

    def _latest(self, count: int | None) -> "list[tuple[Memory, TResponseInputItem]]":
        """Return at least the last `count` items, or all of them if there are fewer or `count` is None."""
        limit = min(count or limits.RESULTS, limits.RESULTS)
        messages = self._scope.messages(self.session_id, limit=limit)
        found = _with_items(messages)
        if len(messages) == limit and (count is None or len(found) < count):
            return _with_items(self._all())
        return found

    def _all(self) -> list[Memory]:
        messages = self._scope.memories(kinds=["message"], session=self.session_id)
        return sorted(messages, key=lambda message: message.valid_from)


def _to_message(item: Any) -> dict[str, Any]:
    if not isinstance(item, Mapping):
        raise InvalidInput(f"An item must be a dict, not {type(item).__name__}.")
    payload = {_ITEM_KEY: pack(item)}
    text = _text_of(item)
    if len(text) > limits.TEXT_CHARACTERS:
        raise LimitExceeded(
            f"An item has {len(text):,} characters of text, and the limit is {limits.TEXT_CHARACTERS:,}. "
            "Send it in several parts."
        )
    # An item without text is stored as a tool result with no matching call, which Reticent's own prompts omit.
    message = {"role": item["role"], "content": text} if text else {"role": "tool", "tool_call_id": _ITEM_KEY}
    if fits_metadata(payload):
        return message | {"metadata": payload}
    if message["role"] != "assistant":
        # `tool_calls` has the highest size limit, and prompts read it only from assistant messages.
        return message | {"tool_calls": [payload]}
    moved: list[str] = []
    payload = {_ITEM_KEY: pack(item, moved)}
    return message | {"content": SEPARATOR.join(moved) or text, "metadata": payload}


def _text_of(item: Mapping[str, Any]) -> str:
    if item.get("type", "message") != "message" or item.get("role") not in _TEXT_ROLES:
        return ""
    content = item.get("content")
    parts = content if isinstance(content, list | tuple) else [{"text": content}]
    texts = (part.get("text") or part.get("refusal") for part in parts if isinstance(part, Mapping))
    return "\n".join(text for text in texts if isinstance(text, str) and text.strip())


def _with_items(messages: list[Memory]) -> list[tuple[Memory, Any]]:
    return [(message, item) for message in messages if (item := _to_item(message)) is not None]


def _to_item(message: Memory) -> Any:
    has_text = message.role in _TEXT_ROLES and message.text.strip()
    # For a revised message, its current text replaces the stored item.
    if not (has_text and message.version > 1):
        for payload in (message.metadata, *(message.tool_calls or ())):
            if _ITEM_KEY in payload:
                return unpack(payload[_ITEM_KEY], message.text)
    return {"role": message.role, "content": message.text} if has_text else None


def _safe_start(items: list[Any], start: int) -> int:
    """Return the first index from `start` that keeps each result with its call, and reasoning with the next item."""
    needs = _earliest_needed(items)
    for index in range(start, len(items)):
        if needs[index] < start:
            start = index + 1
    return start


def _earliest_needed(items: list[Any]) -> list[int]:
    """Return, for each item, the index of the earliest item that must accompany it, or -1 if that is missing."""
    calls: dict[Any, int] = {}
    needs = []
    for index, item in enumerate(items):
        kind = str(item.get("type"))
        id = str(item.get("call_id") or item.get("approval_request_id") or item.get("id"))
        if kind.endswith(("_output", "_approval_response")):
            needs.append(calls.get(id, -1))
        else:
            calls[id] = index
            needs.append(index - 1 if index and items[index - 1].get("type") == "reasoning" else index)
    return needs
