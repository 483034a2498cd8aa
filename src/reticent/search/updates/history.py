"""Reads a question's shortlist, and weighs each history of its answer: one statement, or one and its replacement."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reticent.embeddings.families import Family
from reticent.profiles.classifier import softmax
from reticent.search.ranking.network import Network
from reticent.search.updates import english
from reticent.search.updates.meanings import Floats, load_arrays
from reticent.search.updates.pairs import Said, differing_types, has_other_subject, is_about, word_overlap
from reticent.search.updates.shortlist import Shortlist, Shortlister
from reticent.search.updates.statements import Statement

_CUES = ("replaces", "ends", "now", "begins", "passing", "adds", "stays", "past")
_RELATIONS = frozenset(english.RELATIONS.values())
_TIMES = frozenset(("weekday", "day", "month", "clock"))
# An outdated answer in first place does more harm than a lookalike, so a change counts this many times.
_CHANGE_WEIGHT = 4
_PAIR_FEATURES = 16


class Question(NamedTuple):
    statement: Statement
    asks: frozenset[str]
    # "Where did I live before?"
    seeks_earlier: bool


class History(NamedTuple):
    """Two entries. They are the same if nothing has replaced the first."""

    first: int
    last: int


# The probability that the second entry changes the first, whatever is asked.
PairChance = Callable[[int, int], float]


@dataclass(frozen=True)
class HistoryModel:
    shortlister: Shortlister
    network: Network

    def chances(
        self, question: Question, shortlist: Shortlist, said: dict[int, Said], pair_chance: PairChance
    ) -> dict[History, float]:
        """`said` has the entries that could be read. What the chances lack of 1 is that none of them answers."""
        histories, features = history_features(question, shortlist, said, pair_chance)
        if not histories:
            return {}
        return dict(
            zip(histories, softmax(np.append(self.network.adjustments(features), 0)).tolist(), strict=False)
        )


def answer_chances(
    histories: dict[History, float], seeks_earlier: bool, only_changes: bool
) -> list[tuple[int, float]]:
    """Return the entries that may answer the question, likeliest first, each with its probability."""
    weighted = {
        one: chance * (_CHANGE_WEIGHT if one.first != one.last else 1) for one, chance in histories.items()
    }
    # The weight decides whether an answer has changed. It must not decide which is the first answer.
    totals: dict[int, float] = defaultdict(float)
    weighted_totals: dict[int, float] = defaultdict(float)
    for one, chance in histories.items():
        totals[one.first] += chance
        weighted_totals[one.first] += weighted[one]
    chances: dict[int, float] = defaultdict(float)
    for one, weight in weighted.items():
        if weight and not (only_changes and one.first == one.last):
            chances[one.first if seeks_earlier else one.last] += (
                weight * totals[one.first] / weighted_totals[one.first]
            )
    return sorted(chances.items(), key=lambda pair: -pair[1])


def history_features(
    question: Question, shortlist: Shortlist, said: dict[int, Said], pair_chance: PairChance
) -> tuple[list[History], Floats]:
    rows = [row for row, entry in enumerate(shortlist.entries) if entry in said]
    if not rows:
        return [], shortlist.features[:0]
    entries = [shortlist.entries[row] for row in rows]
    texts = [said[entry] for entry in entries]
    own = np.hstack(
        (shortlist.features[rows], np.array([_features(question, one) for one in texts], np.float32))
    )
    likeness = shortlist.likeness[np.ix_(rows, rows)].tolist()
    may_change = [not one.statement.is_permanent for one in texts]
    pairs = [(old, new) for old, new in combinations(range(len(rows)), 2) if may_change[old]]
    firsts = [*range(len(rows)), *(old for old, _ in pairs)]
    lasts = [*range(len(rows)), *(new for _, new in pairs)]
    replacing = own[lasts]
    replacing[: len(rows)] = 0
    between: list[list[float]] = [[0.0] * _PAIR_FEATURES] * len(rows) + [
        [
            1,
            *likeness[new][old],
            pair_chance(entries[old], entries[new]),
            *_pair_features(question, texts[old], texts[new]),
        ]
        for old, new in pairs
    ]
    of_question = [
        question.seeks_earlier,
        np.tanh(shortlist.changeable / 2),
        question.statement.is_first_person,
    ]
    features = np.hstack((own[firsts], replacing, between, [of_question] * len(firsts)), dtype=np.float32)
    return [
        History(entries[first], entries[last]) for first, last in zip(firsts, lasts, strict=True)
    ], features


def _features(question: Question, said: Said) -> list[float]:
    asked, statement = question.statement, said.statement
    has_subject = bool(asked.names or asked.is_first_person)
    people = asked.names | (asked.words & english.RELATIVES)
    return [
        *said.meaning.sorts,
        statement.is_foreign,
        statement.is_empty,
        statement.is_small_talk,
        statement.unreal,
        has_subject and not is_about(asked, said),
        bool(people & said.speaker_names),
        bool(people & statement.words),
        bool(people - statement.words - said.speaker_names),
        bool(statement.names - asked.words),
        bool(statement.others - asked.words - {""}),
        not _RELATIONS.isdisjoint(statement.words - asked.words),
        asked.is_first_person and not people and _is_about_a_relative(statement),
        statement.is_first_person,
        bool(statement.values),
        "when" in question.asks and not _TIMES.isdisjoint(statement.values),
        len((asked.words - people) & statement.words) / max(len(asked.words - people), 1),
        bool(asked.words & statement.changed_words),
        *(cue in statement.cues for cue in _CUES),
    ]


def _is_about_a_relative(statement: Statement) -> bool:
    involves_speaker = statement.has_speaker_as_subject or english.SPEAKER_AS_OBJECT.search(statement.lowered)
    return bool(statement.others & english.RELATIVES) and not involves_speaker


def _pair_features(question: Question, earlier: Said, later: Said) -> list[float]:
    old, new = earlier.statement, later.statement
    shared = (old.words & new.words) - earlier.speaker_names - later.speaker_names
    return [
        word_overlap(shared, old.words, new.words),
        bool(shared - question.statement.words),
        bool(shared & old.names),
        bool(shared & (new.changed_words | new.given_up)),
        bool(differing_types(old, new)),
        bool(old.all_values & new.all_values),
        bool(old.topics & new.topics),
        max(map(min, earlier.meaning.topics.values(), later.meaning.topics.values())),
        earlier.speaker != later.speaker,
        has_other_subject(earlier, later, is_relationship=False),
    ]


@cache
def load_history_model(family: Family) -> HistoryModel:
    arrays = load_arrays(f"history_{family}")
    return HistoryModel(
        Shortlister(arrays["answer"], arrays["replacement"]), Network(arrays["hidden"], arrays["output"])
    )
