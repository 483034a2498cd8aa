"""Decides which suspected pairs are changes, and orders the matches by them."""

from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto

from reticent.memories.models import Memory
from reticent.search.database_search import Selection
from reticent.search.ordering import Match
from reticent.search.retrieval import Retrieved
from reticent.search.updates import english
from reticent.search.updates.pairs import (
    Said,
    change_features,
    corrects,
    is_about,
    said_by,
    sounds_like_correction,
)
from reticent.search.updates.screening import LEADERS, ON_TOPIC, Screening
from reticent.search.updates.statements import Statement, is_short_question, normalise, read_statement

MIN_PROBABILITY = 0.6
# Short texts among the first few hits also bring along a less certain change, which gets no mark.
_POSSIBLE, _FIRST_FEW, _SHORT_TEXT = 0.2, 3, 160
# At most this many memories are brought along by one hit. More would crowd out the other hits.
_BROUGHT = 2
_SITTING = timedelta(hours=1)


class Tense(Enum):
    PRESENT = auto()
    PAST = auto()
    # "Where did I live before?"
    EARLIER = auto()


def _tense_of(query: str) -> Tense:
    lowered = normalise(query).lower()
    if english.ASKS_PRESENT.search(lowered):
        return Tense.PRESENT
    if english.ASKS_EARLIER.search(lowered):
        return Tense.EARLIER
    return Tense.PAST if english.ASKS_PAST.search(lowered) else Tense.PRESENT


def _is_statement(memory: Memory) -> bool:
    return memory.kind in ("note", "message") and memory.role not in ("tool", "system")


class Updates:
    """The changes among one search's candidates. Call `fetch`, and then `arrange`."""

    def __init__(
        self, retrieved: Retrieved, ranked: list[int], query: str, asker: str | None, now: datetime
    ) -> None:
        self._asker = asker
        self._query = query
        self._tense = _tense_of(query)
        period = retrieved.query.period
        self._past_period = (
            period if period and period[1] < now and self._tense is not Tense.EARLIER else None
        )
        self._ranked = ranked
        self._screening = Screening(retrieved, ranked, self._tense is Tense.EARLIER)
        self._memories: dict[int, Memory] = {}
        # The entries that pass the search's filters. Only these can become hits.
        self._passing: set[int] = set()
        self._said: dict[int, Said] = {}
        self._chances: dict[int, dict[int, float]] = {}
        self._corrected: dict[int, int | None] = {}

    def fetch(self, selection: Selection, entries: list[int]) -> dict[int, Memory]:
        """Read these entries, and the suspects in the same query."""
        suspects = self._screening.entries
        filtered_out = suspects & self._screening.filtered_out
        leaders = self._ranked[:LEADERS] if suspects else ()
        memories = selection.fetch(list({*entries, *leaders, *suspects} - filtered_out))
        self._passing = set(memories)
        # A filter chooses the hits. It does not make them current.
        self._memories = memories | selection.unfiltered().fetch(list(filtered_out))
        return memories

    def arrange(self, matches: list[Match]) -> list[Match]:
        """Put each match next to those that change it. A memory that moves up takes the score of its new place."""
        if not self._screening.entries:
            return matches
        matches = self._with_news(matches)
        placed: set[int] = set()
        arranged: list[Match] = []
        for position, match in enumerate(matches):
            if match.entry not in self._memories:
                arranged.append(match)
                continue
            if match.entry in placed:
                continue
            is_lenient = position < _FIRST_FEW and len(match.memory.text) <= _SHORT_TEXT
            group = self._group(match.entry, placed, _POSSIBLE if is_lenient else MIN_PROBABILITY)
            start = len(arranged)
            if group[0] != match.entry and position < LEADERS and self._is_on_topic(group[0]):
                while start and self._states_nothing(arranged[start - 1]):
                    start -= 1
            added = [self._match(entry, match) for entry in group]
            if start < len(arranged):
                added[0].score = arranged[start].score
            arranged.insert(start, added[0])
            arranged += added[1:]
        return arranged

    def _with_news(self, matches: list[Match]) -> list[Match]:
        """Answer "Who is my doctor?" with the latest news on that topic, even if it changes no hit for certain."""
        if self._tense is not Tense.PRESENT or self._past_period or not self._screening.news:
            return matches
        if not is_short_question(self._query):
            return matches
        asked = read_statement(self._query, whole=True)
        news = [
            entry for entry in self._screening.news if entry in self._passing and self._answers(entry, asked)
        ]
        first = next(
            (at for at, match in enumerate(matches[:_FIRST_FEW]) if match.entry in self._memories), None
        )
        if not news or first is None or matches[first].memory.text == self._query:
            return matches
        best = self._memories[news[0]]
        # A later statement on the topic may be more current, unless it only adds to the news.
        later = [
            at
            for at, match in enumerate(matches[:_FIRST_FEW])
            if match.memory.valid_from > best.valid_from + _SITTING
            and self._is_on_topic(match.entry)
            and self._answers(match.entry, asked)
        ]
        at = later[-1] + 1 if later else first
        place = matches[min(at, len(matches) - 1)]
        return [*matches[:at], self._match(news[0], place), *matches[at:]]

    def _answers(self, entry: int, question: Statement) -> bool:
        """Return whether the entry states something about the person whom the question is about."""
        if entry not in self._memories or not _is_statement(self._memories[entry]):
            return False
        return is_about(question, self._read(entry), self._memories[entry].user in (self._asker, None))

    def _group(self, entry: int, placed: set[int], min_chance: float, room: int = _BROUGHT) -> list[int]:
        """Return the entry and those that it brings along, in order, and add them to `placed`."""
        placed.add(entry)
        before: list[int] = []
        after: list[int] = []
        is_exact = self._memories[entry].text == self._query
        for other, goes_first in self._companions(entry, min_chance):
            left = room - len(before) - len(after)
            if left > 0 and other not in placed and other in self._passing:
                (before if goes_first and not is_exact else after).extend(
                    self._group(other, placed, MIN_PROBABILITY, left - 1)
                )
        return [*before, entry, *after]

    def _companions(self, entry: int, min_chance: float) -> list[tuple[int, bool]]:
        """Return the entries that belong next to this one, best first, and whether each goes before it."""
        companions = []
        if self._tense is Tense.EARLIER:
            earlier = self._screening.changed.get(entry, ())
            companions += [(old, True) for old in earlier if entry in self._updates_of(old)]
        updates = self._updates_of(entry, min_chance)
        # An update that another has overtaken keeps its own rank.
        latest = [new for new in updates if updates.keys().isdisjoint(self._updates_of(new))]
        latest.sort(key=lambda new: (self._is_off_topic(new), -updates[new]))
        companions += [(new, self._outranks(new, entry)) for new in latest]
        if (corrected := self._corrected_by(entry)) is not None:
            companions.insert(1, (corrected, self._tense is Tense.EARLIER))
        return companions

    def _outranks(self, new: int, old: int) -> bool:
        if self._corrected_by(new) == old:
            return self._tense is not Tense.EARLIER
        if self._is_off_topic(new):
            return False
        if self._past_period:
            start = self._past_period[0]
            return self._memories[new].valid_from < start
        return self._tense is Tense.PRESENT

    def _is_on_topic(self, entry: int) -> bool:
        asked, stated = self._screening.query_topics, self._screening.topics(entry)
        return bool(asked.max() > ON_TOPIC and stated[asked.argmax()] > stated.max() / 2)

    def _is_off_topic(self, entry: int) -> bool:
        """A move changes "I live in Leeds and work at Boots", but does not answer "Where do I work?"."""
        asked, stated = self._screening.query_topics, self._screening.topics(entry)
        return bool(min(asked.max(), stated.max()) > ON_TOPIC) and not self._is_on_topic(entry)

    def _states_nothing(self, match: Match) -> bool:
        if match.entry not in self._memories or match.memory.text == self._query:
            return False
        return match.memory.role == "assistant" or self._read(match.entry).statement.is_empty

    def _match(self, entry: int, place: Match) -> Match:
        updates = sorted(self._updates_of(entry), key=lambda new: (self._memories[new].valid_from, new))
        explanation = place.explanation if entry == place.entry else {**place.explanation, "update": 1.0}
        return replace(
            place,
            entry=entry,
            memory=self._memories[entry],
            explanation=explanation,
            updated_by={new: self._memories[new].id for new in updates},
        )

    def _updates_of(self, old: int, min_chance: float = MIN_PROBABILITY) -> dict[int, float]:
        """Return the entries that change this one, each with its probability."""
        if old not in self._chances:
            chances = {new: self._probability(old, new) for new in self._screening.changes.get(old, ())}
            if (corrected := self._corrected_by(old)) is not None:
                # "Sorry, the 16th" is about whatever it corrects, so a later change to that changes it too.
                said = self._memories[old].valid_from
                for new in self._screening.changes.get(corrected, ()):
                    if new in self._memories and self._memories[new].valid_from > said:
                        chances[new] = max(chances.get(new, 0), self._probability(corrected, new))
            corrections = self._screening.corrections.get(old, ())
            self._chances[old] = chances | {new: 1.0 for new in corrections if self._corrected_by(new) == old}
        return {new: chance for new, chance in self._chances[old].items() if chance > min_chance}

    def _probability(self, old: int, new: int) -> float:
        if not self._are_statements(old, new):
            return 0
        first, second = self._memories[old], self._memories[new]
        same_sitting = first.session == second.session and second.valid_from - first.valid_from < _SITTING
        cosine = self._screening.cosine(old, new)
        evidence = change_features(self._read(old), self._read(new), cosine, same_sitting)
        return self._screening.weights.probability(evidence) if evidence else 0

    def _corrected_by(self, new: int) -> int | None:
        """Return the message that this one corrects. The speaker's own comes before an echo of it."""
        if new not in self._corrected:
            olds = self._screening.corrected.get(new, []) if new in self._memories else []
            if olds and not sounds_like_correction(normalise(self._memories[new].text).lower()):
                olds = []
            olds = [
                old
                for old in olds
                if self._are_statements(old, new) and corrects(self._read(old), self._read(new))
            ]
            olds.sort(key=lambda old: (self._read(old).speaker == self._read(new).speaker, old))
            self._corrected[new] = olds[-1] if olds else None
        return self._corrected[new]

    def _are_statements(self, old: int, new: int) -> bool:
        first, second = self._memories.get(old), self._memories.get(new)
        if first is None or second is None or first.id == second.id or first.text == second.text:
            return False
        if first.id in second.derived_from or second.id in first.derived_from:
            return False
        if not (_is_statement(first) and _is_statement(second)):
            return False
        return not (self._read(new).statement.is_empty or self._read(old).statement.is_empty)

    def _read(self, entry: int) -> Said:
        if entry not in self._said:
            memory = self._memories[entry]
            speaker = "assistant" if memory.role == "assistant" else memory.speaker or memory.user
            self._said[entry] = said_by(
                read_statement(memory.text), self._screening.meaning(entry), speaker, memory.speaker
            )
        return self._said[entry]
