"""Tells a WhatsApp chat that was imported before from another chat that had the same message.

An export names neither its messages nor, reliably, its chat. So a message is known by its content, and where
another chat already has that, by its content and its chat.
"""

from collections import Counter
from collections.abc import Callable

from reticent.db.documents import Imported
from reticent.ingest.imports.drafting import conversation_of, digest
from reticent.ingest.imports.whatsapp import UNNAMED
from reticent.model.drafts import Draft


class Overlap:
    """`see` all of the file's messages in their order, and then have them `told_apart`."""

    def __init__(self, imported: Callable[[list[Draft]], dict[str, Imported]]) -> None:
        self._imported = imported
        # The names under which this chat is stored. A guessed one counts the messages that rest on the guess.
        self._sure: set[str] = set()
        self._guessed: Counter[str] = Counter()
        self._mark = ""
        self._previous: tuple[str | None, str | None] | None = None

    def see(self, drafts: list[Draft]) -> None:
        known = self._imported(drafts)
        for draft in drafts:
            own, old = conversation_of(draft["session"]), known.get(draft["ref"])
            chat, speaker = old and conversation_of(old.session), draft.get("speaker")
            self._mark = self._mark or (draft["ref"] if own == UNNAMED else own)
            if chat is not None:
                self._weigh(own, chat, speaker)
            self._previous = (chat, speaker)

    def doubts(self) -> list[str]:
        if not (guessed := sum(count for chat, count in self._guessed.items() if chat not in self._sure)):
            return []
        return [
            f"It begins with messages that a chat here has too ({guessed:,} in all). One of the two has no name, "
            "so they were taken for one chat, and those messages are not added again. To keep chats apart, import "
            'each from its zip, or give each its --name (name), such as "WhatsApp Chat with Ben.txt".'
        ]

    @property
    def _same(self) -> set[str]:
        return self._sure | self._guessed.keys()

    def _weigh(self, own: str, chat: str, speaker: str | None) -> None:
        """Note whether this file, called `own`, is of the stored chat that has its next message too."""
        # One person may send the same words to many chats, but the answer is each chat's own.
        is_answered = self._previous and self._previous[0] == chat and self._previous[1] != speaker
        if is_answered or own == chat != UNNAMED:
            self._sure.add(chat)
        # With no name to go by, a later export is told by beginning within the earlier one.
        elif UNNAMED in (own, chat) and (self._previous is None or self._previous[0] in self._same):
            self._guessed[chat] += 1

    def told_apart(self, drafts: list[Draft]) -> list[Draft]:
        """Give a ref of this chat's own to each message that another chat has too."""
        marks = dict.fromkeys([*sorted(self._same - {UNNAMED}), self._mark])
        choices = [[draft | {"ref": f"import:{digest(draft['ref'] + m)}"} for m in marks] for draft in drafts]
        known = self._imported([*drafts, *(choice for some in choices for choice in some)])
        told = []
        for draft, own in zip(drafts, choices, strict=True):
            old = known.get(draft["ref"])
            is_anothers = old is not None and conversation_of(old.session) not in self._same
            stored = (choice for choice in own if choice["ref"] in known)
            told.append(next(stored, own[0] if is_anothers else draft))
        return told
