"""WhatsApp's Cloud API."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Annotated
from urllib.parse import quote

from pydantic import BaseModel, Field

from reticent.bots.account_names import is_phone, user_ids_conflict
from reticent.bots.events import ChatMessage, Event, MembershipChanged, NumberChanged, Platform, Roster
from reticent.bots.platform_client import PlatformClient, UnixTime, parse
from reticent.errors import Unavailable
from reticent.settings import Settings

Key = Annotated[str, Field(max_length=240, pattern=r"^[ -~]*$")]

# WhatsApp allows edits for 15 minutes. The rest is a margin.
_EDITING_SECONDS = 3600
_NUMBER_CHANGES = ("user_changed_number", "customer_changed_number", "user_changed_user_id")


class _Profile(BaseModel):
    name: str = ""


class _Account(BaseModel):
    wa_id: Key | None = None
    user_id: Key | None = None
    input: Key | None = None
    profile: _Profile = _Profile()

    @property
    def names(self) -> tuple[str, ...]:
        return _names(self.user_id, self.wa_id or self.input)


class _Text(BaseModel):
    body: str = ""
    caption: str = ""


class _Context(BaseModel):
    id: str | None = None
    sender: str | None = Field(None, alias="from")
    forwarded: bool = False
    frequently_forwarded: bool = False


class _Content(BaseModel):
    text: _Text | None = None
    image: _Text | None = None
    video: _Text | None = None
    document: _Text | None = None
    context: _Context = _Context()


class _Edit(BaseModel):
    original_message_id: str
    message: _Content


class _Revoke(BaseModel):
    original_message_id: str


class _System(BaseModel):
    type: str = ""
    body: str = ""
    wa_id: Key | None = None
    new_wa_id: Key | None = None
    user_id: Key | None = None
    previous_user_id: Key | None = None


class _IdChange(BaseModel):
    previous: Key
    current: Key


class _IdUpdate(BaseModel):
    user_id: _IdChange
    wa_id: Key | None = None
    timestamp: UnixTime


class _Message(_Content):
    id: str
    timestamp: UnixTime
    phone: Key | None = Field(None, alias="from")
    from_user_id: Key | None = None
    group_id: Key | None = None
    edit: _Edit | None = None
    revoke: _Revoke | None = None
    system: _System | None = None


class _GroupChange(BaseModel):
    group_id: Key
    timestamp: UnixTime
    added_participants: list[_Account] = []
    removed_participants: list[_Account] = []


class _Number(BaseModel):
    phone_number_id: str = ""
    display_phone_number: str = ""


class _Value(BaseModel):
    metadata: _Number = _Number()
    # Each item is parsed separately, so that an invalid one does not lose the whole batch.
    contacts: list[object] = []
    messages: list[object] = []
    groups: list[object] = []
    user_id_update: list[object] = []


class _Change(BaseModel):
    value: object = None


class _Entry(BaseModel):
    changes: list[_Change] = []


class _Delivery(BaseModel):
    entry: list[_Entry] = []


class _Group(BaseModel):
    # This count excludes the business account.
    total_participant_count: int
    participants: list[_Account] | None = None


class WhatsApp(Platform):
    name = "whatsapp"

    def __init__(self, settings: Settings) -> None:
        if settings.whatsapp_token is None or settings.whatsapp_number_id is None:
            raise Unavailable(
                "WhatsApp needs RETICENT_WHATSAPP_TOKEN and RETICENT_WHATSAPP_NUMBER_ID. Set both."
            )
        self._number_id = settings.whatsapp_number_id
        headers = {"Authorization": f"Bearer {settings.whatsapp_token.get_secret_value().strip()}"}
        self._client = PlatformClient("WhatsApp", settings.whatsapp_url.rstrip("/"), headers)

    def events(self, delivery: object) -> list[Event]:
        entries = (parse(_Delivery, delivery) or _Delivery()).entry
        values = (parse(_Value, change.value) for entry in entries for change in entry.changes)
        ours = (value for value in values if value and value.metadata.phone_number_id == self._number_id)
        return [event for value in ours for event in _events(value)]

    def roster(self, address: str) -> Roster | None:
        path, fields = (
            quote(_without_prefix(address), safe=""),
            {"fields": "total_participant_count,participants"},
        )
        group = parse(_Group, self._client.call("GET", path, params=fields))
        # A count alone confirms no one: one missed leave and one missed join cancel out.
        if group is None or group.participants is None:
            return None
        listed = [list(account.names) for account in group.participants]

        def has(names: Sequence[str]) -> bool:
            return any(set(member) & set(names) and not user_ids_conflict(member, names) for member in listed)

        return Roster(group.total_participant_count, has, listed)

    def is_admin(self, address: str, names: Sequence[str]) -> bool:
        """The Cloud API's list of a group's members gives them no roles."""
        return False

    def has_member(self, address: str, names: Sequence[str]) -> bool | None:
        roster = self.roster(address)
        return roster.has(names) if roster and roster.has else None

    def send(self, reply_to: ChatMessage, text: str) -> None:
        if reply_to.is_group:
            recipient = {"recipient_type": "group", "to": _without_prefix(reply_to.address)}
        else:
            name = _without_prefix(reply_to.sender[-1])
            recipient = {"recipient_type": "individual", "to" if name.startswith("+") else "recipient": name}
        message = {
            "messaging_product": "whatsapp",
            "type": "text",
            "text": {"body": text, "preview_url": False},
        }
        self._client.call("POST", f"{self._number_id}/messages", json={**message, **recipient})


def _events(value: _Value) -> Iterator[Event]:
    for change in filter(None, (parse(_GroupChange, item) for item in value.groups)):
        address = f"whatsapp:{change.group_id}"
        # The order within one second is unknown. A leave sorts last, so that a mistake only adds a stranger.
        for account in change.added_participants:
            yield MembershipChanged(address, account.names, (change.timestamp, 0), True)
        for account in change.removed_participants:
            yield MembershipChanged(address, account.names, (change.timestamp, 1), False)
    for update in filter(None, (parse(_IdUpdate, item) for item in value.user_id_update)):
        ids = update.user_id
        if ids.previous and ids.current:
            yield NumberChanged(
                _names(ids.previous, None), _names(ids.current, update.wa_id), update.timestamp
            )
    contacts = filter(None, (parse(_Account, item) for item in value.contacts))
    speakers = {name: contact.profile.name for contact in contacts for name in contact.names}
    for message in filter(None, (parse(_Message, item) for item in value.messages)):
        if message.system:
            yield from _number_changes(message, message.system)
        elif message.group_id or message.phone or message.from_user_id:
            yield _to_event(message, speakers, re.sub(r"\D", "", value.metadata.display_phone_number))


def _number_changes(message: _Message, system: _System) -> Iterator[NumberChanged]:
    if system.type not in _NUMBER_CHANGES:
        return
    new = _names(system.user_id, system.wa_id or system.new_wa_id)
    # Some versions give the previous user id only in the notice's text, and some as the sender's id.
    in_text = re.search(r" changed from ([A-Z]{2}\.\w{1,200}) to (\S+)\Z", system.body, re.ASCII)
    previous = system.previous_user_id or (in_text[1] if in_text and in_text[2] == system.user_id else None)
    if previous is None and message.from_user_id != system.user_id:
        previous = message.from_user_id
    # If the notice has no new number, the sender's number could be the old or the new one, so it is not used.
    phone = message.phone if any(map(is_phone, new)) else None
    old = tuple(name for name in _names(previous, phone) if not (is_phone(name) and name in new))
    if old and new:
        yield NumberChanged(old, new, message.timestamp)


def _to_event(message: _Message, speakers: dict[str, str], own_number: str) -> ChatMessage:
    sender, content = (
        _names(message.from_user_id, message.phone),
        message.edit.message if message.edit else message,
    )
    found = content.text or content.image or content.video or content.document or _Text()
    text, context = found.body or found.caption, content.context
    body, mentions = re.subn(rf"@\+?{own_number}\b", "", text) if own_number else (text, 0)
    change = message.edit or message.revoke
    return ChatMessage(
        address=f"whatsapp:{message.group_id}" if message.group_id else sender[0],
        is_group=bool(message.group_id),
        id=message.id,
        ref=_ref(change.original_message_id if change else message.id),
        sender=sender,
        speaker=next((speakers[name] for name in sender if name in speakers), ""),
        text=text,
        sent=(message.timestamp, 0),
        edited=(message.timestamp, 1 if message.revoke else 0) if change else None,
        max_age=_EDITING_SECONDS if change else 0,
        body=body.strip(),
        is_addressed=bool(mentions) or context.sender == own_number,
        is_forwarded=context.forwarded or context.frequently_forwarded,
        reply_to=context.id and _ref(context.id),
        is_deleted=message.revoke is not None,
    )


def _names(user_id: str | None, phone: str | None) -> tuple[str, ...]:
    """The phone number may be absent. Where a request's `input` is echoed, it may be either kind of id."""
    if phone and re.fullmatch(r"[+\d ()-]+", phone):
        phone = "+" + re.sub(r"\D", "", phone)
    return tuple(dict.fromkeys(f"whatsapp:{id}" for id in (user_id, phone) if id))


def _ref(id: str) -> str:
    """The id is hashed, because it contains the sender's phone number."""
    return "whatsapp:" + hashlib.sha256(id.encode(errors="replace")).hexdigest()[:32]


def _without_prefix(name: str) -> str:
    return name.removeprefix("whatsapp:")
