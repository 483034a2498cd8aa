"""Converts the messages of the OpenAI, Anthropic and LangChain SDKs to the fields of `Message`.

It imports none of them. A message in Reticent's own form passes through unchanged.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError, ValidatorFunctionWrapHandler
from pydantic_core import PydanticCustomError

from reticent.core.validation import batch_items
from reticent.errors import InvalidInput
from reticent.memories.drafts import Message

OMITTED_KEY = "omitted_parts"

_ROLES = {"human": "user", "ai": "assistant", "function": "tool"}
_LANGCHAIN_TYPE = re.compile(r"(human|ai|system|tool|function|chat)(?:messagechunk)?", re.IGNORECASE)
_TEXT_TYPES = ("text", "input_text", "output_text", "refusal")
_CALL_TYPES = ("tool_use", "tool_call", "invalid_tool_call", "function_call", "custom_tool_call")
_REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
# A model's working. A marker for it in the text would show in prompts as part of the answer.
_WORKING = re.compile("reasoning|thinking|compaction|tool|_call|mcp_|program")
# Any other field of a dict is refused, since a misspelt `visibility` would change who may read the message.
_SDK_FIELDS = {
    *("name", "refusal", "annotations", "audio", "function_call", "parsed", "provider_specific_fields"),
    *("cache_control", "phase", "type", *_REASONING_FIELDS),
}
_TYPED_SDK_FIELDS = {
    *("id", "status", "model", "usage", "container", "context_management", "diagnostics"),
    *("stop_reason", "stop_sequence", "stop_details", "additional_kwargs", "response_metadata", "artifact"),
    *("usage_metadata", "invalid_tool_calls", "tool_call_chunks", "chunk_position", "example"),
    *("provider_data", *_SDK_FIELDS),
}


def validate_messages(batch: object, handler: ValidatorFunctionWrapHandler) -> Any:
    """Validate a list field of messages. An error names the caller's index, though messages may split or join."""
    converted: list[tuple[int, object]] = []
    for index, item in _join_output_items(batch_items(batch)):
        try:
            converted += [(index, fields) for fields in _convert(item)]
        except ValueError as error:
            raise _error_at((index,), "value_error", str(error)) from None
    try:
        return handler([fields for _, fields in converted])
    except ValidationError as error:
        first = error.errors()[0]
        location = (converted[int(first["loc"][0])][0], *first["loc"][1:])
        raise _error_at(location, first["type"], first["msg"]) from None


def messages_of(item: object, *, named: str) -> list[Message]:
    """Return what one message is stored as."""
    try:
        return [Message.of(fields, named=named) for fields in _convert(item)]
    except ValueError as error:
        raise InvalidInput(f"{named} {error}.") from None


def _convert(item: object) -> list[Any]:
    """Return the message's fields. Tool results inside a user's message come before it, as the tool's messages."""
    message = _unwrap(item)
    if not isinstance(message, dict):
        return [item]
    is_sdk = "type" in message or hasattr(item, "model_dump")
    fields = _own_fields(message, drops_unknown=hasattr(item, "model_dump"))
    extra = message.get("additional_kwargs")
    message = {**(extra if isinstance(extra, Mapping) else {}), **{k: v for k, v in message.items() if v}}
    content = _Content(fields.get("role"))
    content.read_message(message)
    results = [_result_message(result, fields) for result in content.results]
    if results and not (content.text or content.calls):
        return results
    fields = content.added_to(fields)
    if is_sdk and not (content.text or content.calls or fields.get("tool_call_id")):
        fields["content"] = f"[{content.omitted[0] if content.omitted else 'empty'}]"
    if _LANGCHAIN_TYPE.fullmatch(str(message.get("type"))) and message.get("id") and not fields.get("ref"):
        # A graph's state is sent again each turn. The content counts too, so that a reused id overwrites nothing.
        identity = ascii([message["id"], fields.get("role"), fields.get("user"), content.text, content.calls])
        fields["ref"] = hashlib.sha256(identity.encode()).hexdigest()[:32]
    return [*results, fields]


def as_tool_call(call: Mapping[str, Any]) -> dict[str, Any]:
    """Return a call from any of the SDKs in the form of OpenAI's chat completions."""
    id, name = call.get("call_id") or call.get("id") or call.get("name"), call.get("name")
    if call.get("type") == "custom_tool_call":
        return {"id": id, "type": "custom", "custom": {"name": name, "input": call.get("input")}}
    arguments: object = next(
        (call[key] for key in ("arguments", "args", "input") if call.get(key) is not None), {}
    )
    return {"id": id, "type": "function", "function": {"name": name, "arguments": _as_text(arguments)}}


@dataclass
class _Content:
    """What a message's parts hold. `omitted` names each part that is not stored."""

    role: object
    text: str = ""
    calls: list[Any] = field(default_factory=list)
    results: list[Mapping[str, Any]] = field(default_factory=list)
    omitted: list[str] = field(default_factory=list)
    _is_after_citation: bool = False

    def read_message(self, message: Mapping[str, Any]) -> None:
        for name in ("tool_calls", "invalid_tool_calls"):
            if not _is_list(calls := message.get(name, ())):
                raise ValueError(f"has {name} that are not a list")
            self.calls += map(_listed_call, calls)
        if isinstance(call := _plain(message.get("function_call")), Mapping) and not self.calls:
            self.calls.append(as_tool_call(call))
        if any(name in message for name in _REASONING_FIELDS):
            self.omitted.append("reasoning")
        self.read(message.get("content"))
        if isinstance(refusal := message.get("refusal"), str) and refusal not in self.text:
            self._add_text(refusal)
        if isinstance(audio := _plain(message.get("audio")), Mapping):
            self.read([str(audio.get("transcript") or ""), {"type": "audio"}])

    def read(self, content: Any) -> None:
        if content is None:
            return
        for part in map(_plain, content) if _is_list(content) else [_plain(content)]:
            if isinstance(part, str):
                self._add_text(part)
            elif isinstance(part, Mapping) and isinstance(part.get("type"), str):
                self._read_part(part["type"], part)
            elif self.role == "tool":
                self._add_text(_as_text(part))
            else:
                raise ValueError(
                    f"has content of the type {type(part).__name__}. Give a string, or a list of parts with a `type`"
                )

    def added_to(self, fields: dict[str, Any]) -> dict[str, Any]:
        fields = {**fields, "content": self.text, "tool_calls": self.calls or None}
        if self.omitted and isinstance(metadata := fields.get("metadata") or {}, Mapping):
            fields["metadata"] = {**metadata, OMITTED_KEY: self.omitted}
        return fields

    def _read_part(self, kind: str, part: Mapping[str, Any]) -> None:
        if kind in _TEXT_TYPES:
            if not isinstance(text := part.get("text", part.get("refusal")), str):
                raise ValueError(f"has a {kind} part with no text")
            self._add_text(text, is_cited=bool(part.get("citations")))
        elif kind in _CALL_TYPES and self.role == "assistant":
            call = as_tool_call(part)
            # LangChain has each call both in the content and in `tool_calls`.
            if not any(isinstance(other, Mapping) and other.get("id") == call["id"] for other in self.calls):
                self.calls.append(call)
        elif kind == "tool_result" and part.get("tool_use_id"):
            self.results.append(part)
        elif self.role == "tool" and not re.search("image|audio|video|file|document|screenshot", kind):
            self._add_text(_as_text(part))
        else:
            self._omit(kind, part)

    def _omit(self, kind: str, part: Mapping[str, Any]) -> None:
        """An attachment's text is left out too, as it is not the speaker's words."""
        label = _one_word(kind.removeprefix("input_").removesuffix("_url"))
        self.omitted.append(label)
        if self.role == "assistant" and _WORKING.search(kind):
            return
        details = part["file"] if isinstance(part.get("file"), Mapping) else part
        name = details.get("filename") or details.get("title")
        self._add_text(f"[{label}: {_one_word(name)}]" if name else f"[{label}]")

    def _add_text(self, text: str, *, is_cited: bool = False) -> None:
        # Anthropic cuts a sentence into blocks around each citation.
        separator = "\n" if self.text and text and not (is_cited or self._is_after_citation) else ""
        self.text += separator + text
        self._is_after_citation = is_cited


def _unwrap(item: object) -> object:
    """Return a dict with a chat message's fields, if the item is any kind of message."""
    if isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str):
        return {"role": item[0], "content": item[1]}
    if isinstance(item, Message) or not isinstance(message := _plain(item), Mapping):
        return item
    if "choices" in message or message.get("object") == "response":
        raise ValueError("is a whole response. Give its `choices[0].message`, or the items of its `output`")
    own = {name: value for name, value in message.items() if name in Message.model_fields}
    # LangChain's `messages_to_dict` and `dumpd`.
    for wrapper in ("data", "kwargs"):
        if "type" in message and isinstance(inner := message.get(wrapper), Mapping):
            rest = {k: v for k, v in message.items() if k not in (wrapper, "lc", "id")}
            return {**rest, **inner}
    if not _is_output_item(message):
        return dict(message)
    if message["type"].endswith("_output"):
        call_id = message.get("call_id") or message.get("id")
        return own | {"role": "tool", "tool_call_id": call_id, "content": message.get("output")}
    return own | {"type": "message", "role": "assistant", "content": [message]}


def _is_output_item(message: Mapping[str, Any]) -> bool:
    """Whether it is an item of the Responses API other than a message: reasoning, a tool call or its output."""
    kind = message.get("type")
    is_item = isinstance(kind, str) and not _LANGCHAIN_TYPE.fullmatch(kind) and _WORKING.search(kind)
    return bool(is_item) and kind != "tool_result" and "role" not in message


def _join_output_items(items: list[object]) -> list[tuple[int, object]]:
    """Make the reasoning and built-in tool calls of a response part of the message or call that they lead to."""
    joined: list[tuple[int, object]] = []
    working: list[tuple[int, Any]] = []
    for index, item in enumerate(items):
        plain: Any = item if isinstance(item, Message) else _plain(item)
        kind = plain.get("type") if isinstance(plain, Mapping) else None
        is_item = isinstance(kind, str) and _is_output_item(plain) and not kind.endswith("_output")
        if is_item and kind not in _CALL_TYPES:
            working.append((index, plain))
            continue
        if working and (is_item or (kind == "message" and plain.get("role") == "assistant")):
            message: Any = _unwrap(plain)
            content = message.get("content") or []
            parts = [*(part for _, part in working), *(content if _is_list(content) else [content])]
            item, working = {**message, "content": parts}, []
        joined += [*working, (index, item)]
        working = []
    return joined + working


def _own_fields(message: dict[str, Any], *, drops_unknown: bool) -> dict[str, Any]:
    """Return the fields other than the content, with any unknown ones for `Message` to refuse."""
    kind = message.get("type")
    langchain = _LANGCHAIN_TYPE.fullmatch(str(kind))
    known = _TYPED_SDK_FIELDS if langchain or kind == "message" else _SDK_FIELDS
    if kind is not None and known is _SDK_FIELDS:
        raise ValueError(f"has the type {str(kind)[:60]!r}, which is not that of a message")
    fields = {
        name: value
        for name, value in message.items()
        if name in Message.model_fields
        or not (drops_unknown or name in known or (value is None and (kind or "refusal" in message)))
    }
    role = message.get("role") or (langchain and langchain[1].lower())
    if role == "function":
        fields.setdefault("tool_call_id", message.get("name"))
    if fields.get("tool_call_id") and role in (None, "user"):
        role = "tool"
    if isinstance(role, str):
        fields["role"] = _ROLES.get(role, role)
    if message.get("name") and not fields.get("speaker"):
        fields["speaker"] = message["name"]
    return fields


def _result_message(result: Mapping[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    content, id = _Content("tool"), result["tool_use_id"]
    content.read(["[error]"] if result.get("is_error") else None)
    content.read(result.get("content"))
    fields = {**outer, "role": "tool", "tool_call_id": id, "speaker": None}
    return content.added_to(fields | ({"ref": f"{outer['ref']}:{id}"} if outer.get("ref") else {}))


def _listed_call(listed: object) -> object:
    call = _plain(listed)
    if isinstance(call, Mapping) and call.keys() >= {"name", "args"}:
        return as_tool_call(call)
    if isinstance(call, Mapping) and isinstance(function := call.get("function"), Mapping):
        # OpenAI's `parse` adds this, and its API refuses it.
        return {**call, "function": {k: v for k, v in function.items() if k != "parsed_arguments"}}
    return call


def _plain(value: Any) -> Any:
    """The SDKs' objects are all pydantic models."""
    return value.model_dump(exclude_none=True, warnings=False) if hasattr(value, "model_dump") else value


def _is_list(value: object) -> bool:
    is_single = isinstance(value, str | bytes | Mapping) or hasattr(value, "model_dump")
    return isinstance(value, Iterable) and not is_single


def _as_text(value: object) -> str:
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        raise ValueError("holds a tool's arguments or result that cannot be written as JSON") from None


def _one_word(name: object) -> str:
    """A file's name may be anyone's words, so it must not read as a sentence of the speaker's."""
    return re.sub(r"[^\w.-]+", "_", str(name))


def _error_at(location: tuple[int | str, ...], kind: str, message: str) -> ValidationError:
    error = PydanticCustomError(kind, "{message}", {"message": message})
    return ValidationError.from_exception_data("messages", [{"type": error, "loc": location, "input": None}])
