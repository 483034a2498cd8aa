"""Linear classifiers for the sentences that grammar leaves open. `python -m benchmarks.requests` trains them.

The word model screens sentences, so that few are embedded, and decides alone in a store with another embedder than the
default. The full model adds the sentence's vector.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reticent.profiles import classifier as profiles
from reticent.profiles.classifier import Floats
from reticent.requests.english import cues, erasing, objects

Embed = Callable[[list[str]], Floats]

WEIGHTS_FILE = Path(__file__).with_name("classifier.npz")
# The last class of each model is "no request".
CLASSES = tuple(cues.CUES)
_WORTH_EMBEDDING = 0.15
_GRAMMAR = {
    "from memory": objects.FROM_MEMORY,
    "artefact": objects.ARTEFACT,
    "dismissal": erasing.DISMISSAL,
    "literal": objects.LITERAL,
}


class Weights(NamedTuple):
    feature_rows: dict[str, int]
    word_model: Floats
    full_model: Floats
    vector_model: Floats


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as file:
        features = file["features"].tobytes().decode().split("\n")
        models = (file[name].astype(np.float32) for name in Weights._fields[1:])
        return Weights({name: row for row, name in enumerate(features)}, *models)


def features_of(text: str) -> set[str]:
    concepts = sorted(cues.concepts_in(text) | {name for name, cue in _GRAMMAR.items() if cue.search(text)})
    pairs = combinations_with_replacement(concepts, 2)
    return profiles.features_of(text) | {f"has:{first}+{second}" for first, second in pairs}


def classify(text: str, kinds: list[str], embed: Embed | None) -> tuple[str, float]:
    """Return the likeliest of `kinds`, and its probability."""
    weights, columns = load_weights(), [CLASSES.index(kind) for kind in kinds]
    rows = sorted(row for name in features_of(text) if (row := weights.feature_rows.get(name)) is not None)
    chances = profiles.softmax(weights.word_model[rows].sum(axis=0))[columns]
    if embed is None:
        # Words alone are less reliable, so they must be surer.
        chances = chances**2
    elif chances.max() >= _WORTH_EMBEDDING:
        logits = weights.full_model[rows].sum(axis=0) + embed([text])[0] @ weights.vector_model
        chances = profiles.softmax(logits)[columns]
    return kinds[int(chances.argmax())], float(chances.max())
