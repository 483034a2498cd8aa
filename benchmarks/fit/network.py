"""Fits the network that adjusts the best candidates' sums, by Adam, with the same loss as the sums."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.fit.ordering import SLACK, signals_of
from reticent.search.ranking.network import DEPTH, Network, inputs_of
from reticent.search.ranking.order import by_weighted_sum

_UNITS, _EPOCHS, _BATCH = 32, 16, 32
_RATE, _DECAY, _DROPOUT = 0.01, 1e-3, 0.2
# The sets that share a shape are few, so the network fits them better than it fits other text. This tempers it.
_TRUST = 0.7
# Of recast cases and generated questions.
_MADE_UP_WEIGHT = 0.35


class _Question(NamedTuple):
    inputs: np.ndarray
    sums: np.ndarray
    # A row for each answer: which candidates hold it.
    answers: np.ndarray
    weight: float


def fit_network(trials, signal_weights):
    questions = list(_questions(trials, signal_weights))
    sample = np.concatenate([q.inputs[np.isfinite(q.sums)] for q in questions[::5]])

    def gradients(layers, inputs, batch):
        return _gradients(layers, inputs, [questions[at] for at in batch])

    network = train([q.inputs for q in questions], sample, gradients)
    return network._replace(output=_TRUST * network.output)


def train(examples, sample, gradients_of, epochs=_EPOCHS, decay=_DECAY, dropout=_DROPOUT):
    """Each example has the same number of rows. `gradients_of` takes the layers, a batch's inputs and its indices."""
    # A rare input would get a huge range from its deviation alone.
    centre, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.2 * np.ptp(sample, axis=0)) + 0.02
    inputs = np.stack([np.c_[(rows - centre) / spread, np.ones(len(rows), np.float32)] for rows in examples])
    random = np.random.default_rng(0)
    layers = [
        random.normal(0, 0.06, shape).astype(np.float32) for shape in ((len(centre) + 1, _UNITS), _UNITS)
    ]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(random.permutation(len(inputs)), len(inputs) // _BATCH + 1)
    ]
    for step, batch in enumerate(batches, 1):
        kept = (random.random((len(batch), 1, inputs.shape[2])) > dropout) / np.float32(1 - dropout)
        gradients = gradients_of(layers, inputs[batch] * kept, batch)
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            gradient = gradient / _BATCH + decay * layer
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            change = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
            layer -= _RATE * (1 - step / len(batches)) * change
    hidden = layers[0][:-1] / spread[:, None]
    return Network(np.vstack((hidden, layers[0][-1] - centre @ hidden)), layers[1])


def _questions(trials, signal_weights):
    trials = [trial for trial in trials if not trial.shape.startswith("off topic")]
    sizes = Counter((trial.data, trial.shape) for trial in trials for _ in trial.questions)
    for trial in trials:
        for question in trial.questions:
            signals, candidates = signals_of(trial, question, "both")
            best, sums, _ = by_weighted_sum(signals, candidates, signal_weights, DEPTH)
            entries = signals.layout.features["entry"][best]
            answers = np.zeros((len(question.answers), DEPTH), bool)
            answers[:, : len(best)] = [
                (entries[:, None] == places).any(axis=1) for places in question.answers
            ]
            if not 0 < answers.any(axis=0).sum() < len(best):
                continue
            inputs = inputs_of(signals, best, sums)
            missing = DEPTH - len(best)
            if missing:
                inputs = np.pad(inputs, ((0, missing), (0, 0)))
                sums = np.pad(sums, (0, missing), constant_values=-np.inf)
            weight = (500 / sizes[trial.data, trial.shape]) ** 0.5 / len(answers)
            weight *= 1 if trial.shape == "plain" else _MADE_UP_WEIGHT
            yield _Question(inputs, sums, answers[answers.any(axis=1)], weight)


def _gradients(layers, inputs, questions):
    """Of log(1 + sum(exp(rivals)) / sum(exp(holders)) / SLACK), for each answer."""
    inputs = inputs.reshape(-1, inputs.shape[2]).astype(np.float32)
    units = np.maximum(inputs @ layers[0], 0)
    sums = np.stack([q.sums for q in questions]) + (units @ layers[1]).reshape(len(questions), DEPTH)
    odds = np.exp(sums - sums.max(axis=1, keepdims=True))
    answers = np.concatenate([q.answers for q in questions])
    counts = [len(q.answers) for q in questions]
    starts, owner = np.cumsum([0, *counts[:-1]]), np.repeat(np.arange(len(questions)), counts)
    rivals, holders = odds * ~np.logical_or.reduceat(answers, starts), odds[owner] * answers
    against, held = rivals.sum(axis=1) + 1e-20, holders.sum(axis=1) + 1e-20
    pull = np.array([q.weight for q in questions])[owner] * against[owner] / (against[owner] + SLACK * held)
    slopes = rivals * (np.add.reduceat(pull, starts) / against)[:, None]
    slopes = (slopes - np.add.reduceat(holders * (pull / held)[:, None], starts)).astype(np.float32).ravel()
    return inputs.T @ ((units > 0) * slopes[:, None] * layers[1]), units.T @ slopes
