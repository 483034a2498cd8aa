"""Lets a client of the Responses API continue a conversation by `previous_response_id`.

A response is kept as an outline that names its stored messages and holds no text. The history is read again for each
request, so it has only what the room may read now, and nothing that was forgotten.
"""

import hashlib
import json
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, PrivateAttr

from reticent.answers.completions import ChatMessage, Completion, Origin
from reticent.answers.models import Answer
from reticent.answers.resent import EMPTY_INPUTS
from reticent.answers.streaming import AnswerStream, Chunk
from reticent.answers.window import SYSTEM_ROLES
from reticent.core.call import Call
from reticent.core.fields import Id, MessageRole
from reticent.core.principal import Principal
from reticent.core.validation import Input, without_nulls
from reticent.db.database import Json
from reticent.errors import InvalidInput
from reticent.memories.drafts import Draft
from reticent.memories.models import Memory
from reticent.providers.replies import CALL_INPUTS, Reply
from reticent.requests.values import REMOVED

_KEPT_DAYS = 30
_SEND_HISTORY = "Send the earlier items in `input`."
_NO_MEDIA = (
    "The images, files and audio of this conversation's earlier messages are no longer available to you."
)


class ResponseLink(Input):
    id: Id
    previous_id: Id | None = None
    # Unlike `instructions`, these are meant to hold for the rest of the conversation.
    has_system_input: bool = False


class _Entry(BaseModel):
    """One message. `calls` have no arguments, and `id` is None if only a placeholder may be sent."""

    id: str | None
    role: MessageRole
    calls: list[dict[str, Any]] | None = None
    call_id: str | None = None

    @property
    def is_tool_use(self) -> bool:
        return bool(self.calls or self.call_id)

    def as_message(self, memory: Memory | None) -> ChatMessage:
        calls, text = (memory.tool_calls, memory.text) if memory else (self.calls, REMOVED)
        fields = {"role": self.role, "tool_calls": calls or None, "tool_call_id": self.call_id}
        return ChatMessage.model_validate(
            without_nulls(fields | {"content": None if calls and not text else text})
        )


class _Outline(BaseModel):
    entries: list[_Entry] = []
    # What the requests held and Reticent does not store.
    had_media: bool = False
    had_system_input: bool = False
    had_unstored_history: bool = False
    # Whether a request had something forgotten, which the tool use before it may repeat.
    has_forgotten: bool = False


class _Continued(Completion):
    """Its history is stored already, and everything after that is new, answers too."""

    _stored_length: int = PrivateAttr(0)

    @property
    def history_length(self) -> int:
        return self._stored_length

    def drafts(
        self, session: str, principal: Principal, origin: Origin, *, with_history: bool
    ) -> tuple[list[Draft], str]:
        return super().drafts(session, principal, origin, with_history=False)


@dataclass(frozen=True)
class Continuation:
    """One request. `completion` has the earlier messages that `outline` names, and then the request's own."""

    call: Call
    link: ResponseLink
    session: str
    completion: Completion
    outline: _Outline

    @classmethod
    def of(cls, call: Call, link: ResponseLink, session: str, sent: Completion) -> "Continuation":
        if link.previous_id is None:
            return cls(call, link, session, sent, _Outline())
        outline = _read_outline(call, link, session)
        ids = [entry.id for entry in outline.entries if entry.id]
        rows = call.rows("response_messages", session=session, ids=ids)
        readable = {memory.id: memory for memory in call.record.add_reads([Memory(*row) for row in rows])}
        if outline.has_forgotten or len(readable) < len(set(ids)):
            _blank_earlier_tool_use(outline.entries, sent)
        history = [entry.as_message(readable.get(entry.id or "")) for entry in outline.entries]
        leading = next((n for n, one in enumerate(sent.messages) if one.role not in SYSTEM_ROLES), None)
        system = sent.messages[:leading]
        note = [ChatMessage(role="system", content=_NO_MEDIA)] if outline.had_media else []
        earlier = [*system, *note, *history]
        completion = _Continued.model_construct(
            sent.model_fields_set, **{**dict(sent), "messages": [*earlier, *sent.messages[len(system) :]]}
        )
        completion._stored_length = len(earlier)
        return cls(call, link, session, completion, outline)

    @property
    def sent_messages(self) -> list[tuple[int, ChatMessage]]:
        """The request's own messages that have something to store, with their indexes in `completion`."""
        spoken = [(n, message) for n, message in enumerate(self.completion.messages) if message.is_storable]
        return spoken[len(self.outline.entries) :]

    def save(self, ids: list[str | None], reply: Reply, answer: Answer, *, is_whole: bool) -> None:
        """`ids` are those of `sent_messages`. `is_whole` is false if one that was not forgotten has none."""
        sent = [message for _, message in self.sent_messages]
        entries = [
            _Entry(id=id, role=one.role, calls=_without_arguments(one.tool_calls), call_id=one.tool_call_id)
            for id, one in zip(ids, sent, strict=True)
        ]
        entries.append(_Entry(id=answer.id, role="assistant", calls=_without_arguments(reply.tool_calls)))
        outline = _Outline(
            entries=[*self.outline.entries, *entries],
            had_media=self.outline.had_media
            or any(message.omitted_parts for message in self.completion.messages),
            had_system_input=self.link.has_system_input,
            had_unstored_history=not is_whole,
            has_forgotten=None in ids or any(one.kind == "forget" for one in answer.requests),
        )
        self.call.database.rows(
            "save_response",
            tenant=self.call.tenant,
            digest=_digest(self.call, self.link.id, self.session),
            outline=Json(outline.model_dump(exclude_defaults=True)),
            days=_KEPT_DAYS,
        )


def when_answered(stream: AnswerStream, act: Callable[[Reply, Answer], None]) -> AnswerStream:
    """Return the same stream, which calls `act` before it ends."""

    def events() -> Generator[Chunk | Answer]:
        reply = Reply("")
        with stream:
            yield {}
            for chunk in stream.chunks():
                reply.add(chunk)
                yield chunk
        if stream.answer:
            act(reply, stream.answer)
            yield stream.answer

    # A generator cleans up when it is closed only if it has started.
    next(started := events())
    return AnswerStream(started)


def _read_outline(call: Call, link: ResponseLink, session: str) -> _Outline:
    digest = _digest(call, link.previous_id or "", session)
    rows = call.database.rows("response_outline", tenant=call.tenant, digest=digest, days=_KEPT_DAYS)
    if not rows:
        raise InvalidInput(
            f"`previous_response_id` names no response that was stored in the last {_KEPT_DAYS} days with this user "
            f"and these X-Reticent headers. {_SEND_HISTORY}"
        )
    outline = _Outline.model_validate(rows[0][0])
    if outline.had_unstored_history:
        raise InvalidInput(
            f"The previous response's `input` had a history that is not stored. {_SEND_HISTORY}"
        )
    if outline.had_system_input and not link.has_system_input:
        raise InvalidInput(
            "The previous response's `input` had a system or developer message, and those are not stored. "
            "Send it in each request's `input`, or always use `instructions`."
        )
    return outline


def _digest(call: Call, response_id: str, session: str) -> bytes:
    """Another user or room gets another digest, and so finds nothing. The random id keeps it from naming anyone."""
    scope = [
        call.principal.scope_value(name) for name in ("user", "agent", "project", "chat", "area", "branch")
    ]
    return hashlib.sha256(json.dumps([response_id, session, *scope]).encode()).digest()


def _blank_earlier_tool_use(entries: list[_Entry], sent: Completion) -> None:
    """The lost words are not at hand, so any call or result of an earlier turn may hold them."""
    questions = [index for index, entry in enumerate(entries) if entry.role == "user"]
    is_new_turn = any(message.role == "user" for message in sent.messages)
    for entry in entries[: None if is_new_turn else max(questions, default=0)]:
        if entry.is_tool_use:
            entry.id = None


def _without_arguments(calls: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
    """A model refuses a result whose call is missing, so a call that is forgotten must leave this much."""
    return [
        {"id": call.get("id"), "type": kind, kind: {"name": call[kind].get("name"), key: EMPTY_INPUTS[key]}}
        for call in calls or ()
        for kind, key in CALL_INPUTS.items()
        if isinstance(call.get(kind), dict)
    ] or None
