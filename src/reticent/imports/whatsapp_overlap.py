"""Distinguishes a WhatsApp chat that was imported before from another chat that had the same message.

An export has no ids for its messages, and no reliable name for its chat. So a message's ref is a hash of its content.
If another chat already has that ref, the hash includes the chat's name too.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

from reticent.core.call import Call
from reticent.imports.drafting import conversation_of, digest
from reticent.imports.readers.whatsapp import UNNAMED
from reticent.imports.reimport import StoredCopy, match_stored
from reticent.memories.drafts import Draft


@dataclass
class _Overlap:
    """What the file has in common with one stored chat. `leading` counts the file's first messages that it has."""

    first_id: str = ""
    leading: int = 0
    last: tuple[int, str | None] | None = None
    has_exchange: bool = False

    def add(self, position: int, speaker: str | None, id: str) -> None:
        self.first_id = self.first_id or id
        self.leading += position == self.leading
        # One person may send the same words to many chats, but the answer is each chat's own.
        self.has_exchange |= (
            self.last is not None and self.last[0] == position - 1 and self.last[1] != speaker
        )
        self.last = (position, speaker)


class ChatMatcher:
    """Compares all of a file's messages, given in order, with the stored chats."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._overlaps: defaultdict[str, _Overlap] = defaultdict(_Overlap)
        self._speakers: set[str | None] = set()
        self._count = 0
        self._name_in_file = self._first_ref = self._content_hash = ""

    @classmethod
    def compare(cls, call: Call, batches: Iterable[list[Draft]]) -> Self:
        matcher = cls(call)
        for drafts in batches:
            matcher._observe(drafts)
        return matcher

    def warnings(self) -> list[str]:
        if self._certain_matches or not self._matches:
            return []
        return [
            f"It was taken for the chat {self._matches[0]!r}, which has its first messages "
            f"({self._overlaps[self._matches[0]].leading:,} in all) and nothing that sets them apart. "
            'If it is another chat, import it from its zip, or give it a name such as "WhatsApp Chat with Ben.txt".'
        ]

    def assign(self, drafts: list[Draft]) -> list[Draft]:
        """Put the messages in their chat's sessions, and give a ref of its own to each that another chat has too."""
        is_unnamed = self._name_in_file == UNNAMED
        name = self._matches[0] if is_unnamed and self._matches else self._own_name
        drafts = [
            draft | {"session": name + draft["session"].removeprefix(self._name_in_file)} for draft in drafts
        ]
        # Release 0.1.0 qualified the refs of a nameless chat with its first ref.
        legacy = [self._first_ref] if is_unnamed and UNNAMED in self._matches else []
        qualifiers = dict.fromkeys([name, *self._matches, *legacy])
        variants = [[_qualify_ref(draft, qualifier) for qualifier in qualifiers] for draft in drafts]
        stored = self._stored_by_ref([*drafts, *chain.from_iterable(variants)])
        assigned = []
        for draft, qualified in zip(drafts, variants, strict=True):
            copy = stored.get(draft["ref"])
            is_in_other_chat = copy is not None and conversation_of(copy.session) not in (
                name,
                *self._matches,
            )
            already_stored = (variant for variant in qualified if variant["ref"] in stored)
            assigned.append(next(already_stored, qualified[0] if is_in_other_chat else draft))
        return assigned

    def _observe(self, drafts: list[Draft]) -> None:
        self._name_in_file = conversation_of(drafts[0]["session"])
        self._first_ref = self._first_ref or drafts[0]["ref"]
        self._content_hash = digest(self._content_hash + "".join(draft["ref"] for draft in drafts))
        stored = self._stored_by_ref(drafts)
        chats = {*self._overlaps, *(conversation_of(copy.session) for copy in stored.values())}
        stored |= self._stored_by_ref(
            [
                _qualify_ref(draft, chat)
                for draft in drafts
                if draft["ref"] in stored
                for chat in chats - {conversation_of(stored[draft["ref"]].session)}
            ]
        )
        for position, draft in enumerate(drafts, self._count):
            self._speakers.add(speaker := draft.get("speaker"))
            for ref in (draft["ref"], *(_qualify_ref(draft, chat)["ref"] for chat in chats)):
                if copy := stored.get(ref):
                    self._overlaps[conversation_of(copy.session)].add(position, speaker, copy.id)
        self._count += len(drafts)

    @property
    def _own_name(self) -> str:
        """Nameless chats are named after their content, so that no two share a session."""
        return f"{UNNAMED} #{self._content_hash[:6]}" if self._name_in_file == UNNAMED else self._name_in_file

    @cached_property
    def _certain_matches(self) -> list[str]:
        return sorted(
            chat for chat, overlap in self._overlaps.items() if overlap.has_exchange or chat == self._own_name
        )

    @cached_property
    def _matches(self) -> list[str]:
        """The names under which this chat is stored."""
        return self._certain_matches or sorted(filter(self._continues, self._overlaps))[:1]

    def _continues(self, chat: str) -> bool:
        """Whether the file is part of a stored chat, or goes on from its end, where one of the two has no name."""
        overlap = self._overlaps[chat]
        if not overlap.leading or UNNAMED not in (self._name_in_file, chat.partition(" #")[0]):
            return False
        if overlap.leading == self._count:
            return True
        speakers, remaining = self._call.rows("imported_chat", id=overlap.first_id, name=chat)[0]
        has_same_people = self._speakers == set(speakers) or (
            len(self._speakers) > 1 and self._speakers < set(speakers)
        )
        return has_same_people and remaining == overlap.leading

    def _stored_by_ref(self, drafts: list[Draft]) -> dict[str, StoredCopy]:
        found = match_stored(self._call, drafts) if drafts else []
        pairs = ((draft["ref"], copy) for draft, copies in zip(drafts, found, strict=True) for copy in copies)
        return {ref: copy for ref, copy in pairs if copy.outcome != "elsewhere"}


def _qualify_ref(draft: Draft, chat: str) -> Draft:
    return draft | {"ref": f"import:{digest(draft['ref'] + chat)}"}
