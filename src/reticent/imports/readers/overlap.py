"""Tells a WhatsApp chat that was imported before from another chat that had the same message.

An export names neither its messages nor, reliably, its chat. So a message is known by its content, and where
another chat already has that, by its content and its chat.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.imports import storage
from reticent.imports.readers.drafting import conversation_of, digest
from reticent.imports.readers.whatsapp import UNNAMED
from reticent.imports.storage import StoredCopy
from reticent.memories.drafts import Draft


@dataclass
class _Shared:
    """What the file has in common with one stored chat. `opening` counts the file's first messages that it has."""

    first_id: str = ""
    opening: int = 0
    last: tuple[int, str | None] | None = None
    has_exchange: bool = False

    def add(self, position: int, speaker: str | None, id: str) -> None:
        self.first_id = self.first_id or id
        self.opening += position == self.opening
        # One person may send the same words to many chats, but the answer is each chat's own.
        self.has_exchange |= (
            self.last is not None and self.last[0] == position - 1 and self.last[1] != speaker
        )
        self.last = (position, speaker)


class Overlap:
    """`see` all of the file's messages in their order, and then have them `told_apart`."""

    def __init__(self, database: Database, principal: Principal) -> None:
        self._database, self._principal = database, principal
        self._shared: defaultdict[str, _Shared] = defaultdict(_Shared)
        self._speakers: set[str | None] = set()
        self._count = 0
        self._file_name = self._first_ref = self._content = ""

    def see(self, drafts: list[Draft]) -> None:
        self._file_name = conversation_of(drafts[0]["session"])
        self._first_ref = self._first_ref or drafts[0]["ref"]
        self._content = digest(self._content + "".join(draft["ref"] for draft in drafts))
        known = self._stored(drafts)
        chats = {*self._shared, *(conversation_of(copy.session) for copy in known.values())}
        others = [
            (draft, chats - {conversation_of(known[draft["ref"]].session)})
            for draft in drafts
            if draft["ref"] in known
        ]
        known |= self._stored([_marked(draft, chat) for draft, names in others for chat in names])
        for position, draft in enumerate(drafts, self._count):
            self._speakers.add(speaker := draft.get("speaker"))
            for ref in (draft["ref"], *(_marked(draft, chat)["ref"] for chat in chats)):
                if copy := known.get(ref):
                    self._shared[conversation_of(copy.session)].add(position, speaker, copy.id)
        self._count += len(drafts)

    def doubts(self) -> list[str]:
        if self._sure or not self._same:
            return []
        return [
            f"It was taken for the chat {self._same[0]!r}, which has its first messages "
            f"({self._shared[self._same[0]].opening:,} in all) and nothing that sets them apart. "
            'If it is another chat, import it from its zip, or give --name "WhatsApp Chat with Ben.txt" (name).'
        ]

    def told_apart(self, drafts: list[Draft]) -> list[Draft]:
        """Put the messages in their chat's sessions, and give its own ref to each that another chat has too."""
        name = self._name
        drafts = [
            draft | {"session": name + draft["session"].removeprefix(self._file_name)} for draft in drafts
        ]
        # Release 0.1.0 marked the refs of a nameless chat with its first one.
        marks = dict.fromkeys(
            [
                name,
                *self._same,
                *([self._first_ref] if self._file_name == UNNAMED and UNNAMED in self._same else []),
            ]
        )
        choices = [[_marked(draft, mark) for mark in marks] for draft in drafts]
        known = self._stored([*drafts, *(choice for some in choices for choice in some)])
        told = []
        for draft, own in zip(drafts, choices, strict=True):
            old = known.get(draft["ref"])
            is_anothers = old is not None and conversation_of(old.session) not in (name, *self._same)
            stored = (choice for choice in own if choice["ref"] in known)
            told.append(next(stored, own[0] if is_anothers else draft))
        return told

    @property
    def _own_name(self) -> str:
        """Nameless chats are named after their content, so that no two share a session."""
        return f"{UNNAMED} #{self._content[:6]}" if self._file_name == UNNAMED else self._file_name

    @property
    def _name(self) -> str:
        return self._same[0] if self._file_name == UNNAMED and self._same else self._own_name

    @cached_property
    def _sure(self) -> list[str]:
        return sorted(
            chat for chat, shared in self._shared.items() if shared.has_exchange or chat == self._own_name
        )

    @cached_property
    def _same(self) -> list[str]:
        """The names under which this chat is stored."""
        return (
            self._sure
            or sorted(chat for chat, shared in self._shared.items() if self._continues(chat, shared))[:1]
        )

    def _continues(self, chat: str, shared: _Shared) -> bool:
        """Whether the file is part of a stored chat, or goes on from its end, where one of the two has no name."""
        if not shared.opening or not (self._file_name == UNNAMED or chat.partition(" #")[0] == UNNAMED):
            return False
        if shared.opening == self._count:
            return True
        stored = storage.stored_chat(self._database, self._principal, shared.first_id, chat)
        has_same_people = self._speakers == stored.speakers or (
            len(self._speakers) > 1 and self._speakers < stored.speakers
        )
        return has_same_people and stored.remaining == shared.opening

    def _stored(self, drafts: list[Draft]) -> dict[str, StoredCopy]:
        found = storage.match(self._database, self._principal, drafts, narrowing=False) if drafts else []
        pairs = ((draft["ref"], copy) for draft, copies in zip(drafts, found, strict=True) for copy in copies)
        return {ref: copy for ref, copy in pairs if copy.outcome != "elsewhere"}


def _marked(draft: Draft, chat: str) -> Draft:
    return draft | {"ref": f"import:{digest(draft['ref'] + chat)}"}
