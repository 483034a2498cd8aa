"""A chat completion request, as far as the proxy must understand it. The rest passes through."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from reticent.answers.models import Preset
from reticent.answers.window import INSTRUCTING
from reticent.core.fields import Amount, Id, Label, MessageRole, storable
from reticent.core.validation import FailingFast, Input
from reticent.errors import InvalidInput
from reticent.memories.drafts import DEFAULT_SESSION, Draft, Message


class _Open(FailingFast):
    model_config = ConfigDict(extra="allow")


class ChatMessage(_Open):
    role: MessageRole
    content: str | list[dict[str, Any]] | None = None
    name: Label | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: Id | None = None

    @property
    def text(self) -> str:
        """Images and other parts reach the model, and are not stored."""
        if not isinstance(self.content, list):
            return self.content or ""
        return "\n".join(part["text"] for part in self.content if isinstance(part.get("text"), str))


class Completion(_Open):
    messages: list[ChatMessage] = Field(min_length=1)
    model: Label | None = None
    user: Id | None = None
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    max_tokens: Amount | None = None
    max_completion_tokens: Amount | None = None
    n: Amount | None = None

    @property
    def query(self) -> str:
        return next((message.text for message in reversed(self.messages) if message.role == "user"), "")

    def passed_on(self, system: str) -> dict[str, Any]:
        """Return the body for the model, with memory after the client's own instructions. The user's id stays here."""
        own = {"model", "user", "stream", "stream_options"}
        body = _sendable(self.model_dump(exclude_unset=True, exclude=own))
        first, *rest = body["messages"]
        if first["role"] in INSTRUCTING:
            return {
                **body,
                "messages": [{**first, "content": f"{storable(self.messages[0].text)}\n\n{system}"}, *rest],
            }
        return {**body, "messages": [{"role": "system", "content": system}, first, *rest]}

    def drafts(self, session: str, *, with_history: bool) -> tuple[list[Draft], str]:
        """Return what is new, which is what follows the last answer, and a digest of the whole conversation.

        Each gets a ref from all that led to it today, so a request that is sent twice stores nothing twice.
        """
        answers = [index for index, message in enumerate(self.messages) if message.role == "assistant"]
        first_new = 0 if with_history or not answers else answers[-1] + 1
        digest, drafts = hashlib.sha256(f"{session} {datetime.now(UTC).date()}".encode()), []
        for index, message in enumerate(self.messages):
            if message.role in INSTRUCTING:
                continue
            digest.update(
                json.dumps([message.role, message.name, message.text, message.tool_call_id]).encode()
            )
            if index >= first_new and (message.text.strip() or message.tool_calls or message.tool_call_id):
                fields = {"content": message.text, "speaker": message.name, "ref": digest.hexdigest()[:32]}
                fields |= message.model_dump(include={"role", "tool_calls", "tool_call_id"})
                drafts.append(Message.of(fields, named=f"messages[{index}]").draft(session))
        return drafts, digest.hexdigest()


def _sendable(body: dict[str, Any]) -> Any:
    """What cannot be sent as JSON in UTF-8 would count as the model's failure, and open its breaker for everyone."""
    try:
        return json.loads(storable(json.dumps(body, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError):
        raise InvalidInput("The body holds NaN or infinity, or nests too deeply. Send plain JSON.") from None


class ProxyOptions(Input):
    """What the request's headers say, beside the scope."""

    session: Id = DEFAULT_SESSION
    visibility: Literal["team"] | None = None
    store: bool = True
    preset: Preset = "default"
    template: Id = "default"
    budget: float | None = Field(None, ge=0, allow_inf_nan=False)
