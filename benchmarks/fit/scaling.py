"""Fits the calibration: evidence in the top ten should pass 0.5, and hits on an absent subject should not."""

from collections import Counter

import numpy as np

from benchmarks.fit.newton import minimised, sigmoid
from benchmarks.fit.ordering import signals_of
from reticent.search.ranking.calibration import CLUES, LEADERS, clues
from reticent.search.ranking.order import top_candidates

_RAISING = ("cosine", "coverage", "window", "then", "best_cosine", "best_window")
_LOWERING = ("behind", "unknown", "unknown_if_named")
# The classes part almost cleanly, and untempered scores would all be near 0 or 1.
_TEMPER = 2
# What each sort of hit weighs: evidence, the first hits of an off-topic question, and other hits.
_EVIDENCE, _OFF_TOPIC, _UNRELATED, _UNLABELLED = 1.7, (0.7, 0.2, 0.1), 0.25, 0.01
_STIFFNESS = 0.02


def labelled_hits(trials, mode, weights_by_fold):
    """Return columns: each hit's clues, whether it should pass, its weight and its fold."""
    sizes = Counter()
    for trial in trials:
        sizes[trial.data, trial.shape] += len(trial.questions)
    rows = []
    # Lookups ask about any word, so whether they have a good answer says nothing about a score.
    for trial in (trial for trial in trials if trial.data != "lookups"):
        share = (500 / max(sizes[trial.data, trial.shape], 1)) ** 0.5
        for number, question in enumerate(trial.questions):
            signals, candidates = signals_of(trial, question, mode)
            if signals is None:
                continue
            best, sums, _ = top_candidates(signals, candidates, weights_by_fold[trial.fold], LEADERS)
            if not len(best):
                continue
            entries = signals.layout.features["entry"][best[:10]].tolist()
            for place, (entry, own) in enumerate(zip(entries, clues(signals, best, sums).T, strict=False)):
                if any(entry in places for places in question.answers):
                    rows.append((own, 1, share * _EVIDENCE / len(question.evidence) ** 0.5, trial.fold))
                elif trial.unrelated and entry in trial.unrelated[number]:
                    rows.append((own, 0, share * _UNRELATED, trial.fold))
                elif question.evidence:
                    rows.append((own, 0, share * _UNLABELLED, trial.fold))
                elif place < len(_OFF_TOPIC):
                    rows.append((own, 0, share * _OFF_TOPIC[place], trial.fold))
    return [np.array(column, float) for column in zip(*rows, strict=True)]


def fit_clues(hits, left_out):
    rows, passes, worth = (column[hits[3] != left_out] for column in hits[:3])
    names = [clue.removesuffix("_in_small") for clue in CLUES]
    low = np.where([name in _RAISING for name in names], 0, -np.inf)
    # The small scopes here have no questions about a time.
    low[CLUES.index("then_in_small")] = _TEMPER
    high = np.where([name in _LOWERING for name in names], 0, np.inf)

    def loss(weights):
        logits = rows @ weights
        chance = sigmoid(logits)
        return (
            worth @ (np.logaddexp(0, logits) - passes * logits),
            lambda: ((worth * (chance - passes)) @ rows, (rows.T * (worth * chance * (1 - chance))) @ rows),
        )

    weights = minimised(loss, np.zeros(len(CLUES)), np.full(len(CLUES), _STIFFNESS), low, high)
    return (weights / _TEMPER).astype(np.float32)
