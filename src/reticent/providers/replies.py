"""A chat model's reply, from a completion or assembled from a stream."""

from dataclasses import dataclass, field
from typing import Any, Self

from reticent.errors import Unavailable


@dataclass
class Reply:
    model: str
    text: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    finish_reason: str | None = None
    usage: dict[str, Any] = field(default_factory=dict)
    # The endpoint's response, unless it was streamed.
    body: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_completion(cls, model: str, body: dict[str, Any]) -> Self:
        reply = cls(model, body=body)
        reply.add(body)
        if not (reply.text or reply.tool_calls or reply.finish_reason):
            raise Unavailable("Its answer had no message.")
        return reply

    @property
    def has_begun(self) -> bool:
        return bool(self.text or self.tool_calls or self.finish_reason)

    def add(self, chunk: dict[str, Any]) -> dict[str, Any]:
        """Merge in the first choice of a chunk, or of a whole completion, and return the chunk."""
        try:
            self.usage = dict(chunk.get("usage") or self.usage)
            for choice in chunk.get("choices") or ():
                if choice.get("error") or choice.get("finish_reason") == "error":
                    raise Unavailable("Its answer carried an error.")
                if not choice.get("index"):
                    self._add(choice.get("delta") or choice.get("message") or {})
                    self.finish_reason = choice.get("finish_reason") or self.finish_reason
        except (AttributeError, TypeError, ValueError, IndexError):
            raise Unavailable("Its answer is not in OpenAI's format. Check the URL.") from None
        return chunk

    def _add(self, message: dict[str, Any]) -> None:
        self.text += message.get("content") or message.get("refusal") or ""
        for piece in message.get("tool_calls") or ():
            index = piece.get("index", len(self.tool_calls))
            if index == len(self.tool_calls):
                self.tool_calls.append(
                    {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
                )
            call = self.tool_calls[index]
            call["id"] = piece.get("id") or call["id"]
            for part in ("name", "arguments"):
                call["function"][part] += (piece.get("function") or {}).get(part) or ""
