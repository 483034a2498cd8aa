"""The shapes of Slack's events, and what each one means."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from reticent.bots.events import EventTime
from reticent.bots.platform_client import parse
from reticent.bots.slack.workspace import PREFIX

SlackId = Annotated[str, Field(pattern=r"^[A-Z0-9]{2,40}$")]
# Unix time with microseconds. It is also a message's id within its channel.
Timestamp = Annotated[str, Field(pattern=r"^[0-9]{1,11}\.[0-9]{1,6}$")]

SPOKEN_SUBTYPES = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
# Event types and message subtypes after which a channel may have other readers.
_READER_CHANGES = (
    "member_joined_channel",
    "member_left_channel",
    "channel_shared",
    "channel_convert_to_private",
    "channel_convert_to_public",
)


class _Edit(BaseModel):
    ts: Timestamp


class Message(BaseModel):
    ts: Timestamp
    subtype: str | None = None
    user: SlackId | None = None
    bot_id: str | None = None
    username: str = ""
    text: str = ""
    thread_ts: Timestamp | None = None
    parent_user_id: str | None = None
    latest_reply: Timestamp | None = None
    edited: _Edit | None = None


class Kind(BaseModel):
    type: str
    subtype: str | None = None


class ChannelEvent(BaseModel):
    channel: SlackId
    event_ts: Timestamp


class MessageEvent(ChannelEvent):
    channel_type: str
    message: Message | None = None
    previous_message: Message | None = None


class IdChange(BaseModel):
    event_ts: Timestamp
    old_channel_id: SlackId
    new_channel_id: SlackId


class MessageChange(NamedTuple):
    kind: Literal["new", "edited", "deleted"]
    event: MessageEvent
    message: Message


def read_event(delivery: object) -> MessageChange | ChannelEvent | IdChange | None:
    """`delivery` is the inner event, without its envelope. A bare ChannelEvent means that the readers have changed."""
    if (kind := parse(Kind, delivery)) is None:
        return None
    if kind.type == "channel_id_changed":
        return parse(IdChange, delivery)
    if (kind.subtype or kind.type) in _READER_CHANGES:
        return parse(ChannelEvent, delivery)
    if kind.type != "message" or (event := parse(MessageEvent, delivery)) is None:
        return None
    new, old = event.message, event.previous_message
    if kind.subtype in SPOKEN_SUBTYPES:
        message = parse(Message, delivery)
        return MessageChange("new", event, message) if message else None
    # A deleted message that has replies is changed into a tombstone. One with a file can lose all its text.
    is_emptied = new and old and old.text.strip() and not new.text.strip()
    if kind.subtype == "message_deleted" or is_emptied or (new and new.subtype == "tombstone"):
        return MessageChange("deleted", event, old.model_copy(update={"text": ""})) if old else None
    # A new reply or a link preview also changes a message.
    if kind.subtype == "message_changed" and new and not (old and old.text == new.text):
        return MessageChange("edited", event, new)
    return None


def ref_of(channel: str, ts: str) -> str:
    """The first letter of a private channel's id can change when it is shared, so it is left out."""
    return f"{PREFIX}{channel[1:]}:{ts}"


def time_of(ts: str) -> EventTime:
    seconds, _, microseconds = ts.partition(".")
    return int(seconds), int(microseconds)
