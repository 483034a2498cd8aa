"""The fitted weights. `python -m benchmarks.updates` writes them."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# The columns of `Model.classify` after the topics.
NEWS, OWN = -2, -1


@dataclass(frozen=True)
class Weights:
    """Two logistic regressions. The first screens pairs before their texts are read, and the second decides."""

    screening: Floats
    change: dict[str, float]

    def probability(self, features: dict[str, float]) -> float:
        return 1 / (1 + math.exp(-sum(self.change[name] * value for name, value in features.items())))


@dataclass(frozen=True)
class Model:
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
        logits = dot_products(vectors, self.classifiers) + self.biases
        probabilities: Floats = 1 / (1 + np.exp(-logits))
        return probabilities


def dot_products(rows: Floats, columns: Floats) -> Floats:
    """A matrix product would start BLAS threads, which keep spinning on the cores that PostgreSQL needs."""
    products: Floats = np.vecdot(rows[:, None], columns)
    return products


@cache
def load_model() -> Model:
    with (files(__package__) / "model.npz").open("rb") as file, np.load(file) as saved:
        names = saved["features"].tolist()
        return Model(
            *(saved[name] for name in ("classifiers", "biases", "probes", "cue_terms", "is_correction_term")),
            *(
                Weights(screening, dict(zip(names, change.tolist(), strict=True)))
                for screening, change in zip(saved["screening"], saved["change"], strict=True)
            ),
        )
