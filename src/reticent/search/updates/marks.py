"""Reads the suspected pairs of one search, and decides which memory changes or corrects which."""

from datetime import timedelta

from reticent.core.cache import TtlCache
from reticent.memories.models import Memory
from reticent.search.updates.history import History
from reticent.search.updates.pairs import (
    Said,
    change_features,
    corrects,
    said_by,
    sounds_like_correction,
)
from reticent.search.updates.screening import Screening
from reticent.search.updates.statements import normalise, read_statement

MIN_PROBABILITY = 0.6
# The first answer is marked as changed if a history has this probability.
_SURE_HISTORY = 0.75
# A pair that is less sure than this loses its mark if no change is this many times as likely.
_SURE_PAIR, _DOUBT = 0.85, 3
_SITTING = timedelta(hours=1)
_STATEMENT_BYTES = 3_000


def is_statement(memory: Memory) -> bool:
    return memory.kind in ("note", "message") and memory.role not in ("tool", "system")


class Marks:
    """`statements` keeps the readings of texts between searches. Only a text in `memories` is looked up there."""

    def __init__(
        self, screening: Screening, asker: str | None, statements: TtlCache, trusts_histories: bool
    ) -> None:
        self.memories: dict[int, Memory] = {}
        self.histories: dict[History, float] = {}
        self._screening = screening
        self._asker = asker
        self._statements = statements
        self._trusts_histories = trusts_histories
        self._said: dict[int, Said] = {}
        self._chances: dict[int, dict[int, float]] = {}
        self._pair_chances: dict[tuple[int, int], float] = {}
        self._corrected: dict[int, int | None] = {}

    def updates_of(self, old: int, min_chance: float = MIN_PROBABILITY) -> dict[int, float]:
        """Return the entries that change this one, each with its probability."""
        if old not in self._chances:
            chances = {new: self.pair_chance(old, new) for new in self._screening.changes.get(old, ())}
            if (corrected := self.corrected_by(old)) is not None:
                # "Sorry, the 16th" is about whatever it corrects, so a later change to that changes it too.
                said = self.memories[old].valid_from
                for new in self._screening.changes.get(corrected, ()):
                    if new in self.memories and self.memories[new].valid_from > said:
                        chances[new] = max(chances.get(new, 0), self._probability(corrected, new))
            chances = self._with_histories(old, chances)
            corrections = self._screening.corrections.get(old, ())
            self._chances[old] = chances | {new: 1.0 for new in corrections if self.corrected_by(new) == old}
        return {new: chance for new, chance in self._chances[old].items() if chance > min_chance}

    def _with_histories(self, old: int, chances: dict[int, float]) -> dict[int, float]:
        """The question's histories know more than a pair does, so they add marks, and take doubtful ones away."""
        own = {last: chance for (first, last), chance in self.histories.items() if first == old}
        unchanged = own.pop(old, 0) * self._trusts_histories
        chances = {
            new: chance
            for new, chance in chances.items()
            if chance > _SURE_PAIR or own.get(new, 1) * _DOUBT >= unchanged
        }
        return chances | {
            new: chance
            for new, chance in own.items()
            if chance > _SURE_HISTORY and self._are_statements(old, new)
        }

    def pair_chance(self, old: int, new: int) -> float:
        if new not in self._screening.changes.get(old, ()):
            return 0
        if (old, new) not in self._pair_chances:
            self._pair_chances[old, new] = self._probability(old, new)
        return self._pair_chances[old, new]

    def _probability(self, old: int, new: int) -> float:
        if not self._are_statements(old, new):
            return 0
        first, second = self.memories[old], self.memories[new]
        same_sitting = first.session == second.session and second.valid_from - first.valid_from < _SITTING
        cosine = self._screening.cosine(old, new)
        evidence = change_features(self.read(old), self.read(new), cosine, same_sitting)
        return self._screening.weights.probability(evidence) if evidence else 0

    def corrected_by(self, new: int) -> int | None:
        """Return the message that this one corrects. The speaker's own comes before an echo of it."""
        if new not in self._corrected:
            olds = self._screening.corrected.get(new, []) if new in self.memories else []
            if olds and not sounds_like_correction(normalise(self.memories[new].text).lower()):
                olds = []
            olds = [
                old
                for old in olds
                if self._are_statements(old, new) and corrects(self.read(old), self.read(new))
            ]
            olds.sort(key=lambda old: (self.read(old).speaker == self.read(new).speaker, old))
            self._corrected[new] = olds[-1] if olds else None
        return self._corrected[new]

    def _are_statements(self, old: int, new: int) -> bool:
        first, second = self.memories.get(old), self.memories.get(new)
        if first is None or second is None or first.id == second.id or first.text == second.text:
            return False
        if first.id in second.derived_from or second.id in first.derived_from:
            return False
        if not (is_statement(first) and is_statement(second)):
            return False
        return not (self.read(new).statement.is_empty or self.read(old).statement.is_empty)

    def read(self, entry: int) -> Said:
        if entry not in self._said:
            memory = self.memories[entry]
            speaker = "assistant" if memory.role == "assistant" else memory.speaker or memory.user
            if (statement := self._statements.get(memory.text)) is None:
                statement = read_statement(memory.text)
                self._statements.put(memory.text, statement, _STATEMENT_BYTES + 8 * len(memory.text))
            meaning, is_askers = self._screening.meaning(entry, statement), memory.user in (self._asker, None)
            self._said[entry] = said_by(statement, meaning, speaker, memory.speaker, is_askers)
        return self._said[entry]
