"""Fits `search/updates/meanings_*.npz` and `wording.npz`."""

from functools import cache
from importlib.resources import files

import numpy as np

from benchmarks.fit.newton import logistic
from benchmarks.fit.vectors import embedded
from benchmarks.profiles.training import MODELS, fit
from benchmarks.updates import examples, histories, lives
from benchmarks.updates.examples import FOLDS
from reticent.search.updates import meanings
from reticent.search.updates.finder import Tense, tense_of
from reticent.search.updates.meanings import CHANGE, CHATTER, LOOKALIKE, SORTS, VALUE, Meanings
from reticent.search.updates.statements import is_short_question, read_statement

_SORT_OF = {"s": VALUE, "n": CHANGE, "e": CHANGE, "t": LOOKALIKE, "o": LOOKALIKE, "": CHATTER}
_MIN_USES = 2
_WORDING_PENALTY, _VECTOR_PENALTY, _VECTOR_SCALE = 2e-4, 1e-4, 6
_RANK, _SHRINKAGE = 96, 3
# No two sorts share weights.
_OWN_WEIGHTS = np.eye(len(SORTS), dtype=np.float32)


def vectors_of(lines, family):
    return embedded([MODELS[family].parts(line.text, line.speaker)[0] for line in lines], MODELS[family])


def save(name, arrays):
    np.savez_compressed(
        files("reticent.search.updates") / f"{name}.npz",
        **{name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()},
    )


@cache
def _lines():
    return (
        histories.taught_lines() + lives.taught_lines() + examples.topic_lines()[0] + examples.chatter_lines()
    )


def fit_and_save(chats, family):
    """Return, for each fold, models that did not see its lines, as they will not have seen a user's."""
    lines = _lines()
    vectors = vectors_of(lines, family)
    asked = [(one["text"], case["fold"]) for case in lives.with_rivals(chats) for one in case["questions"]]
    texts, folds = zip(
        *(one for one in asked if is_short_question(one[0]) and tense_of(one[0]) is Tense.PRESENT),
        strict=True,
    )
    lookups = embedded(list(texts), MODELS[family])
    fitted = []
    for fold in range(FOLDS + 1):
        used = [line for line in lines if line.fold != fold]
        own = vectors[[line.fold != fold for line in lines]]
        fitted.append(_fit(used, own, lookups[np.array(folds) != fold], _fit_wording(fold)))
    arrays = dict(vars(fitted[FOLDS]))
    save("wording", {"by_wording": arrays.pop("by_wording")})
    save(f"meanings_{family}", arrays)
    return fitted[:FOLDS]


def _fit(lines, vectors, lookups, by_wording):
    kinds = np.array([line.kind for line in lines])
    is_statement, is_present = np.isin(kinds, list(_SORT_OF)), np.isin(kinds, ["q", "f"])
    mean_statement, mean_question = vectors[is_statement].mean(axis=0), vectors[~is_statement].mean(axis=0)
    centred = vectors - np.where(is_statement[:, None], mean_statement, mean_question)

    labels = np.array([_SORT_OF[kind] for kind in kinds[is_statement]])
    weights = fit(
        [[0]] * len(labels), centred[is_statement] * _VECTOR_SCALE, labels, _OWN_WEIGHTS, _VECTOR_PENALTY
    )
    slopes = weights[1:].T * _VECTOR_SCALE

    questions = np.r_[vectors[is_present], lookups]
    is_changeable = np.r_[kinds[is_present] == "q", np.zeros(len(lookups))]
    return Meanings(
        _fit_projection(lines, centred),
        mean_question,
        mean_statement,
        logistic(
            np.c_[questions, np.ones(len(questions))], is_changeable, np.where(is_changeable, 0.3, 1), 0.15
        ),
        np.c_[slopes, weights[0] - slopes @ mean_statement],
        by_wording,
    )


def _fit_projection(lines, centred):
    """Whiten what varies within a history, and keep the directions in which its lines agree."""
    rows = {}
    for row, line in enumerate(lines):
        rows.setdefault(line.history, {})[line.kind] = row
    triples = centred[[[one[kind] for kind in "qsn"] for key, one in rows.items() if key and "n" in one]]
    within = (triples - triples.mean(axis=1, keepdims=True)).reshape(-1, centred.shape[1])
    sizes, axes = np.linalg.eigh(within.T @ within)
    whitening = axes / np.sqrt(sizes + _SHRINKAGE * sizes.mean())
    whitened = triples @ whitening
    total, each = whitened.sum(axis=1), whitened.reshape(within.shape)
    agreement, axes = np.linalg.eigh(total.T @ total - each.T @ each)
    projection = (whitening @ axes[:, -_RANK:] * agreement[-_RANK:] ** 0.25).T
    return projection / np.abs(projection).max()


@cache
def _fit_wording(without_fold):
    lines = _lines()
    sorts = {
        line.text: _SORT_OF[line.kind]
        for line in lines
        if line.kind in _SORT_OF and line.fold != without_fold
    }
    features = {text: own for text in sorts if (own := _wording_of(text))}
    counts = np.bincount(np.concatenate(list(features.values())))
    common = np.flatnonzero(counts >= _MIN_USES)
    rows = [
        common.searchsorted([one for one in own if counts[one] >= _MIN_USES]) for own in features.values()
    ]
    labels = np.array([sorts[text] for text in features])
    weights = np.zeros((meanings.WORDING_SIZE, len(SORTS)), np.float32)
    weights[common] = fit(rows, np.zeros((len(rows), 0), np.float32), labels, _OWN_WEIGHTS, _WORDING_PENALTY)
    return weights


@cache
def _wording_of(text):
    return meanings.wording_features(read_statement(text))
