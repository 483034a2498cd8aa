"""Chooses the pairs of candidates whose texts are worth reading, from their vectors, terms and features."""

from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.embeddings.families import Family, family_of
from reticent.embeddings.scale import STANDARD
from reticent.search.candidates import Candidates, Flag
from reticent.search.ranking import Ranked
from reticent.search.retrieval import Retrieved
from reticent.search.updates.meanings import Floats, dot_products, load_meanings
from reticent.search.updates.model import (
    NEWS,
    OWN,
    Weights,
    load_model,
    meaning_of,
)
from reticent.search.updates.pairs import Meaning, name_share
from reticent.search.updates.shortlist import Rivals
from reticent.search.updates.statements import Statement

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Pairs = dict[int, list[int]]

# This many top hits are always examined, so that the order does not depend on the limit.
LEADERS = 10
# A later statement is sought among the leaders, those nearest to the query, and those nearest to a topic's probe.
_NEAR_QUERY, _NEAR_PROBE = 24, 12
# The topics of the query and of this many top hits are probed.
_PROBED_HITS = 5
_SUSPECTS_PER_HIT = 4
ON_TOPIC = 0.4
# The rank that stands for any below the leaders.
_UNRANKED = 14
# A pair is read if screening gives it more than these log odds. Its words of change are English, so it misses more
# in other languages.
MIN_LOG_ODDS: dict[Family, float] = {"english": -3.5, "multilingual": -5.5}
# A correction comes within this many messages and microseconds, and has at most this many terms.
_CORRECTION_STEPS, _CORRECTION_DELAY, _CORRECTION_TERMS = 3, 3600 * 10**6, 16
# In a session of short messages with numbers, each may correct the one before, so a chain is followed only this far.
_CORRECTION_LINKS = 2
# "No, the 16th" and "*16" have no telling term. Any message of this few terms with a name or a number is read.
_BARE_NAME_TERMS, _BARE_NUMBER_TERMS = 2, 7
_NO_STATEMENT = 1 << Flag.ASSISTANT | 1 << Flag.CHUNK


@dataclass(frozen=True)
class Pool:
    """Some candidates, with what screening knows of each."""

    features: NDArray[Any]
    has_cue: Mask
    vectors: Floats
    # A row of `Model.classify` for each, or zeros if the embedder has no classifiers.
    classes: Floats

    def __getitem__(self, rows: Any) -> "Pool":
        return Pool(self.features[rows], self.has_cue[rows], self.vectors[rows], self.classes[rows])


def screening_features(olds: Pool, news: Pool, cosines: Floats) -> list[Any]:
    """Return the features of pairs. The two pools must broadcast to the shape of `cosines`."""
    old_flags, new_flags = olds.features["flags"], news.features["flags"]
    old_length, new_length = (pool.features["length"].astype(np.float32) for pool in (olds, news))
    speakers = news.features["speaker"][..., 0]
    same_speaker = (olds.features["speaker"][..., 0] == speakers) & (speakers != 0)
    return [
        1,
        news.has_cue,
        news.classes[..., NEWS],
        np.log1p(new_length),
        np.log1p(old_length),
        cosines,
        np.sqrt(np.vecdot(olds.classes[..., :NEWS], news.classes[..., :NEWS])),
        (old_flags & new_flags) >> Flag.NUMBER & 1,
        same_speaker * name_share(old_length) * name_share(new_length),
    ]


class Screening:
    """`changes` and `corrections` list the suspects of each entry."""

    def __init__(self, retrieved: Retrieved, ranked: list[int], seeks_earlier: bool, hits_only: bool) -> None:
        self._retrieved = retrieved
        self._hits_only = hits_only
        family = family_of(retrieved.model.name)
        self.family: Family = family or "english"
        self._model = model = load_model(self.family)
        self.meanings = load_meanings(self.family)
        self._has_topics = family is not None and retrieved.query.has_text
        self.weights: Weights = model.with_topics if self._has_topics else model.without_topics
        self.query_topics: Floats = np.zeros(len(model.probes), np.float32)
        self.changes: Pairs = {}
        self._rows: dict[int, int] = {}

        candidates = retrieved.candidates
        entries = candidates.entries
        by_entry = entries.argsort()
        hits = by_entry[entries.searchsorted(ranked, sorter=by_entry)]
        has_cue = candidates.derive(_find_cues)[0]
        self.corrections, self.corrected = candidates.derive(_corrections_both_ways)
        self.filtered_out = (
            set() if candidates.allowed is None else set(entries[~candidates.allowed].tolist())
        )
        if candidates.cosines is not None and retrieved.vector is not None:
            self._screen_changes(candidates, hits, has_cue, retrieved.vector)
        self.changed = _reversed(self.changes)
        self._followed = [self.changes, *([self.changed] if seeks_earlier else [])]

    def linked(self, entries: list[int]) -> set[int]:
        """Return all that must be read to decide what changes or corrects these entries."""
        return _linked(entries, self._followed, [self.corrections, self.corrected])

    def cosine(self, old: int, new: int) -> float:
        return float(self._cosines[self._rows[old], self._rows[new]])

    def meaning(self, entry: int, statement: Statement) -> Meaning:
        subject = np.zeros(len(self.meanings.projection), np.float32)
        if self._has_topics and entry in self._rows:
            subject = self.meanings.subjects(self._pool.vectors[self._rows[entry]])
        sorts = self.meanings.sorts_by_wording(statement)
        return meaning_of(self._model.topics, self._classes(entry), sorts, subject)

    def rivals(self, ranked: dict[int, Ranked]) -> Rivals | None:
        """Return the statements among which a later answer is sought. It takes an embedder with classifiers."""
        if not (self._has_topics and self._rows and ranked) or self._retrieved.vector is None:
            return None
        features = self._pool.features[: self._cosines.shape[1]]
        pool = self._pool[np.lexsort((features["arrived"], features["said"]))]
        leaders = {
            entry: (rank, one.behind) for rank, (entry, one) in enumerate(islice(ranked.items(), LEADERS))
        }
        unranked = _UNRANKED, max(behind for _, behind in leaders.values()) + 1
        ranks, behind = np.array(
            [leaders.get(entry, unranked) for entry in pool.features["entry"].tolist()]
        ).T
        question = self._retrieved.vector, self._retrieved.query.asks, self.query_topics
        return Rivals(*question, pool.features, pool.vectors, pool.classes, ranks, behind)

    @property
    def main_query_topic(self) -> str:
        return self._model.topics[self.query_topics.argmax()]

    def topics(self, entry: int) -> Floats:
        return self._classes(entry)[:NEWS]

    def _classes(self, entry: int) -> Floats:
        row = self._rows.get(entry)
        return np.zeros_like(self._model.biases) if row is None else self._pool.classes[row]

    def _screen_changes(self, candidates: Candidates, hits: Indices, has_cue: Mask, query: Floats) -> None:
        is_statement = candidates.features["flags"] & _NO_STATEMENT == 0
        leaders = hits[:LEADERS][is_statement[hits[:LEADERS]]].tolist()
        nearest = [] if self._hits_only else _nearest(candidates, _NEAR_QUERY).tolist()
        pool = self._pool_of(candidates, list(dict.fromkeys(leaders + nearest)), has_cue)
        if (probe := self._probe(query, pool.classes[: min(len(leaders), _PROBED_HITS)])) is not None:
            assert self._retrieved.compare is not None
            near = self._retrieved.compare(probe)
            known = set(pool.features["entry"].tolist())
            found = [
                at for at in _nearest(near, _NEAR_PROBE).tolist() if near.features["entry"][at] not in known
            ]
            pool = _joined(pool, self._pool_of(near, found, near.derive(_find_cues)[0]))
            if near.allowed is not None:
                self.filtered_out.update(near.entries[~near.allowed].tolist())
        news, known = pool, set(pool.features["entry"].tolist())
        rest = hits[LEADERS:][is_statement[hits[LEADERS:]]].tolist()
        if rest := [at for at in rest if candidates.features["entry"][at] not in known]:
            pool = _joined(pool, self._pool_of(candidates, rest, has_cue))
        if not known:
            return

        entries = pool.features["entry"].tolist()
        self._pool, self._rows = pool, {entry: row for row, entry in enumerate(entries)}
        self._cosines = self._retrieved.scale.convert(dot_products(pool.vectors, news.vectors), STANDARD)
        features = screening_features(pool[:, None], news, self._cosines)
        log_odds: Any = sum(
            weight * row for weight, row in zip(self.weights.screening, features, strict=True)
        )
        place = np.lexsort((pool.features["arrived"], pool.features["said"])).argsort()
        is_suspect = (log_odds > MIN_LOG_ODDS[self.family]) & (place[:, None] < place[: len(known)])
        olds, laters = is_suspect.nonzero()
        order = np.argsort(-log_odds[olds, laters], kind="stable")
        for old, new in zip(olds[order].tolist(), laters[order].tolist(), strict=True):
            suspects = self.changes.setdefault(entries[old], [])
            if len(suspects) < _SUSPECTS_PER_HIT:
                suspects.append(entries[new])

    def _pool_of(self, candidates: Candidates, indices: list[int], has_cue: Mask) -> Pool:
        assert candidates.vectors is not None
        vectors = candidates.vectors.means(indices)
        classes = np.zeros((len(indices), len(self._model.biases)), np.float32)
        if self._has_topics and indices:
            classes = self._model.classify(vectors)
        return Pool(candidates.features.take(indices), has_cue[indices], vectors, classes)

    def _probe(self, query: Floats, hits: Floats) -> Floats | None:
        """Return a vector that finds changes which are unlike the query, if it or a top hit is on a topic."""
        if not self._has_topics or self._hits_only:
            return None
        self.query_topics = self._model.classify(query[None])[0, :NEWS]
        of_hits = (hits[:, :NEWS] * hits[:, OWN:]).max(axis=0, initial=0)
        weights = 2 * (self.query_topics > ON_TOPIC) + (of_hits > ON_TOPIC / 2)
        if not weights.any():
            return None
        probe: Floats = weights.astype(np.float32) @ self._model.probes
        return probe / np.linalg.norm(probe)


def _joined(first: Pool, second: Pool) -> Pool:
    return Pool(*map(np.concatenate, zip(vars(first).values(), vars(second).values(), strict=True)))


def _nearest(candidates: Candidates, count: int) -> Indices:
    """Return the statements with the highest cosines. Of equals, the latest come first."""
    assert candidates.cosines is not None
    features = candidates.features
    usable = ((features["flags"] & _NO_STATEMENT == 0) & ~np.isnan(candidates.cosines)).nonzero()[0]
    cosines = candidates.cosines[usable]
    if len(usable) > count:
        usable = usable[cosines >= np.partition(cosines, -count)[-count]]
    order = np.lexsort((features["entry"][usable], candidates.cosines[usable]))
    nearest: Indices = usable[order[: -count - 1 : -1]]
    return nearest


@cache
def _sieve() -> Mask:
    """A lookup table on the first two bytes of a term, which rules out nearly all terms in one pass."""
    sieve = np.zeros(1 << 16, np.bool_)
    sieve[load_model("english").cue_terms.astype(">i4").view(np.uint16)[::2]] = True
    return sieve


def _find_cues(candidates: Candidates) -> tuple[Mask, Mask]:
    """Return which candidates have a word of change, and which have a word of correction."""
    model = load_model("english")
    at = _sieve().take(np.ascontiguousarray(candidates.terms).view(np.uint16)[::3], mode="wrap").nonzero()[0]
    terms = candidates.terms["term"][at].astype(np.int32)
    which = model.cue_terms[:-1].searchsorted(terms)
    is_cue = model.cue_terms[which] == terms
    owners = candidates.features["distinct_terms"].cumsum().searchsorted(at[is_cue], "right")
    found = np.zeros((2, len(candidates.features)), np.bool_)
    found[model.is_correction_term[which[is_cue]].astype(np.intp), owners] = True
    return found[0], found[1]


def _corrections_both_ways(candidates: Candidates) -> tuple[Pairs, Pairs]:
    corrections = _possible_corrections(candidates, candidates.derive(_find_cues)[1])
    return corrections, _reversed(corrections)


def _possible_corrections(candidates: Candidates, has_term: Mask) -> Pairs:
    """Return, for each message, the short ones just after it that may be corrections."""
    features = candidates.features
    flags, length = features["flags"].astype(np.int16), features["length"].astype(np.int32)
    has_number = flags & 1 << Flag.NUMBER != 0
    has_name = flags & 1 << Flag.NAME != 0
    looks_it = has_term & (length <= np.where(has_number, _CORRECTION_TERMS, _BARE_NUMBER_TERMS))
    looks_it |= has_name & (length <= _BARE_NAME_TERMS)
    may_correct = (looks_it | has_number & (length <= _BARE_NUMBER_TERMS)) & (flags & _NO_STATEMENT == 0)
    if not may_correct.any():
        return {}
    thread, said, speaker = features["thread"], features["said"], features["speaker"][:, 0]
    order = np.lexsort((features["arrived"], said, thread))
    places = may_correct[order].nonzero()[0]
    rows, steps = (places[:, None] > np.arange(_CORRECTION_STEPS)).nonzero()
    old, new = order[places[rows] - steps - 1], order[places[rows]]
    is_near = (thread[old] == thread[new]) & (thread[new] != 0) & (said[new] - said[old] < _CORRECTION_DELAY)
    fits = is_near & (has_number[old] & has_number[new] | looks_it[new] & (speaker[old] == speaker[new]))
    pairs: Pairs = {}
    for earlier, later in zip(*features["entry"][[old[fits], new[fits]]].tolist(), strict=True):
        pairs.setdefault(earlier, []).append(later)
    return pairs


def _reversed(pairs: Pairs) -> Pairs:
    result: Pairs = {}
    for old, news in pairs.items():
        for new in news:
            result.setdefault(new, []).append(old)
    return result


def _linked(entries: list[int], changes: list[Pairs], corrections: list[Pairs]) -> set[int]:
    """Return every entry of a pair that can be reached from `entries`, through few enough corrections."""
    linked: set[int] = set()
    reached, level = set(entries), list(entries)
    for links in range(_CORRECTION_LINKS, -1, -1):
        following: list[int] = []
        while level:
            entry = level.pop()
            changed = {other for pairs in changes for other in pairs.get(entry, ())}
            corrected = [other for pairs in corrections for other in pairs.get(entry, ())] if links else []
            level += changed - reached
            reached |= changed
            following += corrected
            linked.update(changed, corrected, [entry] if changed or corrected else ())
        level = list(set(following) - reached)
        reached.update(level)
    return linked
