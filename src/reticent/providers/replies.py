"""A chat model's reply, from a completion or assembled from a stream."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from reticent.errors import Unavailable

# Providers disagree on where a message has its reasoning.
REASONING_FIELDS = ("reasoning_content", "reasoning")
# The field that holds a tool call's input, by the call's type.
CALL_INPUTS = {"function": "arguments", "custom": "input"}


@dataclass
class Reply:
    model: str
    text: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    finish_reason: str | None = None
    usage: dict[str, Any] = field(default_factory=dict)
    # The endpoint's response, unless it was streamed.
    body: dict[str, Any] = field(default_factory=dict)
    has_reasoned: bool = False

    @classmethod
    def from_completion(cls, model: str, body: dict[str, Any]) -> Self:
        reply = cls(model, body=body)
        reply.add(body)
        if not (reply.text or reply.tool_calls or reply.finish_reason):
            raise Unavailable("Its answer had no message.")
        return reply

    @property
    def is_empty(self) -> bool:
        return not (self.tool_calls or self.text.strip())

    def error_if_empty(self) -> Unavailable:
        if self.finish_reason == "length":
            return Unavailable(
                f"The model {self.model!r} used up its output tokens before it answered, as reasoning can. Raise "
                "max_output_tokens or RETICENT_LLM_MAX_OUTPUT_TOKENS, or lower RETICENT_LLM_REASONING_EFFORT."
            )
        cause = ": the provider's filter held it back" if self.finish_reason == "content_filter" else ""
        return Unavailable(f"The model {self.model!r} gave an empty answer{cause}.")

    def add(self, chunk: dict[str, Any]) -> dict[str, Any]:
        """Merge in the first choice of a chunk, or of a whole completion, and return the chunk."""
        try:
            self.usage = dict(chunk.get("usage") or self.usage)
            for choice in chunk.get("choices") or ():
                if choice.get("error") or choice.get("finish_reason") == "error":
                    raise Unavailable("Its answer carried an error.")
                if not choice.get("index"):
                    self.finish_reason = choice.get("finish_reason") or self.finish_reason
            for message in messages_in(chunk):
                self._add(message)
        except (AttributeError, TypeError, ValueError, LookupError):
            raise Unavailable("Its answer is not in OpenAI's format. Check the URL.") from None
        return chunk

    def token_count(self, name: str, part: str | None = None) -> int:
        """Return a count that the provider reported, such as `prompt_tokens` or its `cached_tokens`, or else 0."""
        counts = self.usage.get(f"{name}_details") if part else self.usage
        count = counts.get(part or name) if isinstance(counts, dict) else None
        return count if isinstance(count, int) and 0 < count < 2**30 else 0

    def _add(self, message: Mapping[str, Any]) -> None:
        self.text += text_of(message) or message.get("refusal") or ""
        self.has_reasoned |= bool(reasoning_of(message) or message.get("reasoning_details"))
        for piece in message.get("tool_calls") or ():
            index = piece.get("index", len(self.tool_calls))
            if index == len(self.tool_calls):
                kind = "custom" if piece.get("custom") or piece.get("type") == "custom" else "function"
                self.tool_calls.append({"id": "", "type": kind, kind: {"name": "", CALL_INPUTS[kind]: ""}})
            call = self.tool_calls[index]
            call["id"] = piece.get("id") or call["id"]
            for part in call[call["type"]]:
                call[call["type"]][part] += (piece.get(call["type"]) or {}).get(part) or ""


def messages_in(chunk: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Yield the first choice's message, or its piece of one."""
    for choice in chunk.get("choices") or ():
        if not choice.get("index"):
            yield choice.get("delta") or choice.get("message") or {}


def text_of(message: Mapping[str, Any]) -> str:
    """Mistral's content is a list of parts."""
    return _joined(message.get("content"))


def reasoning_of(message: Mapping[str, Any]) -> str:
    parts = content if isinstance(content := message.get("content"), list) else []
    thinking = "".join(_joined(part.get("thinking")) for part in parts)
    fields = (message.get(name) for name in REASONING_FIELDS)
    return next((text for text in fields if text and isinstance(text, str)), thinking)


def _joined(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part.get("text") or "" for part in content if part.get("type", "text") == "text")
