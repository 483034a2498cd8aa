"""The fields of notes, messages and revisions. A draft is their JSON form for SQL, which adds the scope's fields."""

from typing import Annotated, Any, Self

from pydantic import Field, WrapValidator, model_validator

from reticent.core.fields import (
    Amount,
    Audience,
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
from reticent.core.validation import Input, without_nulls
from reticent.errors import InvalidInput

DEFAULT_SESSION = "default"

Draft = dict[str, Any]


Options = Annotated[list[Text], Field(max_length=100)]


def _one_or_more(ids: object, handler: object) -> list[str]:
    return _distinct([_memory_id(str(id)) for id in (ids if isinstance(ids, list | tuple) else [ids])])


class Readers(Input):
    """The fields that decide who may read a memory."""

    visibility: Visibility | None = Field(
        None,
        description="chat, private, team or public. By default a new memory's is chat in a chat, else private if "
        "there is a user, else team. With an audience it is shared.",
    )
    audience: Audience | None = Field(
        None,
        description='Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}.',
    )
    tags: Tags | None = Field(None, description="Its tags.")


class _Content(Readers):
    """The fields that a new note and a revision share."""

    valid_from: Time | None = Field(None, description="When it became true; by default now.")
    metadata: Metadata | None = Field(None, description="A JSON object to keep with it.")
    status: Status | None = Field(
        None, description="A decision's status: proposed, accepted, rejected or deprecated."
    )
    rationale: Text | None = Field(None, description="Why it was decided.")
    options: Options | None = Field(None, description="The options that were considered.")
    pinned: Flag | None = Field(None, description="Put it in every prompt whose room may hear it.")


class Revision(_Content):
    """What is left out stays as it is."""

    text: Text | None = Field(None, description="The new text.")
    detach: Flag = Field(False, description="Free it from the memories that it was derived from.")
    expected_version: Amount | None = Field(None, description="Refuse unless it is at this version.")

    def changes(self) -> Draft:
        changes = without_nulls({name: getattr(self, name) for name in Revision.model_fields})
        if changes.pop("detach", False):
            changes |= {"derived_from": [], "tied_to": [], "source_spaces": None}
        if not changes.keys() - {"expected_version"}:
            raise InvalidInput("The revision changes nothing. Give a text, or another field to change.")
        return changes


class Note(_Content):
    text: Text = Field(description="The text to remember.")
    type: Label | None = Field(None, description="A free label, such as decision or preference.")
    source: Label | None = Field(None, description="Where it came from.")
    confidence: Fraction | None = Field(None, description="From 0 to 1; by default 0.95.")
    valid_until: Time | None = Field(None, description="When it stops being true.")
    expires_at: Time | None = Field(None, description="When to drop it.")
    derived_from: Sources | None = Field(None, description="The memories that it was made from.")
    key: Label | None = Field(None, description="A note supersedes the earlier one with the same key.")
    supersedes: Annotated[Sources | MemoryId, WrapValidator(_one_or_more)] | None = Field(
        None, description="The memories that this one ends."
    )

    def draft(self) -> Draft:
        return without_nulls({"kind": "note", **self.set_fields()})


class Message(Readers):
    content: Prose | None = Field(None, description="What was said.")
    role: MessageRole | None = Field(
        None, description="user, assistant, system, developer or tool; by default user."
    )
    user: Id | None = Field(None, description="Whose message it is; by default the scope's user's.")
    speaker: Label | None = Field(None, description="The speaker's name, as it should be shown.")
    at: Time | None = Field(None, description="When it was said; by default now.")
    session: Id | None = Field(None, description="Its session, if that is not the batch's.")
    ref: Id | None = Field(
        None, description="Your own id for it. A message that is sent again is stored once."
    )
    metadata: Metadata | None = Field(None, description="A JSON object to keep with it.")
    tool_calls: ToolCalls | None = Field(None, description="The tool calls that the assistant made.")
    tool_call_id: Id | None = Field(None, description="The tool call that this message answers.")
    derived_from: Sources | None = Field(None, description="The memories that it was made from.")

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not ((self.content or "").strip() or self.tool_calls or self.tool_call_id):
            raise ValueError("needs content. Only a tool call or its result may have none")
        return self

    def draft(self, session: str) -> Draft:
        fields = self.set_fields()
        fields["text"] = fields.pop("content", None) or ""
        fields["valid_from"] = fields.pop("at", None)
        fields["session"] = self.session or session
        return without_nulls({**fields, "kind": "message", "role": self.role or "user"})


def message_drafts(messages: list[Message], session: str, principal: Principal) -> list[Draft]:
    is_service, in_chat = principal.scope_value("user") is None, principal.fields.chat is not None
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


def apply_readers(drafts: list[Draft], batch: Readers) -> None:
    """Give each draft the batch's tags, and its visibility or audience unless the draft has its own."""
    readers = without_nulls({"visibility": batch.visibility, "audience": batch.audience})
    for draft in drafts:
        if draft.keys().isdisjoint(("visibility", "audience")):
            draft |= readers
        if batch.tags:
            draft["tags"] = _distinct([*batch.tags, *draft.get("tags", ())])


def attribute_replies(drafts: list[Draft], *, in_chat: bool) -> None:
    """Assign each assistant, tool or system message that names no user to the user who spoke last in its session."""
    # Outside a chat, a message with no user would be a team memory. So a greeting goes to the session's first user.
    last_user = {} if in_chat else {d["session"]: d["user"] for d in reversed(drafts) if "user" in d}
    for draft in drafts:
        if draft["role"] == "user":
            last_user[draft["session"]] = draft.get("user")
        elif (user := last_user.get(draft["session"])) is not None:
            draft.setdefault("user", user)
