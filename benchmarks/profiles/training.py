"""Fits the classifiers of `reticent.profiles.classifier` by multinomial logistic regression."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reticent.profiles import classifier
from reticent.profiles.classifier import Floats, Weights
from reticent.profiles.clauses import find_clauses
from reticent.profiles.models import FACETS
from reticent.providers.embedding import EmbeddingModel
from reticent.providers.onnx import load_model
from reticent.settings import DEFAULT_EMBEDDER, Settings

EMBEDDING = EmbeddingModel(Settings(embedder=DEFAULT_EMBEDDER))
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
    texts, labels = [text for text, _ in clauses], np.array([label for _, label in clauses])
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
    full = fit(features, EMBEDDING.texts(texts) * _VECTOR_SCALE, labels, mixing)
    return Weights(
        feature_rows,
        by_words[:size],
        full[:size],
        full[size:] * _VECTOR_SCALE,
        _fit_topics(examples),
        word_rows,
        word_vectors @ by_words[size:],
    )


def save(weights: Weights) -> None:
    arrays = {
        name: np.frombuffer("\n".join(rows).encode(), np.uint8)
        for name, rows in (("features", weights.feature_rows), ("words", weights.word_rows))
    }
    for name in ("word_model", "full_model", "vector_model", "topic_model", "word_meanings"):
        scale = np.abs(getattr(weights, name)).max() / 127
        arrays |= {name: np.round(getattr(weights, name) / scale).astype(np.int8), f"{name}_scale": scale}
    np.savez_compressed(classifier.WEIGHTS_FILE, **arrays)


def _labelled_clauses(example: Example) -> list[tuple[str, int]]:
    clauses = [clause.text for clause in find_clauses(example.text) if not clause.is_question]
    if not example.stated:
        label = 2 * len(FACETS) if example.topic is None else len(FACETS) + FACETS.index(example.topic)
        return [(text, label) for text in clauses or [example.text]]
    if example.topic is None:
        return []
    # It is not known which of several clauses states the facet.
    return [(clauses[0] if len(clauses) == 1 else example.text, FACETS.index(example.topic))]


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


def _fit_topics(examples: list[Example]) -> Floats:
    single = [example for example in examples if len(example.stated) < 2]
    labels = np.array([len(FACETS) if one.topic is None else FACETS.index(one.topic) for one in single])
    vectors = EMBEDDING.texts([example.text for example in single])
    model = fit([[0]] * len(single), vectors * 3, labels, np.eye(len(FACETS) + 1, dtype=np.float32), 2e-4)
    return np.vstack([model[1:] * 3, model[:1]])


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
