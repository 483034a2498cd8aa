"""The fitted weights. `python -m benchmarks.updates` writes them."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from reticent.search.updates.pairs import ROUTES, Evidence, Likeness

Floats = NDArray[np.float32]

# The columns of `Model.classify` after the topics.
NEWS, OWN = -2, -1


@dataclass(frozen=True)
class Weights:
    """Logistic regressions. One screens pairs before their texts are read, and one for each route decides."""

    screening: Floats
    change: dict[str, dict[str, float]]

    def probability(self, evidence: Evidence) -> float:
        weights = self.change[evidence.route]
        return 1 / (1 + math.exp(-sum(weights[name] * value for name, value in evidence.features.items())))


@dataclass(frozen=True)
class Model:
    topics: list[str]
    # Linear classifiers on the default embedder's vectors: one for each topic, then NEWS and OWN.
    classifiers: Floats
    biases: Floats
    # For each topic, a vector that is near to news of a change in it.
    probes: Floats
    # The sorted search terms of the words that signal a change or a correction, and which are the latter.
    cue_terms: NDArray[np.int32]
    is_correction_term: NDArray[np.bool_]
    with_topics: Weights
    without_topics: Weights

    def classify(self, vectors: Floats) -> Floats:
        return probabilities(dot_products(vectors, self.classifiers) + self.biases)


def likeness(topics: list[str], cosine: float, old: list[float], new: list[float]) -> Likeness:
    """`old` and `new` are rows of `Model.classify`."""
    common = list(map(min, old[:NEWS], new))
    is_relationship = max(common) > 0.1 and topics[common.index(max(common))] in ("partner", "manager")
    return Likeness(cosine, max(common), is_relationship, old[NEWS], new[NEWS], old[OWN], new[OWN])


def probabilities(logits: Floats) -> Floats:
    """The topics exclude each other, and share their probability with "no topic", whose logit is 0."""
    odds: Floats = np.exp(logits)
    odds[:, :NEWS] /= 1 + odds[:, :NEWS].sum(axis=1, keepdims=True)
    odds[:, NEWS:] /= 1 + odds[:, NEWS:]
    return odds


def dot_products(rows: Floats, columns: Floats) -> Floats:
    """A matrix product would start BLAS threads, which keep spinning on the cores that PostgreSQL needs."""
    products: Floats = np.vecdot(rows[:, None], columns)
    return products


@cache
def load_model() -> Model:
    with (files(__package__) / "model.npz").open("rb") as file, np.load(file) as saved:
        names = saved["features"].tolist()
        changes = [
            {route: dict(zip(names, row, strict=True)) for route, row in zip(ROUTES, rows, strict=True)}
            for rows in saved["change"].tolist()
        ]
        return Model(
            saved["topics"].tolist(),
            saved["classifiers"],
            saved["biases"],
            saved["probes"],
            saved["cue_terms"],
            saved["is_correction_term"],
            *map(Weights, saved["screening"], changes),
        )
