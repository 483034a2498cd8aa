"""Discord: DiscordChatExporter's JSON, the API's lists of messages, and the zip file of "Request my data"."""

import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from reticent.errors import InvalidInput
from reticent.files import archives, json_stream
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers.chat_identities import Identities
from reticent.imports.readers.entries import entries
from reticent.imports.readers.fields import (
    as_list,
    as_object,
    as_string,
    as_time,
    is_list,
    objects,
    top_level,
)
from reticent.imports.readers.members import Members, list_members, matching, reading_member
from reticent.imports.readers.records import MessageRecord, Record, Skipped
from reticent.imports.readers.sorting import external_sort

_PACKAGE_FILES = ("*[0-9]/messages.json", "*[0-9]/messages.csv")
_AUTHOR_FIELDS = ("isBot", "discriminator", "global_name")
# Plain messages, replies and the answers to commands, by name or by the API's number.
_SPEECH = ("", "Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "0", "19", "20", "23")
_MENTION = re.compile(r"<@!?(\d+)>")
_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


def recognises(source: Source) -> bool:
    paths = {path.removeprefix("messages.") for path in json_stream.first_paths(source)}
    return (
        {"guild.id", "channel.id", "messages"} <= paths
        or {"item.ID", "item.Timestamp", "item.Contents"} <= paths
        or (
            {"item.timestamp", "item.content"} <= paths
            and any(f"item.author.{field}" in paths for field in _AUTHOR_FIELDS)
        )
    )


def recognises_zip(members: Members) -> bool:
    return bool(matching(members, *_PACKAGE_FILES) and matching(members, "channel.json"))


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    yield from external_sort(
        ((record.conversation, record.at.timestamp()), record)
        if isinstance(record, MessageRecord) and record.at
        else (("", 0), record)
        for record in _all_files(source)
    )


def _all_files(source: Source) -> Iterator[Record]:
    if not archives.is_zip(source):
        yield from _file(source)
        return
    with archives.open_zip(source) as archive:
        if recognises_zip(members := list_members(archive)):
            yield from _package(source, archive, members)
            return
        archives.check_members(files := list(matching(members, "*.json").values()))
        for entry in files:
            with reading_member(source, archive, entry) as member:
                yield from _file(member)


def _file(source: Source) -> Iterator[Record]:
    if is_list(source):
        yield from _records(source, objects(source, "item", "message"), "Discord")
        return
    header = top_level(source, "guild", "channel")
    guild, channel = as_object(header.get("guild")), as_object(header.get("channel"))
    name = (
        " #".join(filter(None, (as_string(guild.get("name")), as_string(channel.get("name"))))) or "Discord"
    )
    yield from _records(source, objects(source, "messages.item", "message"), name)


def _package(source: Source, archive: ZipFile, members: Members) -> Iterator[Record]:
    """It has only the messages of the person who asked for it."""
    members = matching(members, *_PACKAGE_FILES, "index.json", "user.json")
    archives.check_members(list(members.values()))
    author: dict[str, Any] = {}
    names: dict[str, Any] = {}
    for entry in matching(members, "user.json").values():
        with reading_member(source, archive, entry) as member:
            author = author or top_level(member, "id", "username", "global_name")
    files = matching(members, *_PACKAGE_FILES)
    for index in {path.parent.parent / "index.json" for path in files} & members.keys():
        with reading_member(source, archive, members[index]) as member:
            names |= as_object(next(json_stream.items(member, "")))
    for path, entry in files.items():
        id = path.parent.name.removeprefix("c")
        channel = as_string(names.get(id)) or f"Discord {id}"
        with reading_member(source, archive, entry) as member:
            rows = entries(member, lambda name: name.lower() == "contents")
            yield from _records(member, ((at, row | {"author": author}) for at, row in rows), channel)


def _records(source: Source, messages: Iterator[tuple[str, Any]], channel: str) -> Iterator[Record]:
    identities = Identities()
    for location, given in messages:
        message = {name.lower(): value for name, value in given.items()}
        if as_string(message.get("type")) not in _SPEECH:
            yield Skipped("system")
            continue
        if not (text := _text(message)):
            yield Skipped("media")
            continue
        if not (at := as_time(message.get("timestamp"), location)):
            raise InvalidInput(f"There is no time in {location}. Export it again.")
        author, id = as_object(message.get("author")), as_string(message.get("id"))
        reference = as_object(message.get("reference") or message.get("message_reference"))
        metadata = {
            "message_id": id,
            "reply_to": as_string(reference.get("messageId") or reference.get("message_id")),
            # A webhook chooses its own name, and must not speak for a person of that name.
            "forwarded_from": "app" if author.get("isBot") or author.get("bot") else None,
        }
        yield MessageRecord(
            f"{location} of {source.name}",
            channel,
            f"discord:{at.timestamp():.0f}:{id or identities.next(str(at), channel, _name(author), text)}",
            text,
            at,
            _name(author) or "user",
            aliases=tuple(filter(None, (as_string(author.get(key)) for key in ("id", "name", "username")))),
            edited_at=as_time(message.get("timestampedited") or message.get("edited_timestamp"), location),
            metadata={name: value for name, value in metadata.items() if value},
            # An export does not say who may see the channel, so it is not the team's by default.
            is_personal=True,
        )


def _name(person: dict[str, Any]) -> str:
    names = (as_string(person.get(key)) for key in ("nickname", "global_name", "name", "username", "id"))
    return next(filter(None, names), "")


def _text(message: dict[str, Any]) -> str:
    text = as_string(message.get("content") or message.get("contents"))
    if not text.strip():
        # A bot may write only embeds. Beside a text, they are previews of its links.
        embeds = map(as_object, as_list(message.get("embeds")))
        text = "\n".join(as_string(embed.get(key)) for embed in embeds for key in ("title", "description"))
    names = {as_string(one.get("id")): _name(one) for one in map(as_object, as_list(message.get("mentions")))}
    return _EMOJI.sub(r"\1", _MENTION.sub(lambda found: f"@{names.get(found[1], found[1])}", text)).strip()
