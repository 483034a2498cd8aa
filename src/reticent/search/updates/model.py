"""The fitted weights. `python -m benchmarks.updates` writes them."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from reticent.embeddings.families import Family
from reticent.search.updates.meanings import Floats, dot_products
from reticent.search.updates.pairs import ROUTES, Evidence, Meaning

# The columns of `Model.classify` after the topics.
NEWS, OWN = -2, -1
# Extra log odds for a change stated outright. The training pairs are mostly indirect, so the fit underrates it.
_OUTRIGHT = 0.5


@dataclass(frozen=True)
class Weights:
    """Logistic regressions. One screens pairs before their texts are read, and one for each route decides."""

    screening: Floats
    change: dict[str, dict[str, float]]

    def probability(self, evidence: Evidence) -> float:
        weights = self.change[evidence.route]
        log_odds = sum(weights[name] * value for name, value in evidence.features.items())
        log_odds += _OUTRIGHT * evidence.features["states_change_of_topic"]
        return min(1 / (1 + math.exp(-log_odds)), 0.5 if evidence.is_weak else 1)


@dataclass(frozen=True)
class Model:
    topics: list[str]
    # Linear classifiers on the vectors of one family of embedders: one for each topic, then NEWS and OWN.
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
        probabilities: Floats = 1 / (1 + np.exp(-dot_products(vectors, self.classifiers) - self.biases))
        return probabilities


def meaning_of(topics: list[str], classes: Floats, sorts: list[float], subject: Floats) -> Meaning:
    """`classes` is a row of `Model.classify`."""
    *chances, is_news, is_own = classes.tolist()
    return Meaning(dict(zip(topics, chances, strict=True)), is_news, is_own, sorts, subject)


@cache
def load_model(family: Family) -> Model:
    with (files(__package__) / f"model_{family}.npz").open("rb") as file, np.load(file) as saved:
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
