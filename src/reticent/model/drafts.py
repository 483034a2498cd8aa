"""What a writer may say about a note or a message. Whose it is, and where, comes from the scope."""

from collections.abc import Iterable
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import AfterValidator, Field, WrapValidator, model_validator

from reticent.model.checking import Input, items
from reticent.model.errors import InvalidInput
from reticent.model.fields import (
    Amount,
    Flag,
    Fraction,
    Id,
    Label,
    MessageRole,
    Metadata,
    Prose,
    Status,
    Text,
    Time,
    ToolCalls,
    Visibility,
)

DEFAULT_SESSION = "default"

Draft = dict[str, Any]


def _memory_id(id: str) -> str:
    try:
        return str(UUID(id))
    except ValueError:
        raise ValueError("must be an id, which is a UUID") from None


def _distinct(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))


Tags = Annotated[list[Label], AfterValidator(_distinct)]
MemoryId = Annotated[Id, AfterValidator(_memory_id)]
Sources = Annotated[list[MemoryId], AfterValidator(_distinct)]


Options = Annotated[list[Text], Field(max_length=100)]


def _one_or_more(ids: object, handler: object) -> list[str]:
    return _distinct([_memory_id(str(id)) for id in (ids if isinstance(ids, list | tuple) else [ids])])


class Revision(Input):
    """What is left out stays as it is."""

    text: Text | None = None
    valid_from: Time | None = None
    visibility: Visibility | None = None
    tags: Tags | None = None
    metadata: Metadata | None = None
    status: Status | None = None
    rationale: Text | None = None
    options: Options | None = None
    detach: Flag = False
    expected_version: Amount | None = None

    def changes(self) -> Draft:
        changes = _without_nulls(self.given())
        if changes.pop("detach", False):
            changes |= {"derived_from": [], "tied_to": [], "source_spaces": None}
        if not changes.keys() - {"expected_version"}:
            raise InvalidInput("The revision changes nothing. Give a text, or another field to change.")
        return changes


class Note(Input):
    text: Text
    type: Label | None = None
    visibility: Visibility | None = None
    tags: Tags | None = None
    metadata: Metadata | None = None
    source: Label | None = None
    confidence: Fraction | None = None
    valid_from: Time | None = None
    valid_until: Time | None = None
    expires_at: Time | None = None
    derived_from: Sources | None = None
    key: Label | None = None
    supersedes: Annotated[Sources | MemoryId, WrapValidator(_one_or_more)] | None = None
    status: Status | None = None
    rationale: Text | None = None
    options: Options | None = None

    def draft(self) -> Draft:
        return _without_nulls({"kind": "note", **self.given()})


class Message(Input):
    content: Prose | None = None
    role: MessageRole | None = None
    user: Id | None = None
    speaker: Label | None = None
    at: Time | None = None
    session: Id | None = None
    ref: Id | None = None
    metadata: Metadata | None = None
    tool_calls: ToolCalls | None = None
    tool_call_id: Id | None = None
    derived_from: Sources | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not ((self.content or "").strip() or self.tool_calls or self.tool_call_id):
            raise ValueError("needs content. Only a tool call or its result may have none")
        return self

    def draft(self, session: str) -> Draft:
        fields = self.given()
        fields["text"] = fields.pop("content", None) or ""
        fields["valid_from"] = fields.pop("at", None)
        fields["session"] = self.session or session
        return _without_nulls({**fields, "kind": "message", "role": self.role or "user"})


def note_drafts(notes: Iterable[object]) -> list[Draft]:
    return [
        Note.of({"text": note} if isinstance(note, str) else note, named=f"notes[{index}]").draft()
        for index, note in enumerate(items(notes, "notes"))
    ]


def message_drafts(messages: Iterable[object], session: str, *, goes_to_team: bool) -> list[Draft]:
    """`goes_to_team` says that all staff would read a message that names no user."""
    drafts = []
    for index, given in enumerate(items(messages, "messages")):
        message = Message.of(given, named=f"messages[{index}]")
        is_user_missing = message.user is None and "user" in message.model_fields_set
        if goes_to_team and is_user_missing and message.role in (None, "user"):
            raise InvalidInput(
                f"messages[{index}].user is null, so all staff could read the message. "
                "Give its user, or leave the field out to store it for the team."
            )
        drafts.append(message.draft(session))
    return drafts


def attribute_replies(drafts: list[Draft], *, in_chat: bool) -> None:
    """Give each message that a service leaves unnamed, and no person said, to the user who was answered."""
    # Outside a chat an ownerless message would go to the team, so an opening greeting is its reader's.
    answered = {} if in_chat else {d["session"]: d["user"] for d in reversed(drafts) if "user" in d}
    for draft in drafts:
        if draft["role"] == "user":
            answered[draft["session"]] = draft.get("user")
        elif (user := answered.get(draft["session"])) is not None:
            draft.setdefault("user", user)


def _without_nulls(fields: Draft) -> Draft:
    return {name: value for name, value in fields.items() if value is not None}
