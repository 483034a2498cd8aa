"""A client's chat completion request: what the proxy sends on from it, and what it stores."""

import hashlib
import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import ConfigDict, Field

from reticent.answers.window import SYSTEM_ROLES
from reticent.core.escaping import PROMPT_TAGS, escape_tags
from reticent.core.fields import Amount, Id, Label, MessageRole, make_storable
from reticent.core.principal import Principal
from reticent.core.validation import FailingFast
from reticent.errors import InvalidInput
from reticent.memories.drafts import Draft, Message
from reticent.memories.sdk_messages import OMITTED_KEY
from reticent.requests.values import REMOVED

if TYPE_CHECKING:
    from reticent.answers.assembly import Prompt


_Content = str | list[dict[str, Any]] | None
_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")
_PART_KINDS = ("image", "audio", "video", "file", "refusal")
_UNSENT_TAGS = ("chained", "message", "recent_messages", "user_text")


class Origin(NamedTuple):
    """When a turn was said, and the client's id for it, if the client gives them."""

    at: datetime | None = None
    ref: str | None = None


class _PassThrough(FailingFast):
    """Fields that the proxy does not know pass through to the model."""

    model_config = ConfigDict(extra="allow")


class ChatMessage(_PassThrough):
    role: MessageRole
    content: _Content = None
    name: Label | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: Id | None = None

    @property
    def text(self) -> str:
        """Images and other parts reach the model, and are not stored."""
        if not isinstance(self.content, list):
            return self.content or ""
        return "\n".join(part["text"] for part in self.content if isinstance(part.get("text"), str))

    @property
    def omitted_parts(self) -> list[str]:
        """The kinds of the parts that are not text."""
        parts = self.content if isinstance(self.content, list) else ()
        kinds = (
            str(part.get("type")).removeprefix("input_").removesuffix("_url")
            for part in parts
            if "text" not in part
        )
        return [kind if kind in _PART_KINDS else "other" for kind in kinds]

    @property
    def is_storable(self) -> bool:
        return self.role not in SYSTEM_ROLES and bool(
            self.text.strip() or self.tool_calls or self.tool_call_id or self.omitted_parts
        )

    def with_text(self, text: str) -> "ChatMessage":
        """Return a copy with other text, and the same cache marks. A forgotten message loses its images too."""
        if not isinstance(self.content, list):
            return self.model_copy(update={"content": text})
        marks = {name: part[name] for part in self.content for name in _CACHE_MARKS if name in part}
        others = [] if text == REMOVED else [part for part in self.content if "text" not in part]
        parts = [*others, {"type": "text", "text": text, **marks}]
        return self.model_copy(update={"content": parts if others or marks else text})


class Completion(_PassThrough):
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

    @property
    def history_length(self) -> int:
        """The number of messages up to the last answer. Those after it are new."""
        return max(
            (n for n, message in enumerate(self.messages, 1) if message.role == "assistant"), default=0
        )

    @property
    def query_index(self) -> int | None:
        return max((n for n, message in enumerate(self.messages) if message.role == "user"), default=None)

    def with_texts(self, texts: dict[int, str]) -> "Completion":
        """Return a copy in which the messages at these indexes have other content."""
        messages = [
            m.with_text(texts[n]) if texts.get(n, m.text) != m.text else m
            for n, m in enumerate(self.messages)
        ]
        return self.model_copy(update={"messages": messages})

    def upstream_body(self, prompt: "Prompt") -> dict[str, Any]:
        """Return the body for the model. The user's id is not sent.

        What is stable follows the client's own instructions, and what depends on the query starts the last user
        message. Everything before that message is thus the same as in the last turn, and providers cache it.
        """
        omitted = {"model", "user", "stream", "stream_options"}
        body = _sendable(self.model_dump(exclude_unset=True, exclude=omitted))
        # A tag that the proxy never sends may be the client's own.
        tags = [*(tag for tag in PROMPT_TAGS if tag not in _UNSENT_TAGS), *prompt.own_sections]
        messages = [
            _escape_message(m, tags) if m["role"] in ("user", "tool") else m for m in body["messages"]
        ]
        system = prompt.system
        if prompt.preamble and self.query_index is None:
            system += f"\n\n{prompt.preamble}"
        elif prompt.preamble and self.query_index is not None:
            query = messages[self.query_index]
            query["content"] = _join_content(prompt.preamble, query.get("content"))
        if messages[0]["role"] in SYSTEM_ROLES:
            messages[0]["content"] = _join_content(messages[0].get("content"), system)
        else:
            messages.insert(0, {"role": "system", "content": system})
        return {**body, "messages": messages}

    def drafts(
        self, session: str, principal: Principal, origin: Origin, *, with_history: bool
    ) -> tuple[list[Draft], str]:
        """Return the messages after the last answer (or all, `with_history`), and a digest of the conversation.

        Each one's ref is a hash of the messages up to it, and of the turn's ref or else its date. A repeat thus stores
        nothing twice.
        """
        first_new = 0 if with_history else self.history_length
        occasion = origin.ref or (origin.at or datetime.now(UTC)).date()
        digest, drafts = hashlib.sha256(f"{session} {occasion}".encode()), []
        # Projects, agents and a chat's users share a session's refs, and the same words from another are no repeat.
        digest.update(
            json.dumps([*map(principal.scope_value, ("user", "agent", "project", "branch"))]).encode()
        )
        for index, message in enumerate(self.messages):
            if message.role in SYSTEM_ROLES:
                continue
            digest.update(
                json.dumps([message.role, message.name, message.text, message.tool_call_id]).encode()
            )
            if index >= first_new and message.is_storable:
                fields: dict[str, Any] = {
                    "content": message.text,
                    "speaker": message.name,
                    "at": origin.at,
                    "ref": digest.hexdigest()[:32],
                }
                fields |= message.model_dump(include={"role", "tool_calls", "tool_call_id"})
                if omitted := message.omitted_parts:
                    fields["content"] = message.text if message.text.strip() else f"[{omitted[0]}]"
                    fields["metadata"] = {OMITTED_KEY: omitted}
                drafts.append(Message.of(fields, named=f"messages[{index}]").draft(session))
        return drafts, digest.hexdigest()


def _escape_message(message: dict[str, Any], tags: list[str]) -> dict[str, Any]:
    content = message.get("content")
    if isinstance(content, str):
        return {**message, "content": escape_tags(content, tags)}
    for part in content or ():
        if isinstance(part.get("text"), str):
            part["text"] = escape_tags(part["text"], tags)
    return message


def _join_content(*contents: _Content) -> _Content:
    """Content that is a list stays one, so that its images and its cache marks reach the model."""
    if not any(isinstance(content, list) for content in contents):
        return "\n\n".join(content for content in contents if isinstance(content, str) and content)
    return [
        part
        for content in filter(None, contents)
        for part in ([{"type": "text", "text": content}] if isinstance(content, str) else content)
    ]


def _sendable(body: dict[str, Any]) -> Any:
    """A body that cannot be encoded would count as the model's failure, and open its circuit breaker for everyone."""
    try:
        return json.loads(make_storable(json.dumps(body, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError):
        raise InvalidInput("The body holds NaN or infinity, or nests too deeply. Send plain JSON.") from None
