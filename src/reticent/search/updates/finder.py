"""Decides which suspected pairs are changes, and orders the matches by them."""

from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto

from reticent.core.cache import TtlCache
from reticent.memories.models import Memory
from reticent.search.database_search import Selection
from reticent.search.ordering import Match
from reticent.search.retrieval import Retrieved
from reticent.search.updates import bystanders, english
from reticent.search.updates.latest import load_order, reading_features
from reticent.search.updates.pairs import (
    Said,
    change_features,
    corrects,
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
# The likeliest later answer and the next move up if they have these probabilities.
_MAY_REPLACE = 0.07, 0.12
# It takes more to gain the first place, and to pass any earlier hit.
_TAKES_FIRST, _PASSES_ANY = 0.35, 0.5
# Otherwise it passes only hits that have this probability of being the first answer.
_MAY_ANSWER = 0.05
_SITTING = timedelta(hours=1)
_STATEMENT_BYTES = 3_000


class Tense(Enum):
    PRESENT = auto()
    PAST = auto()
    # "Where did I live before?"
    EARLIER = auto()


def tense_of(query: str) -> Tense:
    lowered = normalise(query).lower()
    if english.ASKS_PRESENT.search(lowered):
        return Tense.PRESENT
    if english.ASKS_EARLIER.search(lowered):
        return Tense.EARLIER
    return Tense.PAST if english.ASKS_PAST.search(lowered) else Tense.PRESENT


def _is_statement(memory: Memory) -> bool:
    return memory.kind in ("note", "message") and memory.role not in ("tool", "system")


class Updates:
    """The changes among one search's candidates. Call `fetch`, and then `arrange`.

    `statements` keeps the readings of texts between searches. Only a text that was just fetched is looked up there.
    """

    def __init__(
        self,
        retrieved: Retrieved,
        ranked: list[int],
        query: str,
        asker: str | None,
        now: datetime,
        statements: TtlCache,
    ) -> None:
        self._statements = statements
        self._asker = asker
        self._query = query
        self._tense = tense_of(query)
        period = retrieved.query.period
        self._past_period = (
            period if period and period[1] < now and self._tense is not Tense.EARLIER else None
        )
        self._ranked = ranked
        is_question = is_short_question(query)
        # No change can move up for "What did I cook?", so those among the hits are enough.
        hits_only = is_question and self._tense is Tense.PAST and not period
        self._screening = Screening(retrieved, ranked, self._tense is Tense.EARLIER, hits_only)
        self._memories: dict[int, Memory] = {}
        # The entries that pass the search's filters. Only these can become hits.
        self._passing: set[int] = set()
        self._said: dict[int, Said] = {}
        self._chances: dict[int, dict[int, float]] = {}
        self._corrected: dict[int, int | None] = {}
        self._asks = retrieved.query.asks
        # The probabilities of being the first answer, and of replacing it. The former are in order of time.
        self._answers: dict[int, float] = {}
        self._replacements: dict[int, float] = {}
        is_present = is_question and self._tense is Tense.PRESENT and not self._past_period
        self._question = read_statement(query, whole=True) if is_present else Statement("")
        self._is_about_asker = bystanders.asks_about_asker(self._question)
        self._order = load_order(self._screening.family)
        rivals = self._screening.rivals(ranked) if is_present else None
        if rivals and (rivals.topics.max() > ON_TOPIC or self._order.may_change(rivals.question)):
            first, suspects = self._order.suspects(rivals)
            entries = rivals.features["entry"].tolist()
            self._answers = dict(zip(entries, first.tolist(), strict=True))
            self._replacements = {entries[row]: chance for row, chance in suspects.items()}
        self._suspects = self._screening.linked([*ranked, *self._replacements]) | self._replacements.keys()

    def fetch(self, selection: Selection, entries: list[int]) -> dict[int, Memory]:
        """Read these entries, and the suspects in the same query."""
        suspects = self._suspects
        filtered_out = suspects & self._screening.filtered_out
        leaders = self._ranked[:LEADERS] if suspects or self._is_about_asker else ()
        memories = selection.fetch(list({*entries, *leaders, *suspects} - filtered_out))
        self._passing = set(memories)
        # A filter chooses the hits. It does not make them current.
        self._memories = memories | selection.unfiltered().fetch(list(filtered_out))
        return memories

    def arrange(self, matches: list[Match]) -> list[Match]:
        """Put each match next to those that change it. A memory that moves up takes the score of its new place."""
        if self._is_about_asker:
            matches = bystanders.with_own_first(matches, self._movable_statement)
        if not self._suspects:
            return matches
        matches = self._with_later_answers(matches)
        placed: set[int] = set()
        arranged: list[Match] = []
        for position, match in enumerate(matches):
            if match.entry not in self._suspects or match.entry not in self._memories:
                arranged.append(match)
                continue
            if match.entry in placed:
                continue
            is_lenient = not self._answers and position < _FIRST_FEW and len(match.memory.text) <= _SHORT_TEXT
            group = self._group(match.entry, placed, _POSSIBLE if is_lenient else MIN_PROBABILITY)
            arranged += [self._match(entry, match) for entry in group]
        return arranged

    def _movable_statement(self, match: Match) -> Statement | None:
        memory = match.memory
        is_users = match.entry in self._memories and _is_statement(memory) and memory.role != "assistant"
        return self._read(match.entry).statement if is_users and memory.text != self._query else None

    def _with_later_answers(self, matches: list[Match]) -> list[Match]:
        """Move up likely later answers. A mistake costs one place, so this needs less certainty than a mark."""
        matches, times = list(matches), {entry: time for time, entry in enumerate(self._answers)}
        lifted: set[int] = set()
        for entry, chance in self._later_answers():
            for at, match in enumerate(matches[:LEADERS]):
                if match.entry == entry:
                    break
                if (
                    match.entry in lifted
                    or match.entry not in self._memories
                    or match.memory.text == self._query
                ):
                    continue
                if match.entry not in times:
                    passes = chance > _PASSES_ANY and match.memory.role == "assistant"
                elif times[match.entry] > times[entry]:
                    passes = False
                elif at == 0:
                    passes = chance > _TAKES_FIRST
                else:
                    passes = chance > _PASSES_ANY or self._answers[match.entry] > _MAY_ANSWER
                if passes:
                    matches[at:] = [
                        self._match(entry, match),
                        *(one for one in matches[at:] if one.entry != entry),
                    ]
                    break
            lifted.add(entry)
        return matches

    def _later_answers(self) -> list[tuple[int, float]]:
        """Return the entries that may replace the first answer, likeliest first, with their probabilities."""
        if not self._replacements:
            return []
        entries = [
            entry
            for entry in self._replacements
            if entry in self._passing
            and _is_statement(self._memories[entry])
            and not self._is_off_topic(entry)
            and not self._read(entry).statement.is_small_talk
            and not (self._is_about_asker and bystanders.is_about_a_bystander(self._read(entry).statement))
        ]
        if not entries:
            return []
        readings = [
            reading_features(
                self._order.meanings,
                self._replacements[entry],
                self._question,
                self._asks,
                self._read(entry),
                self._memories[entry].user in (self._asker, None),
            )
            for entry in entries
        ]
        best = sorted(zip(entries, self._order.chances(readings), strict=True), key=lambda pair: -pair[1])
        return [pair for pair, least in zip(best, _MAY_REPLACE, strict=False) if pair[1] > least]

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

    def _is_off_topic(self, entry: int) -> bool:
        """A move changes "I live in Leeds and work at Boots", but does not answer "Where do I work?"."""
        asked, stated = self._screening.query_topics, self._screening.topics(entry)
        return bool(min(asked.max(), stated.max()) > ON_TOPIC and stated[asked.argmax()] <= stated.max() / 2)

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
            if (statement := self._statements.get(memory.text)) is None:
                statement = read_statement(memory.text)
                self._statements.put(memory.text, statement, _STATEMENT_BYTES + 8 * len(memory.text))
            self._said[entry] = said_by(statement, self._screening.meaning(entry), speaker, memory.speaker)
        return self._said[entry]
