"""The parts of a prompt that can be cut, and how hits and earlier conversations are formatted as parts."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from reticent.answers import extractive
from reticent.answers.ages import age_in_words
from reticent.answers.models import Cut
from reticent.core.escaping import escape_line, escape_list_item, escape_speaker, escape_turn
from reticent.memories.citation import citation
from reticent.memories.models import Memory
from reticent.providers.embedding import split
from reticent.providers.tokenizer import Tokenizer
from reticent.search.hits import Hit
from reticent.search.passages import best_passage

SNIPPETS, SUMMARY, WINDOW, CHAINED = "rag_snippets", "recent_summary", "recent_messages", "chained"

# For "[12] " and the line's end.
_NUMBER_TOKENS = 6
_SHORTEST_EXCERPT = 25
_FRAGMENT_BYTES = 120
_SUMMARY_TOKENS = 250


@dataclass(frozen=True, eq=False)
class Part:
    """A part is kept or cut whole. In the window it has `messages` and their position, elsewhere escaped `text`."""

    layer: str
    text: str = ""
    sources: list[Memory] = field(default_factory=list)
    hit: Hit | None = None
    messages: tuple[int, list[dict[str, Any]]] | None = None
    is_excerpt: bool = False

    def cuts(self) -> list[Cut]:
        return [Cut(self.layer, memory.id) for memory in self.sources] or [Cut(self.layer, None)]


@dataclass(frozen=True)
class Formatter:
    """Formats memories for one query. Each `budget` is in tokens."""

    query: str
    now: datetime
    tokenizer: Tokenizer

    def snippets(self, hits: list[Hit], budget: int) -> tuple[list[Part], list[Cut]]:
        """Return the snippets that fit, and the cuts. A long memory leaves each later one up to an even share."""
        whole = [self._snippet(hit, hit.memory.text) for hit in hits]
        sizes = [self._size(part, budget) for part in whole]
        share = budget // max(len(hits), 1)
        kept, cuts = [], []
        for index, (part, size) in enumerate(zip(whole, sizes, strict=True)):
            allowance = budget - sum(min(later, share) for later in sizes[index + 1 :])
            if size > allowance:
                shorter = self.excerpt(part, allowance) or (
                    part if size <= budget else self.excerpt(part, budget)
                )
                if shorter is None:
                    cuts += part.cuts()
                    continue
                part, size = shorter, self._size(shorter, budget)
            kept.append(part)
            budget -= size
        return kept, cuts

    def excerpt(self, part: Part, budget: int) -> Part | None:
        """Shorten a snippet to its best passage, with as much of the surrounding text as fits."""
        if part.hit is None:
            return None
        hit = part.hit
        passages = split(hit.memory.text)
        best = best_passage(passages, self.query)
        nearby = passages[max(best - budget // 100, 0) : best + budget // 100 + 1]
        fragments = split("\n".join(nearby), _FRAGMENT_BYTES)
        first = last = best_passage(fragments, self.query)
        while self._size(fitting := self._snippet(hit, fragments[first], True), budget) > budget:
            if len(fragments[first]) <= _SHORTEST_EXCERPT:
                return None
            fragments = split(fragments[first], max(len(fragments[first].encode()) * 2 // 3, 4))
            first = last = best_passage(fragments, self.query)
        for step in range(2 * len(fragments)):
            start, end = (first, last + 1) if step % 2 == 0 else (first - 1, last)
            if start >= 0 and end < len(fragments):
                if (
                    self._size(
                        longer := self._snippet(hit, " ".join(fragments[start : end + 1]), True), budget
                    )
                    > budget
                ):
                    break
                fitting, first, last = longer, start, end
        return fitting

    def summary(self, label: str, memories: list[Memory]) -> list[Part]:
        """Quote entries and stored summaries whole, and messages by their key sentences."""
        stored = [memory for memory in memories if memory.kind != "message"]
        messages = [memory for memory in memories if memory.role in ("user", "assistant")]
        lines = [(memory, self._shorten(_as_lines(memory))) for memory in stored]
        for index, sentence in extractive.extract([memory.text for memory in messages]):
            name = escape_speaker(messages[index].speaker or f"The {messages[index].role}")
            lines.append((messages[index], f"{name} said: {sentence}"))
        if not lines:
            return []
        heading = f"- ({label}, {age_in_words(memories[-1].valid_from, self.now)}) "
        text = heading + escape_list_item("\n".join(line for _, line in lines))
        return [Part(SUMMARY, text, list(dict.fromkeys(memory for memory, _ in lines)))]

    def _shorten(self, text: str) -> str:
        if len(text) < 20 * _SUMMARY_TOKENS and self.tokenizer.count(text) <= 3 * _SUMMARY_TOKENS:
            return text
        return "(excerpts) " + " … ".join(sentence for _, sentence in extractive.extract([text]))

    def _snippet(self, hit: Hit, text: str, is_excerpt: bool = False) -> Part:
        memory = hit.memory
        said_by = memory.speaker or memory.role
        labels = (
            memory.type or memory.kind,
            memory.status if memory.status != "accepted" else None,
            citation(memory) or memory.source or (said_by and f"from {said_by}"),
            age_in_words(memory.valid_from, self.now),
            "excerpt" if is_excerpt else None,
        )
        rationale = f"\nRationale: {memory.rationale}" if memory.rationale and not is_excerpt else ""
        body = (escape_turn if memory.kind == "message" else escape_list_item)(text + rationale)
        line = f"({escape_line(', '.join(filter(None, labels)))}) {body}"
        return Part(SNIPPETS, line, [memory], hit, is_excerpt=is_excerpt)

    def _size(self, part: Part, budget: int) -> int:
        """No token has more than 32 characters, so a longer text is over budget without being counted."""
        return (
            budget + 1 if len(part.text) > 32 * budget else self.tokenizer.count(part.text) + _NUMBER_TOKENS
        )


def _as_lines(memory: Memory) -> str:
    """Keep line breaks from faking a speaker. Each line of a summary starts with one, and an entry has one author."""
    if memory.kind == "summary":
        return "\n".join(" ".join(line.splitlines()) for line in memory.text.split("\n"))
    return "\n| ".join(memory.text.splitlines()) if memory.chat else memory.text
