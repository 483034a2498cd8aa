"""Linear classifiers that say which facet of a profile a clause states. `python -m benchmarks.profiles` trains them.

The word model needs no embedder. It screens every clause, and decides alone in a store whose embedder has no full
model. That adds the clause's vector.
"""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.embeddings.families import FAMILIES, Family
from reticent.profiles.english import facet_patterns
from reticent.profiles.english.words import CONTRACTIONS
from reticent.profiles.models import FACETS

Floats = NDArray[np.float32]

WEIGHTS_FILE = Path(__file__).with_name("classifier.npz")
_WORD = re.compile(r"[^\W_]+(?:'\w+)?")


class Weights(NamedTuple):
    """Each model's classes are the facets stated, the same facets only mentioned, and everything else."""

    feature_rows: dict[str, int]
    word_model: Floats
    # For each family of embedders, the rows of the features and then those of the vector.
    full_models: dict[Family, Floats]
    # Weights derived from each word's own vector, so that words that training never saw count too.
    word_rows: dict[str, int]
    word_meanings: Floats


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as file:

        def rows(name: str) -> dict[str, int]:
            return {text: row for row, text in enumerate(file[name].tobytes().decode().split("\n"))}

        def floats(name: str) -> Floats:
            return np.asarray(file[name] * file[f"{name}_scale"], np.float32)

        full_models = {family: floats(family) for family in FAMILIES}
        return Weights(
            rows("features"), floats("word_model"), full_models, rows("words"), floats("word_meanings")
        )


def words_of(text: str) -> list[str]:
    return [part for word in _WORD.findall(text.lower()) for part in CONTRACTIONS.get(word, word).split()]


def features_of(text: str) -> set[str]:
    words = words_of(text)
    capitalised = {word.lower() for word in _WORD.findall(text)[1:] if word[0].isupper()} - {"i"}
    shapes = ["^", *("Name" if word in capitalised else word for word in words), "$"]
    return {
        "bias",
        f"length:{min(len(words) // 3, 6)}",
        *words,
        *(f"{word[:5]}-" for word in words if len(word) > 4),
        *(f"{first} {second}" for first, second in pairwise(shapes)),
        *(" ".join(shapes[place : place + 3]) for place in range(len(shapes) - 2)),
        *(f"is:{name}" for name, pattern in facet_patterns.GRAMMAR.items() if pattern.search(text)),
    }


def classify_by_words(text: str, weights: Weights) -> Floats:
    """Return the probability that the clause states each facet about its writer."""
    meanings = [weights.word_rows[word] for word in words_of(text) if word in weights.word_rows]
    logits = weights.word_model[_feature_rows(text, weights)].sum(axis=0)
    logits += weights.word_meanings[meanings].sum(axis=0) / max(len(meanings), 1) ** 0.5
    return softmax(logits)[: len(FACETS)]


def classify_with_vector(text: str, vector: Floats, family: Family, weights: Weights) -> Floats:
    model = weights.full_models[family]
    logits = model[_feature_rows(text, weights)].sum(axis=0) + vector @ model[-len(vector) :]
    return softmax(logits)[: len(FACETS)]


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return probabilities


def _feature_rows(text: str, weights: Weights) -> list[int]:
    return sorted(
        row for feature in features_of(text) if (row := weights.feature_rows.get(feature)) is not None
    )
