"""Detects an export's format from its content, and finds the export inside a zip file."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from zipfile import ZipFile, ZipInfo

from reticent.errors import InvalidInput
from reticent.files import archives
from reticent.files.source import Source
from reticent.imports.models import ImportFormat, ImportRequest
from reticent.imports.own_export import parsing as own_export
from reticent.imports.readers import (
    chatgpt,
    claude,
    claude_code,
    discord,
    mem0,
    messenger,
    n8n,
    rows,
    slack,
    telegram,
    whatsapp,
)
from reticent.imports.readers.members import Members, list_members, matching, open_member
from reticent.imports.readers.records import Record

Reader = Callable[[Source, ImportRequest], Iterator[Record]]

READERS: dict[ImportFormat, Reader] = {
    "whatsapp": whatsapp.read,
    "telegram": telegram.read,
    "slack": slack.read,
    "discord": discord.read,
    "messenger": messenger.read,
    "chatgpt": chatgpt.read,
    "claude": claude.read,
    "claude_code": claude_code.read,
    "mem0": mem0.read,
    "n8n": n8n.read,
    "csv": rows.read,
    "excel": rows.read,
    "jsonl": rows.read,
}
_RECOGNISERS: dict[ImportFormat, Callable[[Source], bool]] = {
    "reticent": own_export.recognises,
    "chatgpt": chatgpt.recognises,
    "claude": claude.recognises,
    "telegram": telegram.recognises,
    "messenger": messenger.recognises,
    "discord": discord.recognises,
    "slack": slack.recognises,
    "claude_code": claude_code.recognises,
    "n8n": n8n.recognises,
    "mem0": mem0.recognises,
    "whatsapp": whatsapp.recognises,
}
# These exports are trees of files, so their readers get the zip file itself.
_LAYOUTS: dict[ImportFormat, Callable[[Members], bool]] = {
    "slack": slack.recognises_zip,
    "discord": discord.recognises_zip,
    "messenger": messenger.recognises_zip,
    "claude_code": claude_code.recognises_zip,
}
_CONVERSATIONS = "conversations*.json"
# The likeliest first. A zip file's other members are media, or files that were sent in the chat.
_NAMED_MEMBERS = (_CONVERSATIONS, "result.json", "_chat.txt", "*whatsapp*.txt")
_HTML_MEMBERS = ("messages.html", "message_1.html")
_OTHER_MEMBERS = ("*.txt", "*.json", "*.jsonl", "*.csv")
_HTML = re.compile(r"\s*(<!doctype html|<html)", re.IGNORECASE)
_HTML_SIGNS = {
    "Telegram": "page_wrap",
    "Discord": "chatlog",
    "Messenger": "_a6-",
    "ChatGPT": "ChatGPT Data Export",
}


def format_of(source: Source, options: ImportRequest) -> ImportFormat:
    if options.format is not None:
        return options.format
    if archives.is_zip(source):
        with archives.open_zip(source) as archive:
            if layout := _layout(source, archive):
                return layout
    for name, recognises in _RECOGNISERS.items():
        if recognises(source):
            return name
    if options.columns or rows.recognises(source):
        return rows.format_of(source)
    if not archives.is_zip(source):
        with source.text() as text:
            _refuse_html(text.read(65_536))  # Reading raises if the cause is that it cannot be decoded.
    raise InvalidInput(
        "It is in no format that can be imported, or it is cut off. Name its format, or for a table the column "
        "that has the text. If it is a document, ingest it."
    )


@contextmanager
def unpack(source: Source) -> Iterator[list[Source]]:
    """Yield the export's files. There is one, unless a large zip file from ChatGPT has several."""
    if not archives.is_zip(source):
        yield [source]
        return
    with archives.open_zip(source) as archive, ExitStack() as stack:
        if "[Content_Types].xml" in archive.namelist() or _layout(source, archive):
            yield [source]
            return
        members = list_members(archive)
        found = [(archive, entry) for entry in _first_match(members, _NAMED_MEMBERS)]
        found = found or _in_inner_zips(source, archive, stack)
        if not found:
            others = list(matching(members, *_HTML_MEMBERS).values())[:1] or _first_match(
                members, _OTHER_MEMBERS
            )
            found = [(archive, entry) for entry in others]
        if not found:
            raise InvalidInput(
                "It holds no export of a chat. For documents, unpack it and ingest the folder."
            )
        archives.check_members([entry for _, entry in found])
        parts = [stack.enter_context(open_member(source, *member)) for member in found]
        yield [
            replace(part, name=source.name) if part.name.lower().endswith("_chat.txt") else part
            for part in parts
        ]


def _layout(source: Source, archive: ZipFile) -> ImportFormat | None:
    members = list_members(archive)
    if matching(members, "_chat.txt", "*whatsapp*.txt"):
        return None
    for name, recognises in _LAYOUTS.items():
        if recognises(members):
            return name
    # These have one file for each chat, named after it.
    files = list(matching(members, "*.json").values())
    if len(files) > 1 and not matching(members, *_NAMED_MEMBERS):
        archives.check_members(files[:1])
        with open_member(source, archive, files[0]) as first:
            return (
                "messenger"
                if messenger.recognises(first)
                else "discord"
                if discord.recognises(first)
                else None
            )
    return None


def _first_match(members: Members, patterns: tuple[str, ...]) -> list[ZipInfo]:
    for pattern in patterns:
        found = list(matching(members, pattern).values())
        if len(found) > 1 and pattern != _CONVERSATIONS:
            raise InvalidInput(
                f"It holds {len(found)} files like {pattern}. Unpack it, and import them one by one."
            )
        if found:
            return found
    return []


def _in_inner_zips(source: Source, archive: ZipFile, stack: ExitStack) -> list[tuple[ZipFile, ZipInfo]]:
    """OpenAI's privacy portal sends a zip file of zip files. Only one level is opened."""
    members = list_members(archive)
    entries = list((matching(members, "*conversations*.zip") or matching(members, "*.zip")).values())
    archives.check_members(entries)
    found = []
    for entry in entries:
        with ExitStack() as opened:
            inner = opened.enter_context(
                archives.open_zip(opened.enter_context(open_member(source, archive, entry)))
            )
            if files := matching(list_members(inner), _CONVERSATIONS):
                found += [(inner, file) for file in files.values()]
                stack.push(opened.pop_all())
    return found


def _refuse_html(start: str) -> None:
    if not _HTML.match(start):
        return
    program = next((name for name, sign in _HTML_SIGNS.items() if sign in start), None)
    if program is None:
        raise InvalidInput(
            "It is an HTML page. If it is a chat, export it as JSON. If it is a document, ingest it."
        )
    fix = "import conversations.json or the whole zip file" if program == "ChatGPT" else "export it as JSON"
    raise InvalidInput(f"It is {program}'s HTML export, which cannot be read. Instead, {fix}.")
