"""The shapes of Telegram's updates and answers."""

from typing import Annotated

from pydantic import BaseModel, Field

from reticent.bots.platform_client import UnixTime
from reticent.imports.telegram_content import list_text, rich_text

Int64 = Annotated[int, Field(gt=-(2**63), lt=2**63)]


class User(BaseModel):
    id: Int64
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return () if self.is_bot else (with_prefix(self.id),)


class Chat(BaseModel):
    id: Int64
    type: str
    title: str = ""
    is_direct_messages: bool = False


class ChatInfo(Chat):
    # Each of these lets people outside the group find it or read it.
    username: object = None
    active_usernames: object = None
    linked_chat_id: object = None
    parent_chat: object = None
    community: object = None
    location: object = None
    join_by_request: object = None
    # Telegram gives this only for supergroups, and only to their admins.
    has_visible_history: object = None
    has_hidden_members: object = None

    @property
    def is_private(self) -> bool:
        others = (*Chat.model_fields, "has_visible_history", "has_hidden_members")
        flags = (value for name, value in self if name not in others)
        is_open = any(flag not in (None, False, "", []) for flag in flags)
        return is_group(self) and not self.is_direct_messages and not is_open


class _Topic(BaseModel):
    topic_id: Int64
    user: User | None = None


class _Quoted(BaseModel):
    message_id: Int64
    sender: User | None = Field(None, alias="from")
    forum_topic_created: object = None


class _Entity(BaseModel):
    type: str = ""


class Message(_Quoted):
    chat: Chat
    date: UnixTime
    edit_date: UnixTime | None = None
    sender_chat: Chat | None = None
    text: str = ""
    caption: str = ""
    entities: list[_Entity] = []
    caption_entities: list[_Entity] = []
    rich_message: object = None
    poll: object = None
    checklist: object = None
    direct_messages_topic: _Topic | None = None
    ephemeral_message_id: Int64 | None = None
    receiver_user: object = None
    community_chat_added: object = None
    forward_origin: object = None
    reply_to_message: _Quoted | None = None
    new_chat_members: list[User] = []
    left_chat_member: User | None = None
    migrate_to_chat_id: Int64 | None = None
    migrate_from_chat_id: Int64 | None = None

    @property
    def is_ephemeral(self) -> bool:
        """Only its sender and the bot see such a message, although it arrives in a group."""
        return not self.message_id or self.ephemeral_message_id is not None or self.receiver_user is not None

    @property
    def content(self) -> str:
        return (
            rich_text(self.rich_message)
            or self.text
            or self.caption
            or list_text(self.poll or self.checklist)
        )


class Member(BaseModel):
    user: User
    status: str
    is_member: bool = False

    @property
    def is_in(self) -> bool:
        return self.status in ("creator", "administrator", "member") or self.is_member


class _MemberUpdate(BaseModel):
    chat: Chat
    date: UnixTime
    old_chat_member: Member | None = None
    new_chat_member: Member


class Numbered(BaseModel):
    update_id: Int64


class Update(Numbered):
    message: Message | None = None
    edited_message: Message | None = None
    chat_member: _MemberUpdate | None = None
    my_chat_member: _MemberUpdate | None = None


def is_group(chat: Chat) -> bool:
    return chat.type in ("group", "supergroup")


def with_prefix(id: int) -> str:
    return f"telegram:{id}"
