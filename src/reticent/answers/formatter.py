"""How memories read in a prompt: their speakers, dates and labels, and the list of snippets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from reticent.answers.parts import Line, Part
from reticent.answers.room import Room
from reticent.core.escaping import escape_line, escape_message
from reticent.core.timezones import in_zone
from reticent.memories.citation import citation
from reticent.memories.models import Memory
from reticent.providers.tokenizer import Tokenizer
from reticent.search.passages import best_passage

# Not strftime's, which follow the process's locale.
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_NEXT_CONVERSATION = "~"
CHANGED = "changed later"
# A sentence or a line, or up to 160 characters of a longer one.
_FRAGMENT = re.compile(r"(?m)\S(?:.{0,160}?(?:[.!?](?=\s)|[\u3002\uff01\uff1f]|$)|.{0,160}(?=\s)|.{0,160})")
_PASSAGE_FRAGMENTS = 4
_SHORTEST_EXCERPT = 25


@dataclass(frozen=True)
class Formatter:
    """Formats memories for one query. Dates are those of `now`'s time zone."""

    query: str
    now: datetime
    tokenizer: Tokenizer
    room: Room

    def day(self, moment: datetime) -> date:
        return in_zone(moment, self.now.tzinfo).date()

    def date_in_words(self, moment: datetime) -> str:
        day = self.day(moment)
        recently = {0: ", today", 1: ", yesterday"}.get((self.now.date() - day).days, "")
        return f"{_WEEKDAYS[day.weekday()]} {day}{recently}"

    def line(
        self, memory: Memory, text: str, remarks: Sequence[str] = (), arrived_at: datetime | None = None
    ) -> Line:
        """Show `text`, which is all or part of the memory. `arrived_at` orders messages of the same moment."""
        body = escape_message(text, self.room.speakers_beside(memory))
        if memory.kind != "message":
            return Line(memory, f"({escape_line(', '.join([*self._labels(memory), *remarks]))}) {body}")
        remarks = [memory.type, *remarks] if memory.type else remarks
        aside = f" ({escape_line(', '.join(remarks))})" if remarks else ""
        place = (
            f", in the chat {escape_line(memory.chat)}" if memory.chat not in (None, self.room.chat) else ""
        )
        return Line(
            memory,
            f"{self.room.speaker_of(memory)}{aside}: {body}",
            (memory.chat or memory.user, memory.session, self.day(memory.valid_from)),
            f"{self.date_in_words(memory.valid_from)}{place}:",
            (memory.valid_from, arrived_at or memory.recorded_at),
        )

    def excerpt(self, text: str, budget: int) -> str | None:
        """Return the passage that best matches the query, with as much of the text around it as fits."""
        if not (spans := [found.span() for found in _FRAGMENT.finditer(text)]):
            return None
        fragments = [text[start:end] for start, end in spans]
        starts = range(0, len(fragments), _PASSAGE_FRAGMENTS // 2)
        passages = [" ".join(fragments[start : start + _PASSAGE_FRAGMENTS]) for start in starts]
        start = starts[best_passage(passages, self.query)]
        first = last = start + best_passage(fragments[start : start + _PASSAGE_FRAGMENTS], self.query)
        best = fragments[first]
        while (size := self.tokenizer.count(best)) > budget:
            if len(best) <= _SHORTEST_EXCERPT:
                return None
            length = len(best) * 2 // 3
            best = (ends := [best[:length], best[-length:]])[best_passage(ends, self.query)]
        if best != fragments[first]:
            return best
        # An answer more often follows the matching words than precedes them.
        for step in range(3 * len(fragments)):
            if 0 <= (index := first - 1 if step % 3 == 1 else last + 1) < len(fragments):
                if (size := size + self.tokenizer.count(fragments[index]) + 1) > budget:
                    break
                first, last = min(first, index), max(last, index)
        return text[spans[first][0] : spans[last][1]]

    def _labels(self, memory: Memory) -> list[str]:
        day = self.day(memory.valid_from)
        labels = (
            memory.type or (None if memory.document else memory.kind),
            memory.status if memory.status != "accepted" else None,
            citation(memory) or memory.source,
            (author := self.room.author_of(memory)) and f"by {author}",
            "today" if day == self.now.date() else str(day),
        )
        return [label for label in labels if label]


def list_snippets(snippets: list[Part]) -> str:
    """Number the hits by their rank. Notes come first, and then each conversation's messages, in order of time."""
    lines = {line.memory.id: (line, line.text) for part in snippets for line in part.lines[1:]}
    numbers = {memory.id: number for number, part in enumerate(snippets, 1) for memory in part.sources[:1]}
    for number, part in enumerate(snippets, 1):
        line, text = part.lines[0], part.lines[0].text
        if later := [f"[{numbers[id]}]" for id in (part.hit.updated_by if part.hit else ()) if id in numbers]:
            text = text.replace(CHANGED, f"{CHANGED}, see {' '.join(later)}", 1)
        lines[line.memory.id] = (line, f"[{number}] {text}")
    conversations: dict[tuple[object, ...], list[tuple[Line, str]]] = {}
    for line, text in sorted(lines.values(), key=lambda pair: pair[0].position):
        conversations.setdefault(line.conversation, []).append((line, text))
    texts, heading = [], ""
    for shown in conversations.values():
        if shown[0][0].heading:
            texts.append(_NEXT_CONVERSATION if shown[0][0].heading == heading else shown[0][0].heading)
        heading = shown[0][0].heading
        texts += [text for _, text in shown]
    return "\n".join(texts)
