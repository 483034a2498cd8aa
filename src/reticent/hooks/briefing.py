"""What a coding agent is told about its project when a session starts, before any prompt says what is relevant."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Unpack

from reticent.answers import extractive, wording
from reticent.answers.formatter import CHANGED
from reticent.core.escaping import escape_line, escape_list_item
from reticent.core.timezones import in_zone
from reticent.hooks.selection import FROM_HOOK
from reticent.imports.readers.claude_code import PASTED
from reticent.memories.filters import FilterArguments
from reticent.memories.models import Memory
from reticent.scope import Scope
from reticent.search.hits import Hit

_DECISIONS, _ENTRIES, _LAST_MESSAGES, _SETTLED = 8, 3, 4, 8
_SETTLED_QUERY = "We decided, chose and agreed to use this."
_CANDIDATES = 40
# The query names no subject, so its scores do not tell a decision from any other request.
_SETTLES = re.compile(
    r"(?i)\b(?:decided|decision|chosen?|agreed|settled on|(?:go|going|went|stick|sticking) with|that.s final"
    r"|(?:let.s|we|we.ll|we will|we.re) (?:use|using|keep|switch|switched|switching|standardi[sz]e))\b"
)
# Listings start from the oldest, so the latest are found by looking back further each time.
_DAYS_BACK = (1, 4, 16, 64)
_ITEM_CHARACTERS = 600


@dataclass(frozen=True)
class Briefing:
    scope: Scope
    project: str
    session: str

    def lines(self, shown: str, room: int) -> dict[Memory, str]:
        """Return the list's lines, oldest first, within `room` characters. What is in `shown` is not repeated."""
        decisions = self._listed(types=["decision"])[::-1][:_DECISIONS]
        entries = self._recent(types=["entry"])[::-1][:_ENTRIES]
        last, settled = self._last_session(), self._settled()
        changed = {hit.memory for hit in settled if hit.updated_by}
        lines: dict[Memory, str] = {}
        for memory in (*decisions, *last, *entries, *(hit.memory for hit in settled)):
            text = escape_line(memory.text.rstrip(".! "))
            line = memory_line(memory, is_last=memory in last, is_changed=memory in changed)
            if memory.pinned or (memory.kind == "message" and text in shown) or line in lines.values():
                continue
            if len(line) < room:
                lines[memory], room = line, room - len(line) - 1
        return oldest_first(lines)

    def _last_session(self) -> list[Memory]:
        messages = list(filter(_says_something, self._recent(kinds=["message"], where=FROM_HOOK)))
        return [message for message in messages if message.session == messages[-1].session][-_LAST_MESSAGES:]

    def _settled(self) -> list[Hit]:
        """Return the messages that state decisions. The second search finds imported ones too."""
        hits = {
            hit.memory: hit
            for where in (FROM_HOOK, None)
            for hit in self.scope.recall(_SETTLED_QUERY, kinds=["message"], where=where, limit=_CANDIDATES)
            if hit.memory.project == self.project and _is_settling(hit.memory)
        }
        return sorted(hits.values(), key=lambda hit: -hit.score)[:_SETTLED]

    def _recent(self, **filters: Unpack[FilterArguments]) -> list[Memory]:
        for days in _DAYS_BACK:
            filters["since"] = datetime.now(UTC) - timedelta(days=days)
            if found := [memory for memory in self._listed(**filters) if memory.session != self.session]:
                return found
        return []

    def _listed(self, **filters: Unpack[FilterArguments]) -> list[Memory]:
        own = (memory for memory in self.scope.memories(**filters) if memory.project == self.project)
        return sorted(own, key=lambda memory: memory.valid_from)


def oldest_first(lines: dict[Memory, str]) -> dict[Memory, str]:
    return dict(sorted(lines.items(), key=lambda item: (item[0].valid_from, item[0].role == "assistant")))


def _says_something(message: Memory) -> bool:
    """A paste, or a bare "yes, do it", means nothing away from its conversation."""
    is_pasted = PASTED.items() <= message.metadata.items()
    return message.role in ("user", "assistant") and not is_pasted and not wording.is_bare_reply(message.text)


def _is_settling(message: Memory) -> bool:
    if message.role != "user" or not _says_something(message) or wording.is_only_question(message.text):
        return False
    return _SETTLES.search(message.text) is not None


def memory_line(memory: Memory, *, is_last: bool = False, is_changed: bool = False) -> str:
    text = f"{memory.text}\nRationale: {memory.rationale}" if memory.rationale else memory.text
    if is_long := len(text) > _ITEM_CHARACTERS:
        text = " … ".join(sentence for _, sentence in extractive.extract([text]))
    labels = (
        str(in_zone(memory.valid_from, datetime.now().astimezone().tzinfo).date()),
        is_last and "last session",
        f"{memory.role} said" if memory.kind == "message" else memory.type or memory.document,
        memory.status != "accepted" and memory.status,
        is_changed and CHANGED,
        is_long and "excerpts",
    )
    return f"- ({', '.join(label for label in labels if label)}) {escape_list_item(text)}"
