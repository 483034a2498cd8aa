"""Finds out from the gateway's message event who sent a turn's text, and whether they forwarded it.

Hermes gives a memory provider only the text. It joins messages that arrive together, and keeps the sender and the
platform's record of the first.
"""

import re
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

# Where the platform's record has the text as it was sent.
_TEXT_FIELDS = {
    "telegram": ("text", "caption"),
    "discord": ("content",),
    "slack": ("text",),
    "matrix": ("body",),
}
_FORWARD_FIELDS = {
    "telegram": ("forward_origin", "via_bot"),
    "discord": ("message_snapshots",),
    "whatsapp_cloud": ("context.forwarded", "context.frequently_forwarded"),
}
# Hermes writes these in front of a forwarded email and of Yuanbao's chat records.
_FORWARD_MARKER = re.compile(r"(?i)\[Subject: (?:fwd?|wg|tr|rv):|当前用户的昵称为.*\n以下为用户的聊天记录")
_QQ_QUOTE = "[Quoted message]:"
# A list, so that taking the event also takes it from the contexts that later turns inherit.
_next_event: ContextVar[list["Event"]] = ContextVar("reticent_event")


@dataclass(frozen=True)
class Event:
    """`first_text` is the first of the messages that Hermes may have joined, or None if that is not known."""

    sender: str
    first_text: str | None = None
    is_forwarded: bool = False
    may_be_joined: bool = False
    is_internal: bool = False


def watch_gateway(gateway: Any, **_: Any) -> None:
    """Have the gateway note each event that it makes a turn of.

    The hook's own event is not enough, because Hermes skips the hook for a message that arrives during a turn.
    If a later Hermes lacks this method, turns have no event and are not taken for anyone's own words.
    """
    prepare = gateway._prepare_inbound_message_text
    if getattr(prepare, "__module__", None) == __name__:
        return

    async def prepare_and_note(*, event: Any, **arguments: Any) -> Any:
        _next_event.set([describe(event)])
        return await prepare(event=event, **arguments)

    gateway._prepare_inbound_message_text = prepare_and_note


def take() -> Event | None:
    """Return the event of the turn that is starting. A turn that Hermes made from bare text has none."""
    noted = _next_event.get([])
    return noted.pop() if noted else None


def describe(event: Any) -> Event:
    platform, raw, text = event.source.platform.value, event.raw_message, (event.text or "").strip()
    records = _field(raw, "message_snapshots") or [raw]
    fields = ("content",) if text.startswith(_QQ_QUOTE) else _TEXT_FIELDS.get(platform, ())
    texts = [_field(record, name) for record in records for name in fields]
    is_known = text and any(isinstance(one, str) for one in texts)
    # A photo with no caption has no text at all, so any text was joined to it.
    is_uncaptioned = text and fields and raw and event.media_urls
    return Event(
        str(event.source.user_id),
        first_text="\n".join(filter(None, texts)) if is_known or is_uncaptioned else None,
        is_forwarded=_is_forwarded(platform, event),
        may_be_joined="\n" in text or bool(event.media_urls),
        is_internal=event.internal,
    )


def _is_forwarded(platform: str, event: Any) -> bool:
    raw = event.raw_message
    entities = [*(_field(raw, "entities") or ()), *(_field(raw, "caption_entities") or ())]
    return bool(
        any(_field(raw, path) for path in _FORWARD_FIELDS.get(platform, ()))
        or _FORWARD_MARKER.match(event.text or "")
        # Telegram's quotations leave no sign in the text.
        or any(_field(entity, "type") in ("blockquote", "expandable_blockquote") for entity in entities)
        or (platform == "feishu" and _field(raw, "event.message.message_type") == "merge_forward")
        # A quotation with no comment becomes the message's text.
        or (platform == "wecom" and _field(raw, "body.quote") and not event.reply_to_text)
    )


def _field(record: Any, path: str) -> Any:
    """Some adapters keep the platform's JSON, and others its SDK's objects."""
    for name in path.split("."):
        record = record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)
    return record
