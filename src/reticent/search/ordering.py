"""What may change the order of ranked hits, on request: the reranker, and recency."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from reticent.memories.models import Memory
from reticent.providers.embedding import split
from reticent.providers.reranking import Reranking
from reticent.search.hits import Hit
from reticent.search.passages import best_passage

RERANKED = 30
_RERANKER_WEIGHT = 0.5
_HALF_LIFE_DAYS = 30


@dataclass
class Found:
    """A hit in the making."""

    entry: int
    memory: Memory
    score: float
    parts: dict[str, float] = field(default_factory=dict)

    def hit(self, explain: bool) -> Hit:
        return Hit(self.memory, self.score, self.parts if explain else None)


def reranked(found: list[Found], query: str, reranking: Reranking) -> list[Found]:
    """Blend the reranker's opinion into the order. Each place keeps its score, so thresholds keep their meaning."""
    head, rest = found[:RERANKED], found[RERANKED:]
    if len(head) < 2:
        return found
    scores = np.array([one.score for one in head])
    opinions = _standardised(reranking.scores(query, [_passage(one.memory, query) for one in head]))
    odds = np.log((scores + 1e-6) / (1 - scores + 1e-6))
    blend = (1 - _RERANKER_WEIGHT) * _standardised(odds) + _RERANKER_WEIGHT * opinions
    # The query's own text stays first.
    blend[[one.memory.text == query for one in head]] = np.inf
    order = np.argsort(-blend, kind="stable").tolist()
    for index, score in zip(order, scores.tolist(), strict=True):
        head[index].parts["reranker"] = _RERANKER_WEIGHT * float(opinions[index])
        head[index].score = score
    return [head[index] for index in order] + rest


def newer_first(found: list[Found], weight: float, now: datetime) -> list[Found]:
    """At full weight, the oldest memory needs twice the score of a new one. Scores stay as they are."""
    for one in found:
        days = max((now - one.memory.valid_from).total_seconds() / 86_400, 0)
        one.parts["recency"] = 1 - weight * 0.5 * days / (days + _HALF_LIFE_DAYS)
    return sorted(found, key=lambda one: one.score * one.parts["recency"], reverse=True)


def _passage(memory: Memory, query: str) -> str:
    passages = split(memory.text)
    return (f"{memory.speaker}: " if memory.speaker else "") + passages[best_passage(passages, query)]


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(float(values.std()), 1e-9)  # type: ignore[no-any-return]
