"""Slack's workspace export: lists of people and conversations, and a folder of daily files for each conversation."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from unicodedata import normalize

from reticent.errors import InvalidInput
from reticent.files import archives, json_stream
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers.fields import as_list, as_object, as_string, as_time, objects
from reticent.imports.readers.members import Members, list_members, matching, reading_member
from reticent.imports.readers.records import MessageRecord, People, Person, Record, Skipped
from reticent.imports.readers.sorting import external_sort

_PEOPLE = ("users.json", "org_users.json")
_CONVERSATIONS = ("channels.json", "groups.json", "mpims.json", "dms.json")
_DAYS = "*/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].json"
_SPEECH = (
    "",
    "thread_broadcast",
    "reply_broadcast",
    "me_message",
    "bot_message",
    "file_share",
    "file_comment",
)
_MARKUP = re.compile(r"<((?:[@#!]|[a-z][a-z0-9+.-]*:)[^<>|\s]+)(?:\|([^<>]*))?>")


@dataclass(frozen=True)
class _Conversation:
    """`members` is None for a public channel."""

    key: str
    name: str
    members: tuple[Person, ...] | None


def recognises(source: Source) -> bool:
    return {"item.ts", "item.type", "item.text"} <= (paths := json_stream.first_paths(source)) and bool(
        paths & {"item.user_profile", "item.client_msg_id", "item.team", "item.thread_ts", "item.blocks"}
    )


def recognises_zip(members: Members) -> bool:
    return bool(matching(members, *_CONVERSATIONS, *_PEOPLE) and matching(members, _DAYS))


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    if not archives.is_zip(source):
        # One day's file does not say where it is from.
        yield from _Workspace([]).day(source, _Conversation("", "Slack", None), is_personal=True)
        return
    with archives.open_zip(source) as archive:
        members = matching(list_members(archive), *_PEOPLE, *_CONVERSATIONS, _DAYS)
        archives.check_members(list(members.values()))

        def listed(*names: str) -> Iterator[tuple[PurePosixPath, dict[str, Any]]]:
            for path, entry in matching(members, *names).items():
                with reading_member(source, archive, entry) as member:
                    yield from ((path, item) for _, item in objects(member, "item", "item"))

        workspace = _Workspace([user for _, user in listed(*_PEOPLE)])
        for path, item in listed(*_CONVERSATIONS):
            workspace.add_conversation(path, item)
        yield People(tuple(workspace.people.values()))
        for path, entry in matching(members, _DAYS).items():
            # A folder that no list has may be private.
            unlisted = _Conversation(path.parent.name, f"#{path.parent.name}", ())
            with reading_member(source, archive, entry) as member:
                yield from workspace.day(member, workspace.folders.get(path.parent, unlisted))


class _Workspace:
    def __init__(self, users: list[dict[str, Any]]) -> None:
        self.people = _people(users)
        self.folders: dict[PurePosixPath, _Conversation] = {}
        self._taken = {name for person in self.people.values() for name in person.names}
        self._public_names: dict[str, str] = {}

    def add_conversation(self, listing: PurePosixPath, item: dict[str, Any]) -> None:
        id, name = as_string(item.get("id")), normalize("NFC", as_string(item.get("name")))
        members = tuple(
            self.people.get(member) or Person(member, (member,))
            for member in map(as_string, as_list(item.get("members")))
        )
        kind = listing.name.lower()
        if kind == "channels.json" and not any(item.get(flag) for flag in ("is_private", "is_im", "is_mpim")):
            self._public_names[id] = name
            self.folders.setdefault(listing.parent / name, _Conversation(id or name, f"#{name}", None))
            return
        is_direct = kind in ("dms.json", "mpims.json") or not name
        title = f"DM {', '.join(person.name for person in members)}" if is_direct else f"#{name}"
        for folder in filter(None, (name, id)):
            self.folders[listing.parent / folder] = _Conversation(id or name, title, members)

    def day(self, source: Source, place: _Conversation, *, is_personal: bool = False) -> Iterator[Record]:
        records = (
            self._record(message, f"{location} of {source.name}", place, is_personal)
            for location, message in objects(source, "item", "message")
        )
        return external_sort(
            (record.at.timestamp() if isinstance(record, MessageRecord) and record.at else 0, record)
            for record in records
        )

    def _record(
        self, message: dict[str, Any], location: str, place: _Conversation, is_personal: bool
    ) -> Record:
        subtype = as_string(message.get("subtype"))
        if subtype not in _SPEECH:
            return Skipped("deleted" if subtype in ("tombstone", "message_deleted") else "system")
        text = self._plain(as_string(message.get("text")) or "\n".join(_block_texts(message))).strip()
        if not text:
            return Skipped("media")
        if not (ts := as_string(message.get("ts"))):
            raise InvalidInput(f'There is no time ("ts") in {location}. Export it again.')
        speaker, thread = self._speaker(message), as_string(message.get("thread_ts"))
        return MessageRecord(
            location,
            f"{place.name} thread {thread}" if thread else place.name,
            f"slack:{place.key}:{ts}",
            text,
            as_time(ts, location),
            speaker.name,
            aliases=speaker.accounts,
            is_session=bool(thread),
            edited_at=as_time(as_object(message.get("edited")).get("ts"), location),
            metadata={"channel": place.name, "message_id": ts}
            | ({"reply_to": thread} if thread not in ("", ts) else {})
            # An app can post in a person's name.
            | ({"forwarded_from": "app"} if message.get("bot_id") and message.get("user") else {}),
            is_personal=is_personal,
            members=place.members,
        )

    def _speaker(self, message: dict[str, Any]) -> Person:
        """Bots and outside guests choose their own names, which must not pass for a member's."""
        id = as_string(message.get("user")) or as_string(message.get("bot_id")) or "unknown"
        if id in self.people:
            return self.people[id]
        profile = as_object(message.get("user_profile") or message.get("bot_profile"))
        name = as_string(message.get("username") or profile.get("real_name") or profile.get("name")) or id
        return Person(f"{name} ({id})" if name in self._taken else name, (id,))

    def _plain(self, text: str) -> str:
        return (
            _MARKUP.sub(self._markup_text, text)
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&")
        )

    def _markup_text(self, found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        sign, id = target[0], target[1:]
        if sign == "@":
            return f"@{self.people[id].name if id in self.people else label or id}"
        if sign == "#":
            # A private channel's name is not looked up, since Slack does not show it to outsiders.
            return f"#{self._public_names.get(id) or label or id}"
        if sign == "!":
            return label or f"@{id}"
        address = re.sub("^(mailto|tel):", "", target)
        return f"{label} ({address})" if label and not address.rstrip("/").endswith(label) else address


def _people(users: list[dict[str, Any]]) -> dict[str, Person]:
    """A name that two people have identifies neither, since mapping it would give one the other's messages."""
    found = {}
    for user in users:
        id, profile = as_string(user.get("id")), as_object(user.get("profile"))
        name = (
            profile.get("real_name")
            or user.get("real_name")
            or profile.get("display_name")
            or user.get("name")
        )
        found[id] = [as_string(name) or id, as_string(user.get("name")), as_string(profile.get("email"))]
    uses = Counter(name for id, names in found.items() for name in {id, *names})
    return {
        id: Person(
            name if uses[name] == 1 else f"{name} ({id})",
            (id, *(account for account in accounts if account and uses[account] == 1)),
        )
        for id, (name, *accounts) in found.items()
    }


def _block_texts(message: dict[str, Any]) -> Iterator[str]:
    """An app may write only blocks or attachments. A message that was shared from elsewhere is not the speaker's."""
    for block in map(as_object, as_list(message.get("blocks"))):
        for part in (block.get("text"), *as_list(block.get("fields"))):
            if text := as_string(as_object(part).get("text")):
                yield text
    for attachment in map(as_object, as_list(message.get("attachments"))):
        if not (attachment.get("is_share") or attachment.get("is_msg_unfurl")):
            texts = [
                text for name in ("pretext", "title", "text") if (text := as_string(attachment.get(name)))
            ]
            yield from texts or [as_string(attachment.get("fallback"))]
