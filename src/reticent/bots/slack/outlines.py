"""Reduces an event to its ids for the inbox, and rebuilds it with the text that Slack has now."""

import logging
from collections.abc import Mapping

from reticent.bots.inbox import Entry
from reticent.bots.slack.api import UnknownChannel
from reticent.bots.slack.payloads import ChannelEvent, IdChange, MessageChange, read_event, ref_of, time_of
from reticent.bots.slack.platform import Slack
from reticent.bots.slack.workspace import PREFIX

log = logging.getLogger("reticent")

_MESSAGE_IDS = {"ts", "subtype", "user", "bot_id"}


def entry_for(delivery: object) -> Entry | None:
    """Return None if the event asks for no work."""
    match read_event(delivery):
        case IdChange() as change:
            return _channel_entry("channel_id_changed", change.old_channel_id, change)
        case ChannelEvent() as change:
            # Every change of readers has the same effect.
            return _channel_entry("member_joined_channel", change.channel, change)
        case MessageChange(kind, event, message):
            sender = message.user and PREFIX + message.user
            place = event.model_dump(include={"channel", "channel_type", "event_ts"})
            ids = message.model_dump(include=_MESSAGE_IDS)
            outline = {"type": "message", **place} | {
                "new": ids,
                "edited": {"subtype": "message_changed", "message": ids},
                "deleted": {"subtype": "message_deleted", "previous_message": ids},
            }[kind]
            return Entry(
                id=f"{event.channel}:{event.event_ts}:{kind}:{message.ts}",
                address=sender if sender and event.channel_type == "im" else PREFIX + event.channel,
                sender=sender,
                time=time_of(event.event_ts),
                ref=ref_of(event.channel, message.ts),
                is_deletion=kind == "deleted",
                outline=outline,
            )
    return None


def restore(slack: Slack, outline: Mapping[str, object]) -> Mapping[str, object]:
    change = read_event(outline)
    if not isinstance(change, MessageChange) or change.kind == "deleted":
        return outline
    try:
        current = slack.fetch_message(change.event.channel, change.message.ts)
    except UnknownChannel as error:
        log.error("A Slack message is skipped, because the bot may no longer read it. %s", error)
        return {"type": "skipped"}
    # It may have been stored just before a crash, and Slack may have given up on reporting its deletion.
    if current is None or not current.text.strip():
        ids = change.message.model_dump(include=_MESSAGE_IDS)
        return {**outline, "subtype": "message_deleted", "message": None, "previous_message": ids}
    return {
        **outline,
        **(current.model_dump() if change.kind == "new" else {"message": current.model_dump()}),
    }


def _channel_entry(type: str, channel: str, change: ChannelEvent | IdChange) -> Entry:
    return Entry(
        id=f"{channel}:{change.event_ts}:{type}",
        address=PREFIX + channel,
        sender=None,
        time=time_of(change.event_ts),
        ref=None,
        is_deletion=False,
        outline={"type": type, **change.model_dump()},
    )
