"""Fits the weights of the signals, one kind of text after another."""

from dataclasses import dataclass

import numpy as np

from benchmarks.fit.newton import minimised, sigmoid
from benchmarks.fit.worlds import TODAY
from reticent.search.ranking import read_query
from reticent.search.ranking.layout import KINDS
from reticent.search.ranking.signals import PARTS, ROW, Signals

# The likeliest rivals of the evidence are all kept. A sample stands for the rest.
_RIVALS, _SAMPLED = 90, 30
_ROUGH = {"bm25": 2, "window": 3, "cosine": 5, "session_cosine": 3, "said_near": 3, "other_speaker": -1.5}
# Ten hits are returned, so evidence need not beat every rival.
SLACK = 3
_STIFFNESS = 0.3
# Limits, where the labelled data would teach what other text does not bear out. In it, long texts are
# an assistant's and seldom evidence, no fact is stated in three words, and no chunk is from a real document.
# Its questions also repeat their evidence's words more than people do, and it has few one-word messages.
_LEAST = {"long": -0.7, "short": -1, "cosine": 4, "cosine_if_reworded": 3, "coverage": 1}
_MOST = {"short": -0.6}

_OF_ROLES = ("assistant", "assistant_for_i", "assistant_for_you")
_LOWERING = {"other_speaker", "assistant_for_i", "short", "question", "ends_asking"}
_EITHER_WAY = {"kind", "long", "assistant"}
# Notes and chunks are fitted on recast chats, so they may not use what is true only of chats.
_OF_ANY_TEXT = {"bm25", "coverage", "cosine", "cosine_if_reworded", "long", "kind"} | {
    name for name, part in PARTS.items() if part in ("time", "answer_type")
}
_USED = {
    "chat": ROW.keys() - {"kind", *_OF_ROLES},
    "short_answers": ROW.keys(),
    "long_answers": ROW.keys(),
    "note": _OF_ANY_TEXT,
    "chunk": _OF_ANY_TEXT | {"window", "session_bm25", "session_cosine", "cosine_before", "cosine_after"},
    "bursts": ROW.keys() - set(_OF_ROLES),
}
_SHAPES = {
    "chat": {"plain", "few messages", "lookup in plain"},
    "short_answers": {"plain", "short answers", "assistant's, uncued", "lookup in plain"},
    "long_answers": {"plain", "large", "assistant's, uncued", "lookup in plain"},
    "note": {"plain", "notes", "some notes", "notes in a chat", "few notes", "lookup in notes"},
    "chunk": {"chunks", "some chunks", "shuffled chunks", "lookup in chunks"},
    "bursts": {"plain", "some notes", "some chunks", "lookup in plain"},
}


@dataclass(frozen=True)
class Example:
    data: str
    shape: str
    fold: int
    weight: float
    # A row for each kept candidate. The evidence comes first.
    signals: np.ndarray
    kinds: np.ndarray
    evidence: int
    # The log of how many candidates each stands for.
    stands_for: np.ndarray


_signals = {}


def signals_of(trial, question, mode):
    """Each step of a fit needs the same signals, so those of one mode are kept."""
    if _signals.get("mode") != mode:
        _signals.clear()
        _signals["mode"] = mode
    if (key := (id(trial), id(question))) not in _signals:
        _signals[key] = _compute_signals(trial, question, mode)
    return _signals[key]


def _compute_signals(trial, question, mode):
    candidates = trial.world.candidates(question, mode)
    query = read_query("", TODAY) if mode == "vector" else question.query
    return (Signals(query, candidates) if len(candidates.features) else None), candidates


def examples(trials, mode):
    random = np.random.default_rng(0)
    sizes = {}
    for trial in trials:
        sizes[trial.data, trial.shape] = sizes.get((trial.data, trial.shape), 0) + len(trial.questions)
    found = []
    for trial in trials:
        # A small data set counts for more than its share of the questions, and for less than a large one.
        weight = (500 / max(sizes[trial.data, trial.shape], 1)) ** 0.5
        for question in trial.questions if not trial.shape.startswith("off topic") else ():
            signals, _ = signals_of(trial, question, mode)
            if signals is None:
                continue
            is_evidence = np.isin(signals.layout.features["entry"], question.evidence)
            order = np.argsort(-sum(w * signals[name] for name, w in _ROUGH.items()), kind="stable")
            is_answer = np.isin(signals.layout.features["entry"], sum(question.answers, ()))
            rivals, rest = np.split(order[~is_answer[order]], [_RIVALS])
            sample = random.permutation(rest)[:_SAMPLED]
            kept = np.concatenate((np.flatnonzero(is_evidence), rivals, sample))
            if is_evidence.any() and len(rivals):
                stands_for = np.log(np.where(np.isin(kept, sample), max(len(rest) / _SAMPLED, 1), 1))
                own = signals.rows.T[kept], signals.layout.kinds[kept], int(is_evidence.sum()), stands_for
                share = is_evidence.sum() / len(question.evidence)
                found.append(Example(trial.data, trial.shape, trial.fold, weight * share, *own))
    return found


def fit_signals(examples):
    weights = np.zeros((len(KINDS), len(ROW)))
    roles = [ROW[name] for name in _OF_ROLES]
    for kind, name in enumerate(KINDS):
        used = np.array([signal in _USED[name] for signal in ROW])
        low = np.where(used & [signal in _LOWERING | _EITHER_WAY for signal in ROW], -np.inf, 0)
        high = np.where(used & [signal not in _LOWERING for signal in ROW], np.inf, 0)
        low = np.where(used, [_LEAST.get(signal, least) for signal, least in zip(ROW, low, strict=True)], 0)
        high = np.where(used, [_MOST.get(signal, most) for signal, most in zip(ROW, high, strict=True)], 0)
        # Where its data says little, a kind is weighed as chats are.
        weights[kind] = weights[0] * used
        own = [e for e in examples if e.shape in _SHAPES[name] and e.kinds.max() == kind]
        if own:
            stiffness = np.full(len(ROW), _STIFFNESS * (8 if name.endswith("answers") else 1))
            weights[kind] = minimised(_loss(own, kind, weights), weights[kind], stiffness, low, high)
        if name == "long_answers":
            weights[0, roles] = weights[kind, roles]
    return weights.astype(np.float32)


def _loss(examples, kind, known):
    """log(1 + sum(exp(rival - evidence)) / SLACK), for each piece of evidence. Other kinds stay fixed."""
    signals = np.concatenate([e.signals for e in examples])
    kinds = np.concatenate([e.kinds for e in examples])
    fixed = np.einsum("ij,ij->i", signals, known[kinds]) * (kinds != kind)
    fixed += np.concatenate([e.stands_for for e in examples])
    signals *= (kinds == kind)[:, None]
    is_evidence = np.concatenate([np.arange(len(e.kinds)) < e.evidence for e in examples])
    question = np.repeat(np.arange(len(examples)), [len(e.kinds) for e in examples])
    good, good_fixed, good_of = signals[is_evidence], fixed[is_evidence], question[is_evidence]
    bad, bad_fixed, bad_of = signals[~is_evidence], fixed[~is_evidence], question[~is_evidence]
    starts = np.searchsorted(bad_of, np.arange(len(examples)))
    worth = np.array([e.weight / e.evidence for e in examples])[good_of]

    def loss(weights):
        rivals = np.exp(np.clip(bad @ weights.astype(np.float32) + bad_fixed, -200, 200))
        total = np.add.reduceat(rivals, starts)
        margin = np.log(total / SLACK)[good_of] - good @ weights - good_fixed

        def slopes():
            chance = sigmoid(margin)
            shared = bad * (rivals / total[bad_of]).astype(np.float32)[:, None]
            mean = np.add.reduceat(shared, starts).astype(float)
            gap = mean[good_of] - good
            pull = np.bincount(good_of, worth * chance)
            spread = (shared * pull.astype(np.float32)[bad_of, None]).T @ bad - (mean.T * pull) @ mean
            return (worth * chance) @ gap, spread + (gap.T * (worth * chance * (1 - chance))) @ gap

        return worth @ np.logaddexp(0, margin), slopes

    return loss
