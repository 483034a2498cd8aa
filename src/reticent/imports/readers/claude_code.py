"""Claude Code's transcripts: one session's JSON Lines, or a zip file of them.

Most lines of the type `user` are not the user's words, but tool results and the program's own notes to the model.
"""

import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from reticent.errors import ReticentError
from reticent.files import archives
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers.chat_identities import Identities
from reticent.imports.readers.entries import json_values
from reticent.imports.readers.fields import as_object, as_string, as_time, spoken_text
from reticent.imports.readers.members import Members, list_members, matching, reading_member
from reticent.imports.readers.records import MessageRecord, Record, Skipped
from reticent.redaction import Redactor

_FILES = "????????-????-????-????-????????????.jsonl"
_FIRST_LINES = 200
_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_INJECTED = re.compile(
    r"<(system-reminder|ide_(?:opened_file|selection|diagnostics)|local-command-(?:stdout|stderr|caveat)"
    r"|command-message|bash-(?:input|stdout|stderr)|task-notification"
    r"|user-prompt-submit-hook)>(?:(?!<\1>).)*?</\1>|\[Request interrupted by user[^\]\n]{0,30}\]",
    re.DOTALL,
)
_COMMAND = re.compile(
    r"<command-name>([^<]*)</command-name>(?:\s*<command-args>(.*)</command-args>)?", re.DOTALL
)
_PASTE = re.compile(r'<pasted_content( id="[^"\n]*")>(.*?)(?:</pasted_content\1>|\Z)', re.DOTALL)
# How a turn begins when another agent, a channel or Claude Code itself started it.
_NOT_FROM_USER = re.compile(
    r"^<(?:task-notification|channel|scheduled-task|[a-z-]+-message)[ >]", re.MULTILINE
)
SECRETS = Redactor(kinds=["secret"])
# The metadata that keeps a paste from counting as the user's own words.
PASTED = {"forwarded_from": "clipboard"}


def recognises(source: Source) -> bool:
    with suppress(ReticentError), closing(_lines(source)) as lines:
        for _, value in islice(lines, _FIRST_LINES):
            line = as_object(value)
            if "leafUuid" in line or (
                "sessionId" in line
                and line.get("type") in ("user", "assistant")
                and "role" in as_object(line.get("message"))
            ):
                return True
    return False


def recognises_zip(members: Members) -> bool:
    return bool(matching(members, _FILES))


def read(source: Source, options: ImportRequest) -> Iterator[Record]:
    seen: set[str] = set()
    if not archives.is_zip(source):
        yield from _transcript(source, seen)
        return
    with archives.open_zip(source) as archive:
        archives.check_members(entries := list(matching(list_members(archive), _FILES).values()))
        for entry in entries:
            with reading_member(source, archive, entry) as member:
                yield from _transcript(member, seen)


def _lines(source: Source) -> Generator[tuple[str, Any]]:
    return json_values(source, lambda name: False)


def _transcript(source: Source, seen: set[str]) -> Iterator[Record]:
    """`seen` holds identities, because a resumed session repeats the lines of the one before it."""
    at, identities = None, Identities()
    for location, value in _lines(source):
        line = as_object(value)
        if isinstance(text := text_of(line), Skipped):
            yield text
            continue
        at = as_time(line.get("timestamp"), location) or at
        session, is_answer = as_string(line.get("sessionId")) or "Claude Code", line["type"] == "assistant"
        identity = as_string(line.get("uuid")) or identities.next(str(at), session, line["type"], text)
        if identity in seen:
            yield Skipped("repeated")
            continue
        seen.add(identity)
        metadata = {
            "folder": line.get("cwd"),
            "git_branch": line.get("gitBranch"),
            "model": as_object(line.get("message")).get("model"),
        }
        text = SECRETS.text(text)
        typed, pasted = (text, []) if is_answer else split_pastes(text)
        record = MessageRecord(
            f"{location} of {source.name}",
            session,
            f"claude_code:{identity}",
            typed,
            at,
            speaker="assistant" if is_answer else "user",
            role="assistant" if is_answer else "user",
            is_session=True,
            metadata={name: value for name, value in metadata.items() if as_string(value)},
            is_personal=True,
        )
        for number, paste in enumerate(pasted):
            yield replace(
                record, identity=f"{record.identity}:{number}", text=paste, metadata=record.metadata | PASTED
            )
        if typed:
            yield record


def text_of(line: dict[str, Any]) -> str | Skipped:
    kind, message, queued = (
        line.get("type"),
        as_object(line.get("message")),
        as_object(line.get("attachment")),
    )
    # What the user types while the model works is kept as an attachment.
    is_queued = kind == "attachment" and queued.get("type") == "queued_command"
    origin = as_object(line.get("origin") or queued.get("origin")).get("kind", "human")
    if line.get("isSidechain"):
        return Skipped("subagent")
    if (
        not (is_queued or kind in ("user", "assistant"))
        or any(line.get(flag) or queued.get(flag) for flag in _NOT_SPOKEN)
        or origin != "human"
        or message.get("model") == "<synthetic>"
    ):
        return Skipped("system")
    text = spoken_text(queued.get("prompt") if is_queued else message.get("content", line.get("message")))
    if isinstance(text, Skipped) or kind == "assistant":
        return text
    text = _without_additions(text)
    return text if text and is_from_user(text) else Skipped("system")


def is_from_user(text: str) -> bool:
    return not _NOT_FROM_USER.search(_PASTE.sub("", text))


def split_pastes(text: str) -> tuple[str, list[str]]:
    """Return what the user typed in a message, and what they pasted."""
    pasted = [paste for found in _PASTE.finditer(text) if (paste := found[2].strip())]
    return _without_additions(_PASTE.sub("", text)), pasted


def _without_additions(text: str) -> str:
    """Return a user's message without what Claude Code added to it."""
    text = _INJECTED.sub("", text).strip()
    if command := _COMMAND.match(text):
        text = f"{command[1]} {command[2]}" if (command[2] or "").strip() else ""
    return text
