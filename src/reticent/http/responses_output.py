"""Translates a chat completion, whole or streamed, to a response of OpenAI's Responses API and its events."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from reticent.http.responses_input import Json, ResponsesRequest
from reticent.providers.replies import (
    CALL_INPUTS,
    REASONING_FIELDS,
    Reply,
    messages_in,
    reasoning_of,
    text_of,
)

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
_ECHOED = (
    "instructions",
    "max_output_tokens",
    "metadata",
    "previous_response_id",
    "reasoning",
    "temperature",
    "top_p",
    "user",
)


@dataclass
class _Output:
    """An output item that is being written. Its text grows in `holder[key]`: the item itself, or its one part."""

    index: int
    item: Json
    holder: Json
    key: str
    event_name: str
    is_done: bool = False
    place: Json = field(init=False)

    def __post_init__(self) -> None:
        self.place = {"item_id": self.item["id"], "output_index": self.index}
        self.place |= {"content_index": 0} if self.has_part else {}

    @property
    def has_part(self) -> bool:
        return self.holder is not self.item


class ResponseWriter:
    """Each event must be sent before the next is asked for, since later ones change the same items."""

    def __init__(self, request: ResponsesRequest) -> None:
        self._reply = Reply(request.model or "auto")
        self._outputs: list[_Output] = []
        self._open: dict[str | int, _Output] = {}
        self._numbers = itertools.count()
        self.response: Json = {
            **{name: value for name, value in request if name in _ECHOED and value is not None},
            "text": {"format": (request.text and request.text.format) or {"type": "text"}},
            **{"id": f"resp_{uuid4().hex}", "object": "response", "created_at": int(time.time())},
            **{"model": self._reply.model, "status": "in_progress", "output": [], "usage": None},
            **{"error": None, "incomplete_details": None, "tools": request.tools or []},
            "tool_choice": request.tool_choice or "auto",
            "parallel_tool_calls": request.parallel_tool_calls is not False,
        }

    def whole(self, completion: Json) -> Json:
        for _ in itertools.chain(self.add(completion), self.finish()):
            pass
        return self.response

    def begin(self) -> Iterator[Json]:
        yield self._event("created", response=self.response)
        yield self._event("in_progress", response=self.response)

    def add(self, chunk: Json) -> Iterator[Json]:
        self._reply.add(chunk)
        self.response["model"] = chunk.get("model") or self.response["model"]
        for piece in messages_in(chunk):
            if reasoning := reasoning_of(piece):
                # The id says in which field to send it back. Mistral's has none.
                source = next((name for name in REASONING_FIELDS if piece.get(name)), "part")
                item = {"id": f"rs_{source}_{uuid4().hex}", "type": "reasoning", "summary": []}
                yield from self._write_part(item, {"type": "reasoning_text", "text": ""}, "text", reasoning)
            if text := text_of(piece):
                part = {"type": "output_text", "text": "", "annotations": [], "logprobs": []}
                yield from self._write_part(_new_message(), part, "text", text)
            elif refusal := piece.get("refusal"):
                yield from self._write_part(
                    _new_message(), {"type": "refusal", "refusal": ""}, "refusal", refusal
                )
        for index, call in enumerate(self._reply.tool_calls):
            yield from self._write_call(index, call)

    def finish(self) -> Iterator[Json]:
        reply, reason = self._reply, _INCOMPLETE.get(self._reply.finish_reason or "")
        status = "incomplete" if reason else "completed"
        for index, call in enumerate(reply.tool_calls):
            yield from self._write_call(index, call, is_last=True)
        for output in self._outputs:
            yield from self._close(output, status)
        input_tokens, output_tokens = (
            reply.token_count("prompt_tokens"),
            reply.token_count("completion_tokens"),
        )
        cache = {
            name: reply.token_count("prompt_tokens", name) for name in ("cached_tokens", "cache_write_tokens")
        }
        self.response |= {"status": status, "incomplete_details": {"reason": reason} if reason else None}
        self.response["usage"] = {
            "input_tokens": input_tokens,
            "input_tokens_details": cache,
            "output_tokens": output_tokens,
            "output_tokens_details": {
                "reasoning_tokens": reply.token_count("completion_tokens", "reasoning_tokens")
            },
            "total_tokens": input_tokens + output_tokens,
        }
        yield self._event(status, response=self.response)

    def fail(self, message: str) -> Iterator[Json]:
        error = {"code": "server_error", "message": message}
        self.response |= {"status": "failed", "error": error}
        yield self._event("failed", response=self.response)
        # OpenAI's clients raise only on an event that has `error`.
        yield {**self._event("error"), "type": "error", **error, "error": error}

    def _write_part(self, item: Json, part: Json, key: str, text: str) -> Iterator[Json]:
        """`item` and `part` are used only if no output of the part's type is open."""
        if (kind := part["type"]) not in self._open:
            yield from self._start(kind, _Output(len(self._outputs), item, part, key, kind))
        yield self._append(self._open[kind], text)

    def _write_call(self, index: int, call: Json, *, is_last: bool = False) -> Iterator[Json]:
        kind = call["type"]
        name, key = call[kind]["name"], CALL_INPUTS[kind]
        if index not in self._open:
            # The name too may come in pieces, and is whole once the input starts.
            if not (call[kind][key] or is_last):
                return
            item_type = "function_call" if kind == "function" else "custom_tool_call"
            item = {"id": f"fc_{uuid4().hex}", "type": item_type, "name": name, key: ""}
            item["call_id"] = call["id"] or f"call_{uuid4().hex}"
            yield from self._start(index, _Output(len(self._outputs), item, item, key, f"{item_type}_{key}"))
        output = self._open[index]
        if new := call[kind][key][len(output.holder[key]) :]:
            yield self._append(output, new)

    def _start(self, slot: str | int, output: _Output) -> Iterator[Json]:
        if reasoning := self._open.pop("reasoning_text", None):
            yield from self._close(reasoning, "completed")
        self._open[slot] = output
        self._outputs.append(output)
        self.response["output"].append(output.item)
        output.item |= {"status": "in_progress", **({"content": []} if output.has_part else {})}
        yield self._event("output_item.added", output_index=output.index, item=output.item)
        if output.has_part:
            output.item["content"].append(output.holder)
            yield self._event("content_part.added", **output.place, part=output.holder)

    def _append(self, output: _Output, text: str) -> Json:
        output.holder[output.key] += text
        return self._text_event(output, "delta", delta=text)

    def _close(self, output: _Output, status: str) -> Iterator[Json]:
        if output.is_done:
            return
        output.is_done, output.item["status"] = True, status
        yield self._text_event(output, "done", **{output.key: output.holder[output.key]})
        if output.has_part:
            yield self._event("content_part.done", **output.place, part=output.holder)
        yield self._event("output_item.done", output_index=output.index, item=output.item)

    def _text_event(self, output: _Output, step: str, **fields: Any) -> Json:
        fields |= {"logprobs": []} if output.event_name == "output_text" else {}
        return self._event(f"{output.event_name}.{step}", **output.place, **fields)

    def _event(self, name: str, **fields: Any) -> Json:
        return {"type": f"response.{name}", "sequence_number": next(self._numbers), **fields}


def _new_message() -> Json:
    return {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant"}
