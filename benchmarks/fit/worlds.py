"""Scopes and questions as ranking meets them, built without a search, so that a case can change shape."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from benchmarks.fit.indexing import terms_of, traits_of
from benchmarks.fit.vectors import EMBEDDING, embedded, scale_of
from reticent.embeddings.scale import STANDARD, Scale
from reticent.search.candidates import FEATURES, TERMS, Candidates, Flag, Totals
from reticent.search.database_search import WHOLE_SCOPE
from reticent.search.ranking import Query, read_query

# For entries and questions that give no time. It is fixed so that a fit can be repeated.
TODAY = datetime(2026, 1, 1, tzinfo=UTC)
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_OWN_TRAITS = FEATURES.fields["digest"][1]
_SEEDS, _PERIOD_SEEDS = 40, 20


@dataclass(frozen=True)
class Asked:
    text: str
    query: Query
    terms: list[int]
    framing_terms: list[int]
    vector: np.ndarray
    # Places in the world's traits. None of them: the world never mentions the subject.
    evidence: tuple[int, ...] = ()
    type: str = ""
    # For a question with values: the places that hold each value. `evidence` has the last of each.
    holders: tuple[tuple[int, ...], ...] = ()
    # How many memories were stored when it was asked, if not all.
    stored: int | None = None
    scale: Scale = STANDARD

    @property
    def answers(self):
        """Sets of places. The hits should have one place of each set."""
        return self.holders or tuple((place,) for place in self.evidence)


def asked(texts, times=None, model=EMBEDDING):
    queries = [
        read_query(text, at or TODAY) for text, at in zip(texts, times or [None] * len(texts), strict=True)
    ]
    terms, framing = _term_lists(texts), _term_lists([query.framing for query in queries])
    fields = zip(texts, queries, terms, framing, embedded(texts, model), strict=True)
    return [Asked(*own, scale=scale_of(model)) for own in fields]


def _term_lists(texts):
    return [np.frombuffer(terms, TERMS)["term"].tolist() for terms in terms_of(texts)]


class World:
    def __init__(self, features, terms, vectors):
        """`terms` and `vectors` hold an array for each memory."""
        self.features, self.each_terms, self.each_vectors = features, terms, vectors
        features["entry"] = features["arrived"] = np.arange(len(features))
        features["distinct_terms"] = [len(own) for own in terms]
        features["length"] = [own["frequency"].sum() for own in terms]
        self.terms = np.frombuffer(b"".join(own.tobytes() for own in terms), TERMS)
        self._vectors = np.concatenate(vectors)
        self._first_parts = np.cumsum([0, *map(len, vectors[:-1])])
        self._owner = np.repeat(np.arange(len(features)), features["distinct_terms"])
        self._hashes = self.terms["term"].astype(np.int32)
        self.vocabulary = set(np.unique(self._hashes).tolist())

    @classmethod
    def of(cls, entries, sessions, speakers, model=EMBEDDING):
        """A session of None makes a note. The entries' own sessions and speakers are not read."""
        texts, times = [entry.text for entry in entries], [entry.at or TODAY for entry in entries]
        roles = [session and entry.role for entry, session in zip(entries, sessions, strict=True)]
        packed = b"".join(bytes(_OWN_TRAITS) + own for own in traits_of(texts, speakers, roles, times))
        features = np.frombuffer(packed, FEATURES).copy()
        numbers = {None: 0}
        features["thread"] = [numbers.setdefault(session, len(numbers)) for session in sessions]
        features["said"] = [(at - _EPOCH).total_seconds() * 10**6 for at in times]
        parts = list(map(model.parts, texts, speakers))
        vectors = np.split(
            embedded([part for own in parts for part in own], model), np.cumsum([*map(len, parts)])[:-1]
        )
        return cls(features, [np.frombuffer(terms, TERMS) for terms in terms_of(texts)], vectors)

    @classmethod
    def joined(cls, worlds):
        features = np.frombuffer(b"".join(world.features.tobytes() for world in worlds), FEATURES).copy()
        shift = np.repeat(np.arange(len(worlds)) << 32, [len(world.features) for world in worlds])
        features["thread"] += shift * (features["thread"] != 0)
        terms = [own for world in worlds for own in world.each_terms]
        return cls(features, terms, [own for world in worlds for own in world.each_vectors])

    def only(self, places):
        return World(
            self.features[places],
            [self.each_terms[p] for p in places],
            [self.each_vectors[p] for p in places],
        )

    def recast(self, chosen, kind, terms=None):
        """Return this world with the chosen memories as notes or chunks, and with `terms` as their terms."""
        features = self.features.copy()
        features["speaker"][chosen] = 0
        features["flags"][chosen] &= ~(1 << Flag.USER | 1 << Flag.ASSISTANT)
        if kind == "chunk":
            features["flags"][chosen] |= 1 << Flag.CHUNK
        else:
            features["thread"][chosen] = 0
        pairs = zip(terms or self.each_terms, self.each_terms, chosen, strict=True)
        return World(
            features, [new if is_chosen else old for new, old, is_chosen in pairs], self.each_vectors
        )

    def cosines(self, question):
        return question.scale.convert(
            np.maximum.reduceat(self._vectors @ question.vector, self._first_parts), STANDARD
        )

    def bm25(self, question):
        """Return plain BM25 (k1 = 1.2, b = 0.75), and how many memories have each term."""
        size, length = len(self.features), self.features["length"] / self.features["length"].mean()
        scores, counts = np.zeros(size), []
        for term in question.terms:
            at = np.flatnonzero(self._hashes == term)
            frequency, owner = self.terms["frequency"][at], self._owner[at]
            rarity = np.log1p((size - len(at) + 0.5) / (len(at) + 0.5))
            scores[owner] += rarity * frequency / (frequency + 0.3 + 0.9 * length[owner])
            counts.append(len(at))
        return scores, counts

    def without_question(self):
        return Candidates(self.features, self.terms, None, None, [], [], 0, None)

    def candidates(self, question, mode="both"):
        """Return what the database would hand over. Each one's `entry` is its place in this world."""
        cosines = None if mode == "words" else self.cosines(question)
        if mode == "vector":
            question = replace(question, terms=[], framing_terms=[], query=read_query("", TODAY))
        whole = Candidates(
            self.features, self.terms, cosines, None, question.terms, question.framing_terms, 0, None
        )
        if question.stored is not None:
            features = self.features[: question.stored]
            cosines = None if cosines is None else cosines[: question.stored]
            return replace(
                whole,
                features=features,
                terms=self.terms[: features["distinct_terms"].sum()],
                cosines=cosines,
            )
        return self._seeded(question, whole) if len(self.features) > WHOLE_SCOPE else whole

    def _seeded(self, question, whole):
        words, counts = self.bm25(question)
        is_initial = np.zeros(len(words), bool)
        is_initial[np.argsort(-words)[:_SEEDS]] = True
        is_initial &= words > 0
        if whole.cosines is not None:
            is_initial[np.argsort(-whole.cosines)[:_SEEDS]] = True
        if question.query.period and question.terms:
            start, end = ((at - _EPOCH).total_seconds() * 10**6 for at in question.query.period)
            then = np.flatnonzero((self.features["said"] >= start) & (self.features["said"] <= end))
            is_initial[then[np.argsort(-words[then])[:_PERIOD_SEEDS]]] = True
        thread, shipped = self.features["thread"], is_initial.copy()
        order = np.lexsort((self.features["said"], thread))
        for step in (1, 2):
            earlier, later = order[:-step], order[step:]
            linked = (thread[earlier] == thread[later]) & (thread[later] != 0)
            shipped[earlier] |= is_initial[later] & linked
            shipped[later] |= is_initial[earlier] & linked
        return replace(
            whole,
            features=self.features[shipped],
            terms=self.terms[shipped[self._owner]],
            cosines=None if whole.cosines is None else whole.cosines[shipped],
            totals=Totals(len(words), self.features["length"].mean(), counts, is_initial[shipped]),
        )
