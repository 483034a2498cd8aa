"""Chooses, before any text is fetched, the statements that may give a question's first answer or a later one."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.profiles.classifier import softmax
from reticent.search.candidates import Flag
from reticent.search.updates.meanings import CHANGE, Floats, Meanings, dot_products
from reticent.search.updates.model import NEWS, OWN

# This many of each are read, if they have this probability. The first hits are read in any case.
_ANSWERS, _REPLACEMENTS, _MIN_CHANCE, _FIRST_HITS = 5, 4, 0.01, 2
# Above this cosine, a later text may be the same sentence with another value.
_RESTATED = 0.7
_FLAGS = np.array([Flag.NUMBER, Flag.NAME, Flag.DATED, Flag.QUESTION, Flag.PERSONAL])
# Columns of `answer_features`.
_AS_NEWS, _AS_ASKED, _ON_SUBJECT = 0, 11, 12


class Rivals(NamedTuple):
    """A question, and the statements that may answer it, oldest first."""

    question: Floats
    asks: frozenset[str]
    topics: Floats
    features: NDArray[Any]
    vectors: Floats
    classes: Floats
    # Each one's place among the hits, and its `Ranked.behind`.
    ranks: Floats
    behind: Floats


class Shortlist(NamedTuple):
    """Some rivals, oldest first."""

    entries: list[int]
    features: Floats
    # Four measures of how alike each pair is, by later statement and earlier one.
    likeness: Floats
    changeable: float


@dataclass(frozen=True)
class Shortlister:
    """The weights of two softmaxes. One finds the first answer, and one what replaces it, if anything does."""

    answer: Floats
    replacement: Floats

    def shortlist(self, meanings: Meanings, rivals: Rivals) -> Shortlist:
        subjects = meanings.subjects(rivals.vectors)
        own = answer_features(meanings, rivals, subjects)
        first = softmax(np.vecdot(own, self.answer))
        likeness = likeness_of(subjects)
        features = replacement_features(meanings, rivals, likeness, own, first)
        # The last choice is that nothing has changed.
        later = softmax(np.append(np.vecdot(features, self.replacement), 0))[:-1]
        is_chosen = rivals.ranks < _FIRST_HITS
        for chances, count in ((first, _ANSWERS), (later, _REPLACEMENTS)):
            best = np.argsort(-chances, kind="stable")[:count]
            is_chosen[best] |= chances[best] > _MIN_CHANCE
        cosines = dot_products(rivals.vectors[is_chosen], rivals.vectors)
        is_later = np.arange(len(first)) > is_chosen.nonzero()[0][:, None]
        restated = 5 * ((cosines * is_later).max(axis=1) - _RESTATED).clip(0)
        odds = np.log(np.array([first, later]) + 0.003).T
        among = likeness[np.ix_(is_chosen, is_chosen)]
        centred = _centred(rivals.vectors)[is_chosen]
        uncentred = dot_products(subjects[is_chosen], subjects[is_chosen])
        behind_best = among - likeness[is_chosen].max(axis=1, keepdims=True)
        return Shortlist(
            rivals.features["entry"][is_chosen].tolist(),
            np.column_stack((own[is_chosen], odds[is_chosen], restated)),
            np.stack((among, behind_best, 5 * dot_products(centred, centred), 5 * uncentred), axis=-1),
            meanings.changeable(rivals.question),
        )


def likeness_of(subjects: Floats) -> Floats:
    """Return how alike each rival is to each earlier one."""
    centred = _centred(subjects)
    return 5 * dot_products(centred, centred) * np.tri(len(centred), k=-1, dtype=np.float32)


def _centred(vectors: Floats) -> Floats:
    """One person's voice makes all their texts alike. The mean of only a few texts is trusted less."""
    centred = vectors - vectors.sum(axis=0) / (len(vectors) + 4)
    unit: Floats = centred / (np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-9)
    return unit


def answer_features(meanings: Meanings, rivals: Rivals, subjects: Floats) -> Floats:
    """The first three columns say whether it is news, and whether there is a number and a name."""
    cosines = np.vecdot(rivals.vectors, rivals.question)
    on_subject = np.vecdot(subjects, meanings.subject_of_question(rivals.question))
    stated, asked = rivals.classes[:, :NEWS], rivals.topics
    number, name, dated, *others = rivals.features["flags"] >> _FLAGS[:, None] & 1
    sorts = list(meanings.sorts_by_vector(rivals.vectors).T)
    columns = [
        sorts.pop(CHANGE),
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
        5 * on_subject,
        5 * (on_subject - on_subject.max()),
        5 * (on_subject - on_subject.sum() / (len(on_subject) + 4)),
        2 * np.sqrt(np.vecdot(stated, asked)),
        2 * asked.max() * (stated.max(axis=1) - stated[:, asked.argmax()]),
        rivals.classes[:, NEWS],
        rivals.classes[:, OWN],
        *sorts,
        np.minimum(rivals.behind, 8) / 2,
    ]
    return np.array(columns, np.float32).T


def replacement_features(
    meanings: Meanings, rivals: Rivals, likeness: Floats, own: Floats, first: Floats
) -> Floats:
    """Add how each rival compares with the earlier ones, weighted by their probability of being the first answer."""
    earlier = np.tri(len(first), k=-1, dtype=np.float32) * first
    total = earlier.sum(axis=1)
    earlier /= total[:, None] + 0.02
    news, number, name = dot_products(own[:, :3].T, earlier)
    speakers = rivals.features["speaker"][:, 0]
    like_answer, may_answer = np.vecdot(earlier, likeness), np.minimum(5 * first, 1)
    ones = np.ones_like(first)
    columns = [
        ones,
        ones * 2 / (1 + np.exp(-meanings.changeable(rivals.question))),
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
        np.minimum(own[:, _ON_SUBJECT], 0.5),
        np.vecdot(earlier, speakers[:, None] == speakers),
        news,
        number,
        number * own[:, 1],
        name * own[:, 2],
    ]
    return np.hstack((own, np.array(columns, np.float32).T))
