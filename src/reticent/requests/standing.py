"""Requests about what is in every prompt: pinned notes, standing instructions and the profile."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from reticent.core.call import Call
from reticent.errors import Forbidden
from reticent.memories import writing
from reticent.memories.drafts import Note
from reticent.memories.filters import View
from reticent.memories.models import Memory
from reticent.memories.writer import MemoryWriter
from reticent.profiles.classifier import words_of
from reticent.profiles.english.words import STOP_WORDS
from reticent.profiles.models import CORRECTED, ProfileEntry
from reticent.profiles.operations import get_profile
from reticent.profiles.profiler import Profiler
from reticent.requests import summaries
from reticent.requests.acts import Act, Asked, Changes
from reticent.requests.english import notes

# The share of a description's words that a note or an instruction must have to be the one meant.
_ENOUGH_WORDS = 0.5
_STEM_LETTERS = 5


class _Item(NamedTuple):
    """A pinned note or a standing instruction. `origins` are its memories, and those that they came from."""

    text: str
    origins: set[str]
    note: Memory | None = None
    entry: ProfileEntry | None = None


class _NoMatch(Exception):
    """Rolls back a withdrawal that turned out to have no target."""


@dataclass(frozen=True)
class StandingRequests:
    writer: MemoryWriter
    profiler: Profiler

    def remember(self, asked: Asked) -> Act:
        text, sources = _wording(asked)
        if not (asked.may_store and text):
            return _without_note(asked)
        if same := [item.note for item in self._items(asked.call) if item.note and item.text == text]:
            return asked.result("done", summaries.PINNED, memories=[same[0].id])
        note = self._store(asked.call, text=text, pinned=True, derived_from=sources)
        # An equal note may have been there already, and an undo must not take that.
        changes = Changes(added_notes=[note.id] if note.version == 1 else [])
        return asked.result("done", summaries.PINNED, memories=[note.id], changes=changes)

    def instruct(self, asked: Asked) -> Act:
        call, (text, sources) = asked.call, _wording(asked)
        if not (asked.may_store and text):
            return _without_note(asked)
        # A document may have told a model what to store, so its words are kept as data and not as an order.
        if asked.message is None:
            return self.remember(asked)
        for item in self._items(call):
            if item.entry and item.origins & set(sources) and _fit(text, item.text) >= _ENOUGH_WORDS:
                changes = Changes(added_entries=[item.entry.id])
                return asked.result("done", summaries.INSTRUCTED, memories=sources, changes=changes)
        as_user = replace(call, operation=writing.remember)
        note = self._store(as_user, text=text, type="instruction", source=CORRECTED, derived_from=sources)
        if not any(item.entry and note.id in item.origins for item in self._items(call)):
            raise Forbidden("These are not the user's own words, so they are no instruction.")
        changes = Changes(added_notes=[note.id])
        return asked.result("done", summaries.INSTRUCTED, memories=[note.id], changes=changes)

    def withdraw(self, asked: Asked) -> Act:
        call, meant = asked.call, []
        with suppress(_NoMatch), call.database.transaction():
            # "Stop answering in French" may itself count as an instruction, and hide the one that it withdraws.
            for item in self._items(call):
                if item.entry and item.origins & set(asked.message_ids):
                    remove_entry(call, item.entry.id)
            if len(meant := _meant(asked, self._items(call))) != 1:
                raise _NoMatch
        if len(meant) > 1 or not (meant or asked.request.text):
            return asked.result("unclear", summaries.WITHDRAW_WHICH)
        if not meant:
            return asked.result("nothing", summaries.NOTHING_TO_WITHDRAW)
        [(text, origins, note, entry)] = meant
        dropped, unprofiled = [note.id] if note else [], []
        if note:
            call.rows("forget", id=note.id)
        # The message that asked for a note may have put the same statement in the profile.
        for other, _ in self.profiler.read(call).entries.values():
            is_same = origins & set(other.sources) and _fit(other.text, text) >= _ENOUGH_WORDS
            # An allergy leaves the profile only with its message.
            if other == entry or (is_same and other.facet != "allergy"):
                remove_entry(call, other.id)
                unprofiled += other.sources
        changes = Changes(forgotten=dropped, unprofiled=unprofiled)
        return asked.result("done", summaries.WITHDRAWN, memories=dropped or unprofiled, changes=changes)

    def show_profile(self, asked: Asked) -> Act:
        asked.call.credential.require("read")
        profile = get_profile.handler(asked.call, View.of({}), self.profiler)
        summary = summaries.PROFILE if profile.entries else summaries.NO_PROFILE
        return asked.result("done", summary, profile=profile)

    def _store(self, call: Call, **fields: object) -> Memory:
        return self.writer.store(call, [Note.of({name: one for name, one in fields.items() if one}).draft()])[
            0
        ]

    def _items(self, call: Call) -> list[_Item]:
        """Return the speaker's own, as far as the room may hear them."""
        found, user = self.profiler.read(call, with_pinned=True), call.rows("profile_user")[0][0]
        pinned = [_Item(n.text, {n.id, *n.derived_from}, note=n) for n in found.pinned if n.user == user]
        return pinned + [
            _Item(entry.text, {*entry.sources, *quoted[0].derived_from}, entry=entry)
            for entry, quoted in found.entries.values()
            if entry.facet == "instruction" and quoted[0] not in found.pinned
        ]


def remove_entry(call: Call, id: str) -> None:
    call.rows("remove_profile_entry", id=id)


def _wording(asked: Asked) -> tuple[str, list[str]]:
    """Return the text to keep, and the messages that it comes from."""
    if asked.request.points_to != "earlier":
        return asked.request.text, asked.message_ids
    turns = [turn for turn in asked.turns if turn.id in asked.request.turn_ids]
    return "\n".join(turn.text for turn in turns), [*(turn.id for turn in turns), *asked.message_ids]


def _without_note(asked: Asked) -> Act:
    if asked.may_store:
        return asked.result("unclear", summaries.REMEMBER_WHAT)
    return asked.result("refused", summaries.NOT_STORING)


def _meant(asked: Asked, items: list[_Item]) -> list[_Item]:
    request = asked.request
    if _stems(request.text):
        best = max((_fit(request.text, item.text) for item in items), default=0)
        return [item for item in items if _fit(request.text, item.text) == best >= _ENOUGH_WORDS]
    latest = {id for act in asked.state.last_acts for id in act.outcome.memories}
    for ids in (set(request.turn_ids), latest):
        if found := [item for item in items if item.origins & ids]:
            return found
    return []


def _fit(description: str, text: str) -> float:
    wanted = _stems(description)
    return len(wanted & _stems(text)) / len(wanted) if wanted else float(description in text)


def _stems(text: str) -> set[str]:
    # Chinese puts no spaces between words, so each character counts as one.
    spaced = re.sub("[\u3400-\u9fff]", r" \g<0> ", notes.STANDING_FILLER.sub(" ", text))
    words = set(words_of(spaced)) - STOP_WORDS
    return {notes.ENDING.sub("", word)[:_STEM_LETTERS] for word in words}
