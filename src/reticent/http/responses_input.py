"""Translates a request of OpenAI's Responses API to a chat completion, which any model's endpoint takes."""

from typing import Any

from pydantic import ConfigDict, Field

from reticent.core.fields import Amount, Id, Label, MessageRole
from reticent.core.validation import FailingFast, validate, without_nulls
from reticent.errors import InvalidInput
from reticent.memories.sdk_messages import as_tool_call
from reticent.providers.replies import REASONING_FIELDS

Json = dict[str, Any]

_UNSUPPORTED = {
    "conversation": "Use `previous_response_id`, or send the earlier items in `input`.",
    "prompt": "Send its text as `instructions`.",
    "background": "Use `stream` for a long answer.",
    "context_management": "Shorten `input` yourself: what you leave out can still be recalled.",
    "top_logprobs": "Use /v1/chat/completions.",
}
# These govern only what OpenAI's own servers add or keep.
_UNSENT = ("include", "truncation", "max_tool_calls", "stream_options", "metadata")
_TEXT_TYPES = ("input_text", "output_text", "text", "refusal")


class _Open(FailingFast):
    model_config = ConfigDict(extra="allow")


class _Item(_Open):
    type: str | None = None
    id: str | None = None
    role: MessageRole | None = None
    content: str | list[Json] | None = None
    call_id: Id | None = None
    output: str | list[Json] | None = None


class _TextOptions(_Open):
    format: Json | None = None
    verbosity: str | None = None


class ResponsesRequest(_Open):
    """Fields that the proxy does not know pass through to the model."""

    input: str | list[Json] = Field(min_length=1)
    instructions: str | None = None
    previous_response_id: Id | None = None
    model: Label | None = None
    user: Id | None = None
    stream: bool | None = None
    max_output_tokens: Amount | None = None
    reasoning: Json | None = None
    text: _TextOptions | None = None
    tools: list[Json] | None = None
    tool_choice: str | Json | None = None
    parallel_tool_calls: bool | None = None

    @property
    def has_system_input(self) -> bool:
        return isinstance(self.input, list) and any(
            item.get("role") in ("system", "developer") for item in self.input
        )

    def as_completion(self) -> Json:
        others = self.model_extra or {}
        for name, fix in _UNSUPPORTED.items():
            if others.get(name):
                raise InvalidInput(f"`{name}` is not supported. {fix}")
        items = [{"role": "user", "content": self.input}] if isinstance(self.input, str) else self.input
        system = [{"role": "system", "content": self.instructions}] if self.instructions else []
        text = self.text or _TextOptions()
        body = {name: value for name, value in others.items() if name not in (*_UNSUPPORTED, *_UNSENT)} | {
            "messages": [*system, *_messages(items)],
            "model": self.model,
            "stream": self.stream,
            "max_tokens": self.max_output_tokens,
            "reasoning_effort": (self.reasoning or {}).get("effort"),
            "response_format": text.format and _nested(text.format),
            "verbosity": text.verbosity,
        }
        # Chat completions refuse the tools' options if there are no tools.
        if self.tools:
            body["tools"] = [_tool(tool) for tool in self.tools]
            body["tool_choice"] = _tool_choice(self.tool_choice)
            body["parallel_tool_calls"] = self.parallel_tool_calls
        return without_nulls(body)


def _messages(items: list[Json]) -> list[Json]:
    """The text, the calls and the reasoning of one response become one assistant message."""
    messages: list[Json] = []
    reasoning: Json = {}
    for index, given in enumerate(items):
        item: _Item = validate(_Item, given, named := f"input[{index}]")
        if item.type == "reasoning":
            reasoning = _own_reasoning(item)
        elif item.type in ("function_call", "custom_tool_call"):
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            messages[-1].setdefault("tool_calls", []).append(as_tool_call(given))
            messages[-1] |= reasoning
        elif item.type in ("function_call_output", "custom_tool_call_output") and item.call_id:
            messages.append(
                {"role": "tool", "tool_call_id": item.call_id, "content": _text(item.output, named)}
            )
            reasoning = {}
        elif item.type not in (None, "message") or item.role is None:
            raise InvalidInput(
                f"{named} is not a message, reasoning, a function call or a call's output. Send each item whole, "
                "with its `role` or `call_id`."
            )
        elif item.role == "assistant" and messages and messages[-1].get("tool_calls"):
            said = (messages[-1].get("content"), _text(item.content, named))
            messages[-1]["content"] = "".join(filter(None, said))
        elif item.role == "assistant":
            messages.append({"role": "assistant", "content": _text(item.content, named)})
        else:
            # Few servers but OpenAI's know the role `developer`.
            role = "system" if item.role == "developer" else item.role
            messages.append({"role": role, "content": _content(item.content, named)})
            reasoning = {}
    _drop_earlier_reasoning(messages)
    return messages


def _own_reasoning(item: _Item) -> Json:
    """Some models need their reasoning back with a call's result. The item's id names the field that it came in."""
    name = (item.id or "").removeprefix("rs_").rpartition("_")[0]
    parts = item.content if isinstance(item.content, list) else []
    return {name: "".join(str(part.get("text", "")) for part in parts)} if name in REASONING_FIELDS else {}


def _drop_earlier_reasoning(messages: list[Json]) -> None:
    """That of earlier turns could repeat what has since been forgotten."""
    last = max((index for index, message in enumerate(messages) if message["role"] == "user"), default=0)
    for message in messages[:last]:
        for name in REASONING_FIELDS:
            message.pop(name, None)


def _text(content: str | list[Json] | None, named: str) -> str:
    parts = _content(content, named)
    if isinstance(parts, str):
        return parts
    if any(part["type"] != "text" for part in parts):
        raise InvalidInput(f"{named} may hold only text. Send an image or a file in a user's message.")
    return "".join(part["text"] for part in parts)


def _content(content: str | list[Json] | None, named: str) -> str | list[Json]:
    return [_part(part, named) for part in content] if isinstance(content, list) else content or ""


def _part(part: Json, named: str) -> Json:
    kind, marks = part.get("type"), _only(part, "cache_control", "prompt_cache_breakpoint")
    if kind in _TEXT_TYPES and isinstance(text := part.get("text", part.get("refusal")), str):
        return {"type": "text", "text": text, **marks}
    if kind == "input_image" and part.get("image_url"):
        return {
            "type": "image_url",
            "image_url": {"url": part["image_url"], **_only(part, "detail")},
            **marks,
        }
    if kind == "input_file" and (part.get("file_data") or part.get("file_id")):
        return {"type": "file", "file": _only(part, "file_data", "file_id", "filename"), **marks}
    if kind == "input_audio":
        return part
    raise InvalidInput(
        f"{named} has a part that cannot be sent. Give text, an image with `image_url`, a file with `file_data` "
        "or `file_id`, or audio."
    )


def _tool(tool: Json) -> Json:
    if tool.get("type") not in ("function", "custom"):
        raise InvalidInput(
            f"The tool {str(tool.get('type'))[:60]!r} is not supported. Use tools of the type function or custom."
        )
    fields = _only(tool, "type", "name", "description", "parameters", "strict")
    if isinstance(grammar := tool.get("format"), dict):
        fields["format"] = _nested(grammar)
    return _nested(fields) | _only(tool, "cache_control")


def _tool_choice(choice: str | Json | None) -> str | Json | None:
    if not isinstance(choice, dict):
        return choice
    if "tools" in choice:
        allowed = validate(list[Json], choice["tools"], "tool_choice.tools")
        choice = {**choice, "tools": [_tool(tool) for tool in allowed]}
    return _nested(choice)


def _nested(flat: Json) -> Json:
    """Chat completions put the fields of a tool or a format under its type's name."""
    fields = {name: value for name, value in flat.items() if name != "type"}
    return {"type": flat.get("type"), str(flat.get("type")): fields} if fields else flat


def _only(fields: Json, *names: str) -> Json:
    return without_nulls({name: fields.get(name) for name in names})
