"""Chooses which hits a prompt shows, and how much of each, within a number of tokens."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from reticent.answers import wording
from reticent.answers.formatter import CHANGED, Formatter
from reticent.answers.models import Cut
from reticent.answers.parts import SNIPPETS, Line, Part
from reticent.answers.surroundings import AFTER, BEFORE, ITSELF, Surroundings
from reticent.memories.models import Memory
from reticent.search.hits import Hit

# The score from which a hit is relevant.
MIN_SCORE = 0.2
# This many hits are shown whatever their scores, because a score can miss what a model would see.
_ALWAYS_SHOWN = 3
# A memory of up to this many tokens is shown whole or not at all. A longer one needs this score to take more.
_SHORT, _SCORE_OF_LONG = 150, 0.4
# These first hits come with the question before them even if they could be understood without it.
_LEADERS = 3
_QUESTION_TOKENS = 50
# One message may state several facts, each changed by another.
_SUCCESSORS = 3
# For "[12] " and the line's end.
_NUMBER_TOKENS = 4
_SMALLEST_SNIPPET = 12
_BYTES_PER_TOKEN = 5

ReadSurroundings = Callable[[Collection[tuple[str, int]], Collection[str]], Surroundings]


@dataclass
class _Candidate:
    hit: Hit
    # How much it is worth, on the scale of scores.
    worth: float
    # Other memories in which the same speaker said the same.
    repeats: list[Memory] = field(default_factory=list)
    # A low guess at its tokens, so that only what may be shown is counted.
    rough_size: int = field(init=False)

    def __post_init__(self) -> None:
        self.rough_size = len(self.memory.text.encode()) // _BYTES_PER_TOKEN + _NUMBER_TOKENS

    @property
    def memory(self) -> Memory:
        return self.hit.memory


@dataclass(frozen=True)
class Allowance:
    memories: int
    tokens: int
    # Whether to leave out hits that score too little, even if there is room.
    only_relevant: bool = False


def choose_snippets(
    hits: list[Hit], allowance: Allowance, sent_ids: set[str], formatter: Formatter, read: ReadSurroundings
) -> tuple[list[Part], list[Cut]]:
    """Return the snippets, best first, and the hits that lost their place for lack of room.

    `sent_ids` are the memories that the model gets anyway.
    """
    candidates = _candidates(hits)
    by_id = {memory.id: c for c in candidates for memory in (*c.repeats, c.memory)}
    shortlist = _shortlist(candidates, allowance)
    wanted = {
        (c.memory.id, side): None
        for rank, c in enumerate(shortlist)
        if (side := _side_needed(c.memory, rank)) is not None
    }
    changes = (id for c in shortlist for id in c.hit.updated_by[-_SUCCESSORS:])
    wanted |= {(id, ITSELF): None for id in changes if id not in by_id and id not in sent_ids}
    fixed = _LEADERS if allowance.only_relevant else 1
    said = [c.memory for c in _with_successors(shortlist, by_id, fixed) if c.memory.kind == "message"]
    is_tied = len({memory.valid_from for memory in said}) < len(said)
    surroundings = read(wanted, [memory.id for memory in said] if is_tied or wanted else [])
    for (id, side), memory in surroundings.memories.items():
        if side == ITSELF:
            score = max(c.hit.score for c in shortlist if id in c.hit.updated_by)
            by_id[id] = _Candidate(Hit(memory, score), score)
    packer = _Packer(formatter, allowance, surroundings, set(sent_ids))
    return packer.pack(_with_successors(shortlist, by_id, fixed))


def shorten(snippet: Part, budget: int, formatter: Formatter) -> Part | None:
    """Return an excerpt of a snippet, without the lines around it."""
    if snippet.hit is None:
        return None
    packer = _Packer(formatter, Allowance(1, budget), Surroundings(), set())
    return packer.snippet(_Candidate(snippet.hit, snippet.hit.score), budget, may_excerpt=True)


def _candidates(hits: list[Hit]) -> list[_Candidate]:
    """Merge repeats. Earlier questions only resemble the query, so each one moves further down than the last."""
    # A policy or recency may have reordered the hits, so each place keeps its score.
    scores = sorted((hit.score for hit in hits), reverse=True)
    by_text: dict[tuple[object, ...], _Candidate] = {}
    discount = 1.0
    for hit, score in zip(hits, scores, strict=True):
        memory = hit.memory
        text = " ".join(memory.text.casefold().split()).rstrip(".!?")
        key = (
            text,
            memory.role,
            memory.speaker,
            memory.user,
            memory.document,
            memory.status,
            memory.rationale,
        )
        if (first := by_text.get(key)) is None:
            if is_question := memory.role == "user" and wording.is_only_question(memory.text):
                discount /= 2
            by_text[key] = _Candidate(hit, score * discount if is_question else score)
        elif memory.valid_from > first.memory.valid_from and not wording.is_bare_reply(memory.text):
            # The last time is shown, because something else may have been true in between.
            first.repeats.append(first.memory)
            first.hit = replace(hit, score=first.hit.score)
        else:
            first.repeats.append(memory)
    return sorted(by_text.values(), key=lambda candidate: -candidate.worth)


def _shortlist(candidates: list[_Candidate], allowance: Allowance) -> list[_Candidate]:
    shortlist, room = [], allowance.tokens
    for rank, candidate in enumerate(candidates[: allowance.memories]):
        if allowance.only_relevant and rank >= _ALWAYS_SHOWN and (candidate.worth < MIN_SCORE or room < 0):
            break
        shortlist.append(candidate)
        room -= min(candidate.rough_size, _SHORT)
    return shortlist


def _side_needed(memory: Memory, rank: int) -> int | None:
    """Return on which side of a message to look for the question that it answers, or for the reply that it got."""
    if memory.role not in ("user", "assistant"):
        return None
    if memory.role == "user" and wording.is_only_question(memory.text):
        return AFTER
    is_needed = rank < _LEADERS or memory.role == "assistant" or wording.is_short_reply(memory.text)
    return BEFORE if is_needed else None


def _with_successors(
    shortlist: list[_Candidate], by_id: dict[str, _Candidate], fixed: int
) -> list[_Candidate]:
    """Put what changed a memory ahead of it, so that the old one does not take the last place from the new one.

    The first `fixed` keep their places: if recall put an old one there, the query is about the past.
    """
    ordered = {candidate.memory.id: candidate for candidate in shortlist[:fixed]}
    seen = set()

    def add(candidate: _Candidate, worth: float) -> None:
        seen.add(candidate.memory.id)
        for id in candidate.hit.updated_by[-_SUCCESSORS:]:
            if id in by_id and by_id[id].memory.id not in seen:
                add(by_id[id], worth)
        raised = replace(candidate, worth=worth) if worth > candidate.worth else candidate
        ordered.setdefault(candidate.memory.id, raised)

    for candidate in shortlist:
        add(candidate, candidate.worth)
    return list(ordered.values())


@dataclass
class _Packer:
    formatter: Formatter
    allowance: Allowance
    surroundings: Surroundings
    # The memories that the prompt has whole, as hits or beside one.
    shown_ids: set[str]
    _headings: set[str] = field(default_factory=set)
    _sizes: dict[str, int] = field(default_factory=dict)

    def pack(self, candidates: list[_Candidate]) -> tuple[list[Part], list[Cut]]:
        snippets: list[Part] = []
        skipped: list[Cut] = []
        cuts: list[Cut] = []
        room, candidates = self.allowance.tokens, candidates[: self.allowance.memories]
        share = min(_SHORT, room // max(min(len(candidates), 5), 1))
        # A line that was shown beside an earlier hit is paid for.
        paid: dict[str, int] = {}
        for rank, candidate in enumerate(candidates):
            available = room + paid.get(candidate.memory.id, 0)
            budget = min(available, max(share, self._most_for(candidates, rank, room, share)))
            may_excerpt = budget >= share or rank < _ALWAYS_SHOWN
            if budget < _SMALLEST_SNIPPET or not (snippet := self.snippet(candidate, budget, may_excerpt)):
                skipped.append(Cut(SNIPPETS, candidate.memory.id))
                continue
            room = available - (snippet.tokens or 0)
            if (beside := self._line_beside(candidate, share)) and (size := self._size(beside)) <= room:
                paid[beside.memory.id], room = size, room - size
                lines, sources = [*snippet.lines, beside], [*snippet.sources, beside.memory]
                snippet = replace(snippet, lines=lines, sources=sources, tokens=(snippet.tokens or 0) + size)
            if refund := paid.pop(candidate.memory.id, 0):
                snippet = replace(snippet, tokens=(snippet.tokens or 0) - refund)
            snippets.append(snippet)
            self.shown_ids.update(line.memory.id for line in snippet.lines)
            self._headings.update(line.heading for line in snippet.lines)
            cuts, skipped = cuts + skipped, []
        # What comes after the last snippet of an open-ended list was not cut: the list ends there.
        return snippets, cuts if self.allowance.only_relevant and snippets else cuts + skipped

    def snippet(self, candidate: _Candidate, budget: int, may_excerpt: bool) -> Part | None:
        """Return the whole memory if it fits, or else its best passage."""
        memory, remarks = candidate.memory, self._remarks(candidate)
        sources = [memory, *candidate.repeats]
        if candidate.rough_size <= 2 * budget:
            rationale = f"\nRationale: {memory.rationale}" if memory.rationale else ""
            line = self._line(memory, memory.text + rationale, remarks)
            if (size := self._size(line)) <= budget:
                return Part(SNIPPETS, sources=sources, hit=candidate.hit, lines=[line], tokens=size)
        if not may_excerpt:
            return None
        remarks.append("excerpt")
        text_budget = min(budget, 2 * _SHORT) - self._size(self._line(memory, "", remarks))
        # Escaping may make the passage longer than it was counted.
        while text_budget > 0 and (text := self.formatter.excerpt(memory.text, text_budget)):
            line = self._line(memory, text, remarks)
            if (size := self._size(line)) <= budget:
                return Part(SNIPPETS, "", sources, candidate.hit, [line], is_excerpt=True, tokens=size)
            text_budget -= size - budget
        return None

    def _most_for(self, candidates: list[_Candidate], rank: int, room: int, share: int) -> int:
        """Return how many tokens a long memory may take. It leaves room for the later ones that are nearly as good."""
        worth = candidates[rank].worth
        if self.allowance.only_relevant and worth < _SCORE_OF_LONG and rank:
            return 0
        later = candidates[rank + 1 :]
        if not self.allowance.only_relevant:
            return room - sum(min(2 * c.rough_size + _SMALLEST_SNIPPET, share) for c in later)
        reserved = sum(min(c.rough_size + _SMALLEST_SNIPPET, share) for c in later if c.worth >= worth / 2)
        return room - min(reserved, room // 8 if rank == 0 else room // 2)

    def _remarks(self, candidate: _Candidate) -> list[str]:
        remarks = [CHANGED] if candidate.hit.updated_by else []
        # The same words on another day may be another event, such as a second purchase.
        days = {self.formatter.day(memory.valid_from) for memory in candidate.repeats}
        if days := days - {self.formatter.day(candidate.memory.valid_from)}:
            more = f" and {len(days) - 1} more day{'s' * (len(days) > 2)}" if len(days) > 1 else ""
            remarks.append(f"also on {min(days)}{more}")
        return remarks

    def _line_beside(self, candidate: _Candidate, share: int) -> Line | None:
        """Return the question that a reply answers, or the reply to a question."""
        memory, nearby = candidate.memory, self.surroundings.memories
        other = nearby.get((memory.id, BEFORE)) or nearby.get((memory.id, AFTER))
        if other is None or other.id in self.shown_ids or not other.text.strip():
            return None
        if (other.role, other.speaker) == (memory.role, memory.speaker):
            return None
        is_short = len(other.text.encode()) <= _BYTES_PER_TOKEN * _QUESTION_TOKENS
        if (memory.id, AFTER) in nearby:
            text = self.formatter.excerpt(other.text, share // 2)
        elif memory.role == "assistant" and is_short:
            text = other.text
        elif (question := wording.last_question(other.text)) or memory.role == "assistant":
            text = self.formatter.excerpt(question or other.text, _QUESTION_TOKENS)
        else:
            # In a messenger, "a yeti cooler" answers "u win anything", which does not look like a question.
            text = other.text if is_short and wording.is_bare_reply(memory.text) else None
        if not text:
            return None
        whole = other.text.strip()
        return self._line(
            other, "… " * (not whole.startswith(text)) + text + " …" * (not whole.endswith(text))
        )

    def _line(self, memory: Memory, text: str, remarks: list[str] | None = None) -> Line:
        return self.formatter.line(memory, text, remarks or (), self.surroundings.arrivals.get(memory.id))

    def _size(self, line: Line) -> int:
        """Return the tokens that a line adds, with its heading if it is the first under that."""
        texts = [line.text] if line.heading in self._headings else [line.text, line.heading]
        for text in texts:
            if text not in self._sizes:
                self._sizes[text] = self.formatter.tokenizer.count(text)
        return _NUMBER_TOKENS + sum(self._sizes[text] for text in texts)
