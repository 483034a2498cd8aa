"""Works out who is listening from what Hermes says about a session."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .client import Client

_LOCAL = {"cli", "tui", "desktop", "acp"}
# No person speaks in these, and their output may be delivered anywhere.
_UNATTENDED = {"cron", "subagent", "webhook", "msgraph_webhook", "homeassistant"}
# Where Hermes's "dm" is one person. It is also the default chat type, and covers ntfy's topics and some Matrix rooms.
_ONE_TO_ONE = {
    *("bluebubbles", "dingtalk", "discord", "email", "feishu", "google_chat", "line", "mattermost", "qqbot"),
    *(
        "signal",
        "simplex",
        "slack",
        "sms",
        "teams",
        "telegram",
        "wecom",
        "weixin",
        "whatsapp",
        "whatsapp_cloud",
    ),
}


@dataclass(frozen=True)
class Room:
    """A private conversation has no `chat`. In a shared session, a message may be someone else's than `user`'s."""

    user: str | None
    chat: str | None = None
    user_name: str | None = None
    is_shared: bool = False
    is_in_gateway: bool = False


def room_of(session_id: str, about: Mapping[str, Any], owner: str) -> Room | None:
    """Return None for a session that must have no memory. `about` is what Hermes passes to `initialize`."""
    platform, chat_type = about.get("platform") or "cli", about.get("chat_type")
    if platform in _UNATTENDED or about.get("agent_context", "primary") != "primary":
        return None
    chat_id, account = str(about.get("chat_id") or ""), _account(platform, about)
    if platform in _LOCAL and not (account or chat_id or chat_type):
        return Room(owner)
    user = f"{platform}:{account}" if account else None
    # Hermes also calls Slack's group messages "dm". Their ids do not start with D.
    is_alone = platform in _ONE_TO_ONE and (platform != "slack" or chat_id.startswith("D"))
    key, thread = about.get("gateway_session_key"), about.get("thread_id")
    if chat_type == "dm" and is_alone and user:
        return Room(user, is_in_gateway=bool(key))
    own_ending = ":".join(str(part) for part in ("", chat_id, thread, account) if part is not None)
    is_own = key.endswith(own_ending) if key else thread is None
    chat = f"hermes:{platform}:{chat_id or key or session_id}"
    is_shared = chat_type == "dm" or not (user and is_own)
    return Room(user, chat, about.get("user_name"), is_shared=is_shared, is_in_gateway=bool(key))


def _account(platform: str, about: Mapping[str, Any]) -> str:
    """Return the id by which Hermes keeps a person's sessions apart."""
    account = str(about.get("user_id_alt") or about.get("user_id") or "")
    if account and platform == "whatsapp":
        from gateway.whatsapp_identity import canonical_whatsapp_identifier  # type: ignore[import-not-found]

        return canonical_whatsapp_identifier(account) or account
    return account


def enter(client: Client, room: Room) -> None:
    """Put the user in the chat. It has strangers, unless an administrator has listed everyone who is seen there."""
    if room.chat is None:
        return
    chat = client.find("chats", room.chat)
    user = client.find("users", room.user) if room.user else None
    is_listed = bool(chat and user and user["id"] in chat["participants"])
    if chat is None:
        # Members become known when they first write. As newcomers, each would hide the group's past from the room.
        client.call("PUT", "chats", room.chat, strangers=True, history="shared")
    elif not chat["strangers"] and not (is_listed and len(chat["participants"]) > 1):
        client.call("PUT", "chats", room.chat, strangers=True)
    if room.user and not is_listed:
        client.call("PUT", "chats", room.chat, "participants", room.user)
