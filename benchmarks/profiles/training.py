"""Fits the classifiers of `reticent.profiles.classifier` by multinomial logistic regression."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.fit.vectors import EMBEDDING, MULTILINGUAL
from reticent.profiles import classifier
from reticent.profiles.classifier import Floats, Weights
from reticent.profiles.clauses import Clause, find_clauses
from reticent.profiles.glosses.gloss import Gloss, gloss
from reticent.profiles.models import FACETS
from reticent.profiles.statements import text_to_embed
from reticent.providers.onnx import load_model
from reticent.settings import DEFAULT_EMBEDDER

MODELS = {"english": EMBEDDING, "multilingual": MULTILINGUAL}
_VOCABULARY = 16_000
_STEPS = 150
_PENALTY = 2e-5
# How much a vector counts beside the word features, which are 0 or 1.
_VECTOR_SCALE = 6.0
_MEANING_SCALE = 3.0


class Example(NamedTuple):
    text: str
    stated: frozenset[str]
    topic: str | None


def read_examples(path: Path) -> list[Example]:
    examples, stated, topic = [], frozenset[str](), None
    for line in path.read_text("utf-8").splitlines():
        if heading := re.fullmatch(r"\[([\w+]+)( not| question)?\]", line):
            topic = heading[1] if heading[1] in FACETS else None
            stated = frozenset(() if heading[2] else heading[1].split("+")) & frozenset(FACETS)
        elif line and not line.startswith("#"):
            examples.append(Example(line.replace("\\n", "\n"), stated, topic))
    return examples


def train(examples: list[Example]) -> Weights:
    clauses = [pair for example in examples for pair in _labelled_clauses(example)]
    texts, labels = [clause.text for clause, *_ in clauses], np.array([label for *_, label in clauses])
    counts = Counter(feature for text in texts for feature in classifier.features_of(text))
    feature_rows = {name: row for row, name in enumerate(sorted(name for name in counts if counts[name] > 1))}
    features = [
        sorted(feature_rows[name] for name in classifier.features_of(text) if name in feature_rows)
        for text in texts
    ]

    words = _common_words()
    word_rows = {word: row for row, word in enumerate(words)}
    word_vectors = EMBEDDING.texts(words)
    word_vectors = (word_vectors - word_vectors.mean(axis=0)) * _MEANING_SCALE
    known = [[word_rows[word] for word in classifier.words_of(text) if word in word_rows] for text in texts]
    meanings = np.array([word_vectors[rows].sum(axis=0) / max(len(rows), 1) ** 0.5 for rows in known])

    size, mixing = len(feature_rows), _shared_effects()
    by_words = fit(features, meanings, labels, mixing)
    full_models = {}
    for family, model in MODELS.items():
        vectors = model.texts([text_to_embed(clause, glossed, family) for clause, glossed, _ in clauses])
        # The multilingual model's vectors have more in common, which would slow the fit.
        mean = vectors.mean(axis=0)
        full = full_models[family] = fit(features, (vectors - mean) * _VECTOR_SCALE, labels, mixing)
        full[size:] *= _VECTOR_SCALE
        full[feature_rows["bias"]] -= mean @ full[size:]
    return Weights(feature_rows, by_words[:size], full_models, word_rows, word_vectors @ by_words[size:])


def save(weights: Weights) -> None:
    arrays = {
        name: np.frombuffer("\n".join(rows).encode(), np.uint8)
        for name, rows in (("features", weights.feature_rows), ("words", weights.word_rows))
    }
    models = {"word_model": weights.word_model, "word_meanings": weights.word_meanings, **weights.full_models}
    for name, model in models.items():
        scale = np.abs(model).max() / 127
        arrays |= {name: np.round(model / scale).astype(np.int8), f"{name}_scale": scale}
    np.savez_compressed(classifier.WEIGHTS_FILE, **arrays)


def _labelled_clauses(example: Example) -> list[tuple[Clause, Gloss, int]]:
    glossed = gloss(example.text)
    whole = Clause(0, len(glossed.text), glossed.text, False)
    clauses = [clause for clause in find_clauses(glossed.text) if not clause.is_question]
    if not example.stated:
        label = 2 * len(FACETS) if example.topic is None else len(FACETS) + FACETS.index(example.topic)
        return [(clause, glossed, label) for clause in clauses or [whole]]
    if example.topic is None:
        return []
    # It is not known which of several clauses states the facet.
    return [(clauses[0] if len(clauses) == 1 else whole, glossed, FACETS.index(example.topic))]


def _common_words() -> list[str]:
    """The embedder's vocabulary lists whole words by frequency."""
    tokenizer = load_model(DEFAULT_EMBEDDER).tokenizer
    tokens = (tokenizer.id_to_token(number) for number in range(tokenizer.get_vocab_size()))
    return [token for token in tokens if re.fullmatch("[a-z]{3,}", token)][:_VOCABULARY]


def _shared_effects() -> Floats:
    """Each class's weights are the sum of its own, its topic's, and those of all statements."""
    count = len(FACETS)
    topics = np.hstack([np.eye(count), np.eye(count), np.zeros((count, 1))])
    statements = np.arange(2 * count + 1)[None] < count
    return np.vstack([np.eye(2 * count + 1), topics, statements]).astype(np.float32)


def fit(
    features: list[list[int]], vectors: Floats, labels: np.ndarray, mixing: Floats, penalty: float = _PENALTY
) -> Floats:
    """Nesterov's gradient descent on the cross-entropy. Returns the features' weights, and then the vectors'."""
    columns, counts = np.concatenate(features), [len(row) for row in features]
    size, row_starts = columns.max() + 1, np.cumsum([0, *counts[:-1]])
    order = np.argsort(columns, kind="stable")
    rows_by_column = np.repeat(np.arange(len(features)), counts)[order]
    column_starts = np.searchsorted(columns[order], np.arange(size))
    targets = np.eye(mixing.shape[1], dtype=np.float32)[labels]
    weights = np.zeros((size + vectors.shape[1], len(mixing)), np.float32)
    velocity = np.zeros_like(weights)
    for _ in range(_STEPS):
        ahead = weights + 0.95 * velocity
        mixed = ahead @ mixing
        errors = (
            classifier.softmax(np.add.reduceat(mixed[columns], row_starts) + vectors @ mixed[size:]) - targets
        )
        gradient = np.vstack([np.add.reduceat(errors[rows_by_column], column_starts), vectors.T @ errors])
        velocity = 0.95 * velocity - gradient @ mixing.T / len(labels) - penalty * ahead
        weights += velocity
    return weights @ mixing
