"""Estimates which statement gives a new answer to a question about the present.

One softmax finds the first answer, and a second finds what may replace it, if anything does. Neither reads a text.
The few suspects are then read. `python -m benchmarks.updates.order` fits the weights.
"""

import re
import zlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.embeddings.families import Family
from reticent.profiles.classifier import softmax
from reticent.search.candidates import Flag
from reticent.search.updates import english
from reticent.search.updates.model import NEWS, OWN, Floats, dot_products
from reticent.search.updates.pairs import Said, is_about
from reticent.search.updates.statements import Statement

_SUSPECTS, _MIN_SUSPICION = 4, 0.03
# In log odds.
_MIN_CHANGEABLE = -0.5
_FLAGS = np.array([Flag.NUMBER, Flag.NAME, Flag.DATED, Flag.QUESTION, Flag.PERSONAL])
# Columns of `answer_features`.
_AS_NEWS, _AS_ASKED, _AS_EXPECTED = 0, 11, 12
_CUES = ("replaces", "ends", "now", "begins", "passing", "adds", "stays")
WORDING_SIZE = 1 << 14
_WORD = re.compile("[a-z]+")
_RELATIONS = frozenset(english.RELATIONS.values())
_TIMES = frozenset(("weekday", "day", "month", "clock"))


class Rivals(NamedTuple):
    """A question, and the statements that may answer it, oldest first."""

    question: Floats
    asks: frozenset[str]
    topics: Floats
    features: NDArray[Any]
    vectors: Floats
    classes: Floats
    ranks: NDArray[np.intp]


@dataclass(frozen=True)
class Meanings:
    """Linear models on the vectors of one family of embedders. A classifier's last number is its bias."""

    # The two factors of a map from a question to its typical answer, less the mean statement.
    from_question: Floats
    to_answer: Floats
    mean: Floats
    is_news: Floats
    # Whether a question asks for something that changes, as a job does and a birthday does not.
    is_changeable: Floats
    # On `wording_features` instead: a vector hardly shows "first", "from now on" or "my sister's".
    is_worded_as_news: Floats


@dataclass(frozen=True)
class Order:
    meanings: Meanings
    answer: Floats
    replacement: Floats
    reading: Floats

    def may_change(self, question: Floats) -> bool:
        """Return whether the question may ask for something that changes. If not, no later answer is sought."""
        return bool(_log_odds(self.meanings.is_changeable, question) > _MIN_CHANGEABLE)

    def suspects(self, rivals: Rivals) -> tuple[Floats, dict[int, float]]:
        """Return each rival's probability of being the first answer, and the likeliest replacements by row."""
        own = answer_features(self.meanings, rivals)
        first = softmax(np.vecdot(own, self.answer))
        sums = np.vecdot(replacement_features(self.meanings, rivals, own, first), self.replacement)
        # The last choice is that nothing has changed.
        chances = softmax(np.append(sums, 0))[:-1]
        best = np.argsort(-chances, kind="stable")[:_SUSPECTS].tolist()
        return first, {row: float(chances[row]) for row in best if chances[row] > _MIN_SUSPICION}

    def chances(self, readings: list[list[float]]) -> list[float]:
        """Return the probability that each suspect is the replacement, given its `reading_features`."""
        chances: list[float] = softmax(np.append(np.vecdot(readings, self.reading), 0))[:-1].tolist()
        return chances


def _log_odds(classifier: Floats, vectors: Floats) -> Any:
    return np.vecdot(vectors, classifier[:-1]) + classifier[-1]


def answer_features(meanings: Meanings, rivals: Rivals) -> Floats:
    """The first three columns are the log odds of news, and whether there is a number and a name."""
    expected = np.vecdot(meanings.to_answer, np.vecdot(meanings.from_question, rivals.question))
    expected /= np.linalg.norm(expected) + 1e-9
    cosines = np.vecdot(rivals.vectors, rivals.question)
    stated, asked = rivals.classes[:, :NEWS], rivals.topics
    number, name, dated, *others = rivals.features["flags"] >> _FLAGS[:, None] & 1
    columns = [
        _log_odds(meanings.is_news, rivals.vectors) / 2,
        number,
        name,
        dated,
        *others,
        name * ("name" in rivals.asks),
        number * ("amount" in rivals.asks),
        (number | dated) * ("when" in rivals.asks),
        -np.log1p(rivals.ranks),
        rivals.ranks == 0,
        5 * (cosines - cosines.max()),
        5 * (np.vecdot(rivals.vectors, expected) - meanings.mean @ expected),
        2 * np.sqrt(np.vecdot(stated, asked)),
        2 * asked.max() * (stated.max(axis=1) - stated[:, asked.argmax()]),
        rivals.classes[:, NEWS],
        rivals.classes[:, OWN],
    ]
    return np.array(columns, np.float32).T


def replacement_features(meanings: Meanings, rivals: Rivals, own: Floats, first: Floats) -> Floats:
    """Add how each rival compares with the earlier ones, weighted by their probability of being the first answer."""
    is_earlier = np.tri(len(first), k=-1, dtype=np.float32)
    earlier = is_earlier * first
    total = earlier.sum(axis=1)
    earlier /= total[:, None] + 0.02
    centred = rivals.vectors - 0.7 * rivals.vectors.mean(axis=0)
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-9
    news, number, name = dot_products(own[:, :3].T, earlier)
    speakers = rivals.features["speaker"][:, 0]
    likeness = 5 * dot_products(centred, centred) * is_earlier
    like_answer, may_answer = np.vecdot(earlier, likeness), np.minimum(5 * first, 1)
    ones = np.ones_like(first)
    columns = [
        ones,
        ones * 2 / (1 + np.exp(-_log_odds(meanings.is_changeable, rivals.question))),
        ones * rivals.topics.max(),
        np.log(total + 0.01),
        np.log(first + 0.01),
        like_answer,
        (likeness * may_answer).max(axis=1),
        # News that is more like some other earlier statement is about that one.
        (likeness * (1 - may_answer)).max(axis=1),
        # Being unrelated or no news rules a rival out, and nothing else can make up for it.
        np.minimum(like_answer, 0.5),
        np.minimum(own[:, _AS_NEWS], 0),
        np.minimum(own[:, _AS_ASKED], -1.5),
        np.minimum(own[:, _AS_EXPECTED], 0.5),
        np.vecdot(earlier, speakers[:, None] == speakers),
        news,
        number,
        number * own[:, 1],
        name * own[:, 2],
    ]
    return np.hstack((own, np.array(columns, np.float32).T))


def wording_features(lowered: str) -> list[int]:
    """Return the hashes of the words and word pairs, and 0 for the bias."""
    words = ["relation" if word in english.RELATIONS else word for word in _WORD.findall(lowered)]
    grams = {*words, *map(" ".join, pairwise(["^", *words]))}
    return sorted({0, *(zlib.crc32(gram.encode()) % WORDING_SIZE for gram in grams)})


def reading_features(
    meanings: Meanings,
    suspicion: float,
    question: Statement,
    asks: frozenset[str],
    said: Said,
    is_askers: bool,
) -> list[float]:
    statement = said.statement
    has_subject = bool(question.names or question.is_first_person)
    return [
        1,
        np.log(suspicion),
        -np.log(1.01 - suspicion),
        float(meanings.is_worded_as_news[wording_features(statement.lowered)].sum()),
        statement.is_empty,
        statement.unreal,
        has_subject and not is_about(question, said, is_askers),
        bool(statement.names - question.words),
        bool(statement.others - question.words - {""}),
        not _RELATIONS.isdisjoint(statement.words - question.words),
        statement.is_first_person,
        bool(statement.values),
        "when" in asks and not _TIMES.isdisjoint(statement.values),
        bool(question.words & statement.words),
        bool(question.words & statement.changed_words),
        *(cue in statement.cues for cue in _CUES),
    ]


@cache
def load_order(family: Family) -> Order:
    with (files(__package__) / f"order_{family}.npz").open("rb") as file, np.load(file) as saved:
        arrays = {name: saved[name].astype(np.float32) for name in saved}
    weights = [arrays.pop(name) for name in ("answer", "replacement", "reading")]
    return Order(Meanings(**arrays), *weights)
