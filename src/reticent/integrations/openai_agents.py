"""A session for the OpenAI Agents SDK. Each item is a message, and the scope decides who may read it."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reticent.core import limits
from reticent.core.fields import Version
from reticent.core.validation import checked, checked_id
from reticent.errors import InvalidInput, LimitExceeded, NotFound
from reticent.integrations._packing import SEPARATOR, fits, packed, unpacked
from reticent.integrations._scopes import checked_scope, forget_all
from reticent.memories.models import Memory

if TYPE_CHECKING:
    from agents import SessionSettings, TResponseInputItem

    from reticent.scope import Scope

__all__ = ["ReticentSession"]

_ITEM = "openai_agents_item"
_SPEAKING = ("user", "assistant", "system", "developer")


class ReticentSession:
    """The SDK's `Session` protocol. The id is local to the scope's chat, else to its user."""

    def __init__(
        self, session_id: str, scope: "Scope", *, session_settings: "SessionSettings | None" = None
    ) -> None:
        self.session_id = checked_id(session_id, "session_id")
        self.session_settings = session_settings
        self._scope = checked_scope(scope)

    async def get_items(self, limit: int | None = None) -> "list[TResponseInputItem]":
        """Return the latest items, oldest first: fewer than `limit` if it would part a call from its result."""
        if limit is None and self.session_settings is not None:
            limit = self.session_settings.limit
        return await asyncio.to_thread(self._items, checked(Version | None, limit, "limit"))

    async def add_items(self, items: "list[TResponseInputItem]") -> None:
        """Store all of these or none."""
        await asyncio.to_thread(self._add, list(items))

    async def pop_item(self) -> "TResponseInputItem | None":
        """Forget the latest item, and return it."""
        return await asyncio.to_thread(self._pop)

    async def clear_session(self) -> None:
        """Forget every message of the session."""
        await asyncio.to_thread(lambda: forget_all(self._scope, reversed(self._all())))

    def _add(self, items: list[Any]) -> None:
        if items:
            self._scope.add_messages([_message(item) for item in items], session=self.session_id)

    def _items(self, limit: int | None) -> list[Any]:
        # One more, to see what lies just past the edge.
        items = [item for _, item in self._latest(None if limit is None else limit + 1)]
        return items if limit is None or len(items) <= limit else items[_edge(items, len(items) - limit) :]

    def _pop(self) -> "TResponseInputItem | None":
        tried = None
        while latest := self._latest(1):
            message, item = latest[-1]
            try:
                self._scope.forget(message.id)
            except NotFound:
                # Another caller took it, unless it is still there.
                if message.id == tried:
                    raise
                tried = message.id
            else:
                return item
        return None

    def _latest(self, count: int | None) -> "list[tuple[Memory, TResponseInputItem]]":
        """Return at least this many, if there are so many."""
        asked = min(count or limits.RESULTS, limits.RESULTS)
        messages = self._scope.messages(self.session_id, limit=asked)
        found = _with_items(messages)
        if len(messages) == asked and (count is None or len(found) < count):
            return _with_items(self._all())
        return found

    def _all(self) -> list[Memory]:
        messages = self._scope.memories(kinds=["message"], session=self.session_id)
        return sorted(messages, key=lambda message: message.valid_from)


def _message(item: Any) -> dict[str, Any]:
    if not isinstance(item, Mapping):
        raise InvalidInput(f"An item must be a dict, not {type(item).__name__}.")
    held = {_ITEM: packed(item)}
    words = _words(item)
    if len(words) > limits.TEXT_CHARACTERS:
        raise LimitExceeded(
            f"An item has {len(words):,} characters of text, and the limit is {limits.TEXT_CHARACTERS:,}. "
            "Send it in several parts."
        )
    # What has no words is kept as a result that answers no call, which Reticent's own prompts leave out.
    message = {"role": item["role"], "content": words} if words else {"role": "tool", "tool_call_id": _ITEM}
    if fits(held):
        return message | {"metadata": held}
    if message["role"] != "assistant":
        # The roomiest field, and in a prompt only an assistant's counts.
        return message | {"tool_calls": [held]}
    moved: list[str] = []
    held = {_ITEM: packed(item, moved)}
    return message | {"content": SEPARATOR.join(moved) or words, "metadata": held}


def _words(item: Mapping[str, Any]) -> str:
    if item.get("type", "message") != "message" or item.get("role") not in _SPEAKING:
        return ""
    content = item.get("content")
    parts = content if isinstance(content, list | tuple) else [{"text": content}]
    texts = (part.get("text") or part.get("refusal") for part in parts if isinstance(part, Mapping))
    return "\n".join(text for text in texts if isinstance(text, str) and text.strip())


def _with_items(messages: list[Memory]) -> list[tuple[Memory, Any]]:
    return [(message, item) for message in messages if (item := _item(message)) is not None]


def _item(message: Memory) -> Any:
    plain = message.role in _SPEAKING and message.text.strip()
    # A revised message says what it says now, and not what its item did.
    if not (plain and message.version > 1):
        for held in (message.metadata, *(message.tool_calls or ())):
            if _ITEM in held:
                return unpacked(held[_ITEM], message.text)
    return {"role": message.role, "content": message.text} if plain else None


def _edge(items: list[Any], start: int) -> int:
    """Return the first place from `start` on that parts no result from its call, nor reasoning from its sequel."""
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
    for index in range(start, len(items)):
        if needs[index] < start:
            start = index + 1
    return start
