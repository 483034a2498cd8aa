"""Decides which suspected pairs are changes, and orders the matches by them."""

from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto

from reticent.core.cache import TtlCache
from reticent.memories.models import Memory
from reticent.search.database_search import Selection
from reticent.search.ordering import Match
from reticent.search.ranking import Ranked
from reticent.search.retrieval import Retrieved
from reticent.search.updates import english
from reticent.search.updates.history import History, Question, answer_chances, load_history_model
from reticent.search.updates.pairs import (
    Said,
    change_features,
    corrects,
    said_by,
    sounds_like_correction,
)
from reticent.search.updates.screening import LEADERS, ON_TOPIC, Screening
from reticent.search.updates.shortlist import Shortlist
from reticent.search.updates.statements import Statement, is_short_question, normalise, read_statement

MIN_PROBABILITY = 0.6
# Short texts among the first few hits also bring along a less certain change, which gets no mark.
_POSSIBLE, _FIRST_FEW, _SHORT_TEXT = 0.2, 3, 160
# At most this many memories are brought along by one hit. More would crowd out the other hits.
_BROUGHT = 2
# A statement moves up with this probability of being the answer. It takes more to pass an assistant or a reranker.
_MAY_ANSWER, _LIKELY_ANSWER = 0.06, 0.5
# The first answer is marked as changed if a history has this probability.
_SURE_HISTORY = 0.75
# A pair that is less sure than this loses its mark if no change is this many times as likely.
_SURE_PAIR, _DOUBT = 0.85, 3
# In log odds.
_MIN_CHANGEABLE = -0.5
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
        ranked: dict[int, Ranked],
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
        self._screening = Screening(retrieved, list(ranked), self._tense is Tense.EARLIER, hits_only)
        self._memories: dict[int, Memory] = {}
        # The entries that pass the search's filters. Only these can become hits.
        self._passing: set[int] = set()
        self._said: dict[int, Said] = {}
        self._chances: dict[int, dict[int, float]] = {}
        self._pair_chances: dict[tuple[int, int], float] = {}
        self._corrected: dict[int, int | None] = {}
        self._question = Question(
            read_statement(query, whole=True) if is_question else Statement(),
            retrieved.query.asks,
            self._tense is Tense.EARLIER,
        )
        self._shortlist = self._make_shortlist() if is_question else None
        self._histories: dict[History, float] = {}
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
        self._memories = memories | selection.unfiltered().fetch(list(filtered_out))
        return memories

    def arrange(self, matches: list[Match], is_reranked: bool) -> list[Match]:
        """Put each match next to those that change it. A memory that moves up takes the score of its new place."""
        if not self._suspects:
            return matches
        if self._shortlist:
            said = {
                entry: self._read(entry)
                for entry in self._shortlist.entries
                if self._may_answer(entry)
                and not (self._read(entry).statement.topics and self._is_off_topic(entry))
            }
            model = load_history_model(self._screening.family)
            self._histories = model.chances(self._question, self._shortlist, said, self._pair_chance)
            matches = self._with_answers_first(matches, is_reranked)
        placed: set[int] = set()
        arranged: list[Match] = []
        for position, match in enumerate(matches):
            if match.entry not in self._suspects or match.entry not in self._memories:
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
        memory = self._memories.get(entry)
        return memory is not None and _is_statement(memory) and memory.text != self._query

    def _with_answers_first(self, matches: list[Match], is_reranked: bool) -> list[Match]:
        """Move up the likely answers. A mistake costs one place, so this needs less certainty than a mark."""
        # A reranker judges relevance better, but knows nothing of time.
        chances = answer_chances(self._histories, self._tense is Tense.EARLIER, only_changes=is_reranked)
        matches, start = list(matches), 0
        for entry, chance in chances:
            if chance < (_LIKELY_ANSWER if is_reranked else _MAY_ANSWER) or entry not in self._passing:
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
            chances = {new: self._pair_chance(old, new) for new in self._screening.changes.get(old, ())}
            if (corrected := self._corrected_by(old)) is not None:
                # "Sorry, the 16th" is about whatever it corrects, so a later change to that changes it too.
                said = self._memories[old].valid_from
                for new in self._screening.changes.get(corrected, ()):
                    if new in self._memories and self._memories[new].valid_from > said:
                        chances[new] = max(chances.get(new, 0), self._probability(corrected, new))
            chances = self._with_histories(old, chances)
            corrections = self._screening.corrections.get(old, ())
            self._chances[old] = chances | {new: 1.0 for new in corrections if self._corrected_by(new) == old}
        return {new: chance for new, chance in self._chances[old].items() if chance > min_chance}

    def _with_histories(self, old: int, chances: dict[int, float]) -> dict[int, float]:
        """The question's histories know more than a pair does, so they add marks, and take doubtful ones away."""
        own = {last: chance for (first, last), chance in self._histories.items() if first == old}
        unchanged = own.pop(old, 0)
        chances = {
            new: chance
            for new, chance in chances.items()
            if chance > _SURE_PAIR or own.get(new, 1) * _DOUBT > unchanged
        }
        return chances | {
            new: chance
            for new, chance in own.items()
            if chance > _SURE_HISTORY and self._are_statements(old, new)
        }

    def _pair_chance(self, old: int, new: int) -> float:
        if new not in self._screening.changes.get(old, ()):
            return 0
        if (old, new) not in self._pair_chances:
            self._pair_chances[old, new] = self._probability(old, new)
        return self._pair_chances[old, new]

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
            meaning, is_askers = self._screening.meaning(entry, statement), memory.user in (self._asker, None)
            self._said[entry] = said_by(statement, meaning, speaker, memory.speaker, is_askers)
        return self._said[entry]
