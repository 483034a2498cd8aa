"""Fetches the suspects of a search, and orders its matches by the changes among them."""

from dataclasses import replace
from datetime import datetime
from enum import Enum, auto

from reticent.core.cache import TtlCache
from reticent.memories.models import Memory
from reticent.search.database_search import Selection
from reticent.search.ordering import Match
from reticent.search.ranking import Ranked
from reticent.search.retrieval import Retrieved
from reticent.search.updates import english
from reticent.search.updates.history import Question, answer_chances, load_history_model
from reticent.search.updates.marks import MIN_PROBABILITY, Marks, is_statement
from reticent.search.updates.screening import LEADERS, ON_TOPIC, Screening
from reticent.search.updates.shortlist import Shortlist
from reticent.search.updates.statements import Statement, is_short_question, normalise, read_statement

# Short texts among the first few hits also bring along a less certain change, which gets no mark.
_POSSIBLE, _FIRST_FEW, _SHORT_TEXT = 0.2, 3, 160
# At most this many memories are brought along by one hit. More would crowd out the other hits.
_BROUGHT = 2
# A statement moves up with this probability of being the answer. It takes more to pass an assistant or a reranker.
_MAY_ANSWER, _LIKELY_ANSWER = 0.03, 0.5
# In log odds.
_MIN_CHANGEABLE = -0.5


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


class Updates:
    """The changes among one search's candidates. Call `fetch`, and then `arrange`."""

    def __init__(
        self,
        retrieved: Retrieved,
        ranked: dict[int, Ranked],
        query: str,
        asker: str | None,
        now: datetime,
        statements: TtlCache,
    ) -> None:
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
        self._screening = Screening(retrieved, list(ranked), self._tense is Tense.EARLIER, hits_only)
        # The entries that pass the search's filters. Only these can become hits.
        self._passing: set[int] = set()
        self._question = Question(
            read_statement(query, whole=True) if is_question else Statement(),
            retrieved.query.asks,
            self._tense is Tense.EARLIER,
        )
        self._shortlist = self._make_shortlist() if is_question else None
        # Histories know little of another language.
        self._marks = Marks(self._screening, asker, statements, not self._question.statement.is_foreign)
        shortlisted = self._shortlist.entries if self._shortlist else []
        self._suspects = self._screening.linked([*ranked, *shortlisted]) | set(shortlisted)

    def _make_shortlist(self) -> Shortlist | None:
        """Return None unless the question may ask for the asker's own value, or for one that changes."""
        screening = self._screening
        if self._tense is Tense.PAST or self._past_period or not (rivals := screening.rivals(self._ranked)):
            return None
        may_change = (
            rivals.topics.max() > ON_TOPIC or screening.meanings.changeable(rivals.question) > _MIN_CHANGEABLE
        )
        if not (may_change or self._question.statement.is_first_person):
            return None
        return load_history_model(screening.family).shortlister.shortlist(screening.meanings, rivals)

    def fetch(self, selection: Selection, entries: list[int]) -> dict[int, Memory]:
        """Read these entries, and the suspects in the same query."""
        suspects = self._suspects
        filtered_out = suspects & self._screening.filtered_out
        leaders = list(self._ranked)[:LEADERS] if suspects else ()
        memories = selection.fetch(list({*entries, *leaders, *suspects} - filtered_out))
        self._passing = set(memories)
        # A filter chooses the hits. It does not make them current.
        self._marks.memories = memories | selection.unfiltered().fetch(list(filtered_out))
        return memories

    def arrange(self, matches: list[Match], is_reranked: bool) -> list[Match]:
        """Put each match next to those that change it. A memory that moves up takes the score of its new place."""
        if not self._suspects:
            return matches
        if self._shortlist:
            readable = filter(self._may_answer, self._shortlist.entries)
            said = {
                entry: self._marks.read(entry) for entry in readable if not self._states_another_topic(entry)
            }
            model = load_history_model(self._screening.family)
            self._marks.histories = model.chances(
                self._question, self._shortlist, said, self._marks.pair_chance
            )
            # A reranker judges relevance better, and so does the ranking where the wording cannot be read.
            matches = self._with_answers_first(matches, is_reranked or self._question.statement.is_foreign)
        placed: set[int] = set()
        arranged: list[Match] = []
        for position, match in enumerate(matches):
            if match.entry not in self._suspects or match.entry not in self._marks.memories:
                arranged.append(match)
                continue
            if match.entry in placed:
                continue
            is_lenient = (
                not self._shortlist and position < _FIRST_FEW and len(match.memory.text) <= _SHORT_TEXT
            )
            group = self._group(match.entry, placed, _POSSIBLE if is_lenient else MIN_PROBABILITY)
            arranged += [self._match(entry, match) for entry in group]
        return arranged

    def _may_answer(self, entry: int) -> bool:
        memory = self._marks.memories.get(entry)
        return memory is not None and is_statement(memory) and memory.text != self._query

    def _with_answers_first(self, matches: list[Match], only_changes: bool) -> list[Match]:
        """Move up the likely answers. A mistake costs one place, so this needs less certainty than a mark."""
        chances = answer_chances(self._marks.histories, self._tense is Tense.EARLIER, only_changes)
        matches, start = list(matches), 0
        for entry, chance in chances:
            if chance < (_LIKELY_ANSWER if only_changes else _MAY_ANSWER) or entry not in self._passing:
                continue
            places = (
                at for at in range(start, min(len(matches), LEADERS)) if self._passes(chance, matches[at])
            )
            if (at := next(places, None)) is None:
                break
            if matches[at].entry != entry and all(one.entry != entry for one in matches[:at]):
                matches[at:] = [
                    self._match(entry, matches[at]),
                    *(one for one in matches[at:] if one.entry != entry),
                ]
            start = at + 1
        return matches

    def _passes(self, chance: float, match: Match) -> bool:
        if match.memory.role == "assistant":
            return chance > _LIKELY_ANSWER
        return self._may_answer(match.entry)

    def _group(self, entry: int, placed: set[int], min_chance: float, room: int = _BROUGHT) -> list[int]:
        """Return the entry and those that it brings along, in order, and add them to `placed`."""
        placed.add(entry)
        before: list[int] = []
        after: list[int] = []
        is_exact = self._marks.memories[entry].text == self._query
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
            companions += [(old, True) for old in earlier if entry in self._marks.updates_of(old)]
        updates = self._marks.updates_of(entry, min_chance)
        # An update that another has overtaken keeps its own rank.
        latest = [new for new in updates if updates.keys().isdisjoint(self._marks.updates_of(new))]
        latest.sort(key=lambda new: (self._is_off_topic(new), -updates[new]))
        companions += [(new, self._outranks(new, entry)) for new in latest]
        if (corrected := self._marks.corrected_by(entry)) is not None:
            companions.insert(1, (corrected, self._tense is Tense.EARLIER))
        return companions

    def _outranks(self, new: int, old: int) -> bool:
        if self._marks.corrected_by(new) == old:
            return self._tense is not Tense.EARLIER
        if self._is_off_topic(new):
            return False
        if self._past_period:
            start = self._past_period[0]
            return self._marks.memories[new].valid_from < start
        return self._tense is Tense.PRESENT

    def _is_off_topic(self, entry: int) -> bool:
        """A move changes "I live in Leeds and work at Boots", but does not answer "Where do I work?"."""
        asked, stated = self._screening.query_topics, self._screening.topics(entry)
        return bool(min(asked.max(), stated.max()) > ON_TOPIC and stated[asked.argmax()] <= stated.max() / 2)

    def _states_another_topic(self, entry: int) -> bool:
        stated = self._marks.read(entry).statement.topics
        return bool(stated) and self._screening.main_query_topic not in stated and self._is_off_topic(entry)

    def _match(self, entry: int, place: Match) -> Match:
        updates = sorted(
            self._marks.updates_of(entry), key=lambda new: (self._marks.memories[new].valid_from, new)
        )
        explanation = place.explanation if entry == place.entry else {**place.explanation, "update": 1.0}
        return replace(
            place,
            entry=entry,
            memory=self._marks.memories[entry],
            explanation=explanation,
            updated_by={new: self._marks.memories[new].id for new in updates},
        )
