"""Who is in the room, and what a prompt calls each person."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from reticent.answers.prompt_settings import PromptSettings
from reticent.core.escaping import escape_line, escape_speaker
from reticent.memories.models import Memory

# A bot's id for an account. It means nothing to a model, and may be a phone number.
_ACCOUNT_ID = re.compile(r"(?:telegram|whatsapp|slack):")
_ROLE_LABELS = {"assistant": "assistant", "tool": "tool result"}
_RESERVED_NAMES = re.compile(r"(?i)\W*(?:system|developer|assistant|tool result|stored instruction)\b")


@dataclass(frozen=True)
class Room:
    settings: PromptSettings
    chat: str | None
    # The name under which each user writes in this conversation, by id.
    names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: PromptSettings, chat: str | None, messages: Iterable[Memory]) -> Self:
        speakers: dict[str, list[str]] = {}
        for message in messages:
            if message.role == "user" and message.user and message.speaker:
                speakers.setdefault(message.user, []).append(message.speaker)
        # Someone who stores several speakers' messages is none of them in particular.
        names = {
            user: used[-1]
            for user, used in speakers.items()
            if _ACCOUNT_ID.match(user) or len(set(used)) == 1
        }
        return cls(settings, chat, names)

    @property
    def is_group(self) -> bool:
        return self.chat is not None and not self.settings.is_alone

    @property
    def asker(self) -> str | None:
        """In a group, the name of the person who asks."""
        return (self._name_of(self.settings.user) or "Someone") if self.is_group else None

    def participants(self) -> str | None:
        """In a group, the escaped list of those who will read the answer."""
        if not self.is_group:
            return None
        names = [escape_line(name) for user in self.settings.participants if (name := self._name_of(user))]
        if (unnamed := self.settings.participant_count - len(names)) > 0:
            names.append(
                f"{unnamed:,} more" if names else "1 person" if unnamed == 1 else f"{unnamed:,} people"
            )
        if self.settings.has_strangers or not names:
            names.append("people who are not known")
        return ", ".join(names)

    def speaker_of(self, message: Memory) -> str:
        """Return the escaped label of a message's line. No name can pass for a role."""
        if message.role != "user":
            label = _ROLE_LABELS.get(message.role or "", "stored instruction")
            is_named = message.speaker and message.speaker.casefold() != message.role
            return f"{label} {escape_speaker(message.speaker or '')}" if is_named else label
        if self._is_own(message) or (message.speaker is None and message.chat is None):
            return "user"
        name = escape_speaker(message.speaker or "Someone")
        return f'someone called "{name}"' if _RESERVED_NAMES.match(name) else name

    def author_of(self, note: Memory) -> str | None:
        """Return who wrote a note, unless that is the one person in the room."""
        if note.kind != "note" or self._is_own(note):
            return None
        return note.speaker or self._name_of(note.user)

    def speakers_beside(self, memory: Memory | None = None) -> frozenset[str]:
        """Return the names that a line of this text must not pose as. There are none if only one person speaks."""
        is_shared = memory is not None and (
            (memory.chat or memory.role == "user") and not self._is_own(memory) and memory.role != "assistant"
        )
        if not (self.is_group or is_shared):
            return frozenset()
        return frozenset({"Someone", *self.settings.participants, *self.names.values()})

    def _is_own(self, memory: Memory) -> bool:
        user = self.settings.user
        return self.settings.is_alone and memory.user == user and memory.speaker in (None, user)

    def _name_of(self, user: str | None) -> str | None:
        if user is None or _ACCOUNT_ID.match(user):
            return self.names.get(user or "")
        name = self.names.get(user, user)
        return name if name.casefold() == user.casefold() else f"{name} ({user})"
