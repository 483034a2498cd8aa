"""Fits the classifiers of `reticent.requests.english.classifier` by multinomial logistic regression."""

import random
import re
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.profiles import training as profiles
from benchmarks.profiles.training import EMBEDDING, fit
from reticent.requests.english.classifier import CLASSES, WEIGHTS_FILE, features_of

_COMBINATIONS = 12
# How much a vector counts beside the word features, which are 0 or 1.
_VECTOR_SCALE = 5.0
_PENALTY = 2e-4


def read_examples(path: Path) -> list[tuple[str, str]]:
    """Return each text with its kind, which is "none" for a near miss."""
    examples, kind, chooser = [], "none", random.Random(0)
    for line in path.read_text("utf-8").splitlines():
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            kind = heading[1]
        elif line and not line.startswith("#"):
            parts = [part.split("|") for part in re.split("[{}]", line.replace("\\n", "\n"))]
            texts = ["".join(choice).strip() for choice in product(*parts)]
            examples += [(text, kind) for text in chooser.sample(texts, min(len(texts), _COMBINATIONS))]
    return examples


def ordinary_statements() -> list[tuple[str, str]]:
    """Every third of the profiles' sentences, less those that might ask for something."""
    examples = profiles.read_examples(Path(profiles.__file__).with_name("sentences.txt"))[::3]
    texts = [one.text for one in examples if one.topic != "instruction" and "instruction" not in one.stated]
    return [(text, "none") for text in texts if not re.search("(?i)remember|forget|note|in mind", text)]


def train(examples: list[tuple[str, str]]) -> None:
    """Save the weights in the package."""
    classes = [*CLASSES, "none"]
    # A yes is recognised by its words alone.
    examples = [(text, kind) for text, kind in examples if kind != "confirm"]
    texts = [text for text, _ in examples]
    labels = np.array([classes.index(kind) for _, kind in examples])
    found = [features_of(text) for text in texts]
    counts = Counter(name for names in found for name in names)
    rows = {name: row for row, name in enumerate(sorted(name for name in counts if counts[name] > 1))}
    features = [sorted(rows[name] for name in names if name in rows) for names in found]
    unmixed = np.eye(len(classes), dtype=np.float32)
    by_words = fit(features, np.zeros((len(texts), 0), np.float32), labels, unmixed, _PENALTY)
    full = fit(features, EMBEDDING.texts(texts) * _VECTOR_SCALE, labels, unmixed, _PENALTY)
    np.savez_compressed(
        WEIGHTS_FILE,
        features=np.frombuffer("\n".join(rows).encode(), np.uint8),
        word_model=by_words.astype(np.float16),
        full_model=full[: len(rows)].astype(np.float16),
        vector_model=(full[len(rows) :] * _VECTOR_SCALE).astype(np.float16),
    )
