"""What a writer may say about a note or a message. Whose it is, and where, comes from the scope."""

from typing import Annotated, Any, Self

from pydantic import Field, WrapValidator, model_validator

from reticent.core.fields import (
    Amount,
    Flag,
    Fraction,
    Id,
    Label,
    MemoryId,
    MessageRole,
    Metadata,
    Prose,
    Sources,
    Status,
    Tags,
    Text,
    Time,
    ToolCalls,
    Visibility,
    _distinct,
    _memory_id,
)
from reticent.core.principal import Principal
from reticent.core.validation import Input
from reticent.errors import InvalidInput

DEFAULT_SESSION = "default"

Draft = dict[str, Any]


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
        changes = _without_nulls({name: getattr(self, name) for name in Revision.model_fields})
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


def message_drafts(messages: list[Message], session: str, principal: Principal) -> list[Draft]:
    is_service, in_chat = principal.named("user") is None, principal.fields.chat is not None
    for index, message in enumerate(messages if is_service and not in_chat else ()):
        if message.user is None and "user" in message.model_fields_set and message.role in (None, "user"):
            raise InvalidInput(
                f"messages[{index}].user is null, so all staff could read the message. "
                "Give its user, or leave the field out to store it for the team."
            )
    drafts = [message.draft(session) for message in messages]
    if is_service:
        attribute_replies(drafts, in_chat=in_chat)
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
