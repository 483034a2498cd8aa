"""The optional steps that reorder ranked matches: the reranker, and recency."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from reticent.memories.models import Memory
from reticent.providers.embedding import split
from reticent.providers.reranking import RerankingModel
from reticent.search.hits import Hit
from reticent.search.passages import best_passage

RERANKED = 30
_RERANKER_WEIGHT = 0.5
_HALF_LIFE_DAYS = 30


@dataclass
class Match:
    """A fetched memory that may become a hit."""

    entry: int
    memory: Memory
    score: float
    explanation: dict[str, float] = field(default_factory=dict)
    # The id of each later memory that changes this one, by its entry.
    updated_by: dict[int, str] = field(default_factory=dict)

    def hit(self, explain: bool) -> Hit:
        explanation = self.explanation if explain else None
        return Hit(self.memory, self.score, explanation, updated_by=list(self.updated_by.values()))


def rerank(matches: list[Match], query: str, reranker: RerankingModel) -> list[Match]:
    """Blend the reranker's scores into the order. Each position keeps its score, so thresholds still apply."""
    head, tail = matches[:RERANKED], matches[RERANKED:]
    if len(head) < 2:
        return matches
    scores = np.array([match.score for match in head])
    reranker_scores = _z_scores(reranker.scores(query, [_passage(match.memory, query) for match in head]))
    log_odds = np.log((scores + 1e-6) / (1 - scores + 1e-6))
    blend = (1 - _RERANKER_WEIGHT) * _z_scores(log_odds) + _RERANKER_WEIGHT * reranker_scores
    # An exact match of the query stays first.
    blend[[match.memory.text == query for match in head]] = np.inf
    order = np.argsort(-blend, kind="stable").tolist()
    for index, score in zip(order, scores.tolist(), strict=True):
        head[index].explanation["reranker"] = _RERANKER_WEIGHT * float(reranker_scores[index])
        head[index].score = score
    return [head[index] for index in order] + tail


def favour_recent(matches: list[Match], weight: float, now: datetime) -> list[Match]:
    """Reorder without changing scores. At full weight, a very old memory needs twice the score of a new one."""
    for match in matches:
        days = max((now - match.memory.valid_from).total_seconds() / 86_400, 0)
        match.explanation["recency"] = 1 - weight * 0.5 * days / (days + _HALF_LIFE_DAYS)
    return sorted(matches, key=lambda match: match.score * match.explanation["recency"], reverse=True)


def _passage(memory: Memory, query: str) -> str:
    passages = split(memory.text)
    return (f"{memory.speaker}: " if memory.speaker else "") + passages[best_passage(passages, query)]


def _z_scores(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(float(values.std()), 1e-9)  # type: ignore[no-any-return]
