"""The pieces of a prompt that can be cut, and the layers that hits and the recent past make of them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from reticent.answers import extractive
from reticent.answers.ages import age_in_words
from reticent.answers.models import Cut
from reticent.core.escaping import indented, one_line, speaker_name, spoken
from reticent.documents.models import citation
from reticent.memories.models import Memory
from reticent.providers.embedding import split
from reticent.providers.token_estimate import Tokenizer
from reticent.search.hits import Hit
from reticent.search.passages import best_passage

SNIPPETS, SUMMARY, WINDOW, CHAINED = "rag_snippets", "recent_summary", "recent_messages", "chained"

# For "[12] " and the line's end.
_NUMBER_TOKENS = 6
_SHORTEST_EXCERPT = 25
_PIECE_OF_A_PASSAGE = 120
_SUMMARY_TOKENS = 250


@dataclass(frozen=True, eq=False)
class Piece:
    """It stays or goes whole. A piece of the window has its place and its `messages`; any other has inert `text`."""

    layer: str
    text: str = ""
    sources: list[Memory] = field(default_factory=list)
    hit: Hit | None = None
    messages: tuple[int, list[dict[str, Any]]] | None = None
    is_excerpt: bool = False

    def cuts(self) -> list[Cut]:
        return [Cut(self.layer, memory.id) for memory in self.sources] or [Cut(self.layer, None)]


@dataclass(frozen=True)
class Writer:
    query: str
    now: datetime
    tokenizer: Tokenizer

    def snippets(self, hits: list[Hit], room: int) -> tuple[list[Piece], list[Cut]]:
        """A long memory leaves room for those after it, up to an even share for each."""
        whole = [self._snippet(hit, hit.memory.text) for hit in hits]
        sizes = [self._size(piece, room) for piece in whole]
        share = room // max(len(hits), 1)
        kept, cuts = [], []
        for place, (piece, size) in enumerate(zip(whole, sizes, strict=True)):
            allowance = room - sum(min(later, share) for later in sizes[place + 1 :])
            if size > allowance:
                shorter = self.excerpt(piece, allowance) or (
                    piece if size <= room else self.excerpt(piece, room)
                )
                if shorter is None:
                    cuts += piece.cuts()
                    continue
                piece, size = shorter, self._size(shorter, room)
            kept.append(piece)
            room -= size
        return kept, cuts

    def excerpt(self, piece: Piece, room: int) -> Piece | None:
        """Return the snippet as its best passage, with as much of what surrounds that as fits."""
        if piece.hit is None:
            return None
        hit = piece.hit
        passages = split(hit.memory.text)
        best = best_passage(passages, self.query)
        near = passages[max(best - room // 100, 0) : best + room // 100 + 1]
        bits = split("\n".join(near), _PIECE_OF_A_PASSAGE)
        first = last = best_passage(bits, self.query)
        while self._size(fitting := self._snippet(hit, bits[first], True), room) > room:
            if len(bits[first]) <= _SHORTEST_EXCERPT:
                return None
            bits = split(bits[first], max(len(bits[first].encode()) * 2 // 3, 4))
            first = last = best_passage(bits, self.query)
        for step in range(2 * len(bits)):
            start, end = (first, last + 1) if step % 2 == 0 else (first - 1, last)
            if start >= 0 and end < len(bits):
                if (
                    self._size(longer := self._snippet(hit, " ".join(bits[start : end + 1]), True), room)
                    > room
                ):
                    break
                fitting, first, last = longer, start, end
        return fitting

    def summary(self, label: str, memories: list[Memory]) -> list[Piece]:
        """An entry or a stored summary is shown as it is, and messages by their most telling sentences."""
        stored = [memory for memory in memories if memory.kind != "message"]
        said = [memory for memory in memories if memory.role in ("user", "assistant")]
        lines = [(memory, self._shortened(_as_lines(memory))) for memory in stored]
        for index, sentence in extractive.extract([memory.text for memory in said]):
            name = speaker_name(said[index].speaker or f"The {said[index].role}")
            lines.append((said[index], f"{name} said: {sentence}"))
        if not lines:
            return []
        heading = f"- ({label}, {age_in_words(memories[-1].valid_from, self.now)}) "
        text = heading + indented("\n".join(line for _, line in lines))
        return [Piece(SUMMARY, text, list(dict.fromkeys(memory for memory, _ in lines)))]

    def _shortened(self, text: str) -> str:
        if len(text) < 20 * _SUMMARY_TOKENS and self.tokenizer.count(text) <= 3 * _SUMMARY_TOKENS:
            return text
        return "(excerpts) " + " … ".join(sentence for _, sentence in extractive.extract([text]))

    def _snippet(self, hit: Hit, text: str, is_excerpt: bool = False) -> Piece:
        memory = hit.memory
        said_by = memory.speaker or memory.role
        facts = (
            memory.type or memory.kind,
            memory.status if memory.status != "accepted" else None,
            citation(memory) or memory.source or (said_by and f"from {said_by}"),
            age_in_words(memory.valid_from, self.now),
            "excerpt" if is_excerpt else None,
        )
        why = f"\nRationale: {memory.rationale}" if memory.rationale and not is_excerpt else ""
        body = (spoken if memory.kind == "message" else indented)(text + why)
        line = f"({one_line(', '.join(filter(None, facts)))}) {body}"
        return Piece(SNIPPETS, line, [memory], hit, is_excerpt=is_excerpt)

    def _size(self, piece: Piece, room: int) -> int:
        """No token is longer than this, so a very long text need not be counted."""
        return room + 1 if len(piece.text) > 32 * room else self.tokenizer.count(piece.text) + _NUMBER_TOKENS


def _as_lines(memory: Memory) -> str:
    """A summary has one line for each speaker's sentence, and an entry has one author."""
    if memory.kind == "summary":
        return "\n".join(" ".join(line.splitlines()) for line in memory.text.split("\n"))
    return "\n| ".join(memory.text.splitlines()) if memory.chat else memory.text
