"""Fits `search/updates/history_*.npz`, then measures recall's order and marks on the held-out histories."""

import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.fit.network import train
from benchmarks.fit.newton import minimised
from benchmarks.profiles.training import MODELS
from benchmarks.updates import histories, meanings
from benchmarks.updates.trials import trials_of
from reticent import Reticent
from reticent.db import private
from reticent.profiles.classifier import softmax
from reticent.search.updates.history import history_features
from reticent.search.updates.shortlist import Shortlister, answer_features, likeness_of, replacement_features

_WEIGHTS = {"histories": 0.2, "stories": 1.5, "lookups": 1.2}
_EPOCHS, _DECAY, _DROPOUT = 10, 1e-3, 0.1


class Choice(NamedTuple):
    # A row of features for each option, and which options are right. If none is, the right choice is nothing.
    rows: np.ndarray
    is_right: np.ndarray
    weight: float

    def or_nothing(self):
        return Choice(
            np.vstack((self.rows, 0 * self.rows[0])),
            np.append(self.is_right, not self.is_right.any()),
            self.weight,
        )


def fit_softmax(choices):
    rows = np.concatenate([one.rows for one in choices])
    targets = np.concatenate([one.is_right / one.is_right.sum() for one in choices])
    counts = [len(one.rows) for one in choices]
    starts, owner = np.cumsum([0, *counts[:-1]]), np.repeat(np.arange(len(counts)), counts)
    weights = np.array([one.weight for one in choices])

    def loss(coefficients):
        sums = rows @ coefficients
        odds = np.exp(sums - np.maximum.reduceat(sums, starts)[owner])
        shares = odds / np.add.reduceat(odds, starts)[owner]

        def slopes():
            means = np.add.reduceat(rows * shares[:, None], starts)
            curvature = (rows.T * (weights[owner] * shares)) @ rows - (means.T * weights) @ means
            return rows.T @ (weights[owner] * (shares - targets)), curvature

        return -(weights[owner] * targets) @ np.log(shares + 1e-30), slopes

    ones = np.ones(rows.shape[1])
    return minimised(loss, 0 * ones, 1.5 * ones, -np.inf * ones, np.inf * ones)


def fit_shortlister(trials):
    trials = [trial for trial in trials if trial.is_first.any() and not trial.question.seeks_earlier]
    subjects = [trial.meanings.subjects(trial.rivals.vectors) for trial in trials]
    owns = [
        answer_features(trial.meanings, trial.rivals, one)
        for trial, one in zip(trials, subjects, strict=True)
    ]
    answer = fit_softmax(
        [Choice(own, trial.is_first, _WEIGHTS[trial.source]) for own, trial in zip(owns, trials, strict=True)]
    )
    choices = []
    for trial, own, one in zip(trials, owns, subjects, strict=True):
        rows = replacement_features(
            trial.meanings, trial.rivals, likeness_of(one), own, softmax(own @ answer)
        )
        choices.append(Choice(rows, trial.is_replacement, _WEIGHTS[trial.source]).or_nothing())
    return Shortlister(answer, fit_softmax(choices))


def choice_of(trial, shortlister):
    shortlist = shortlister.shortlist(trial.meanings, trial.rivals)
    said = {entry: trial.read(entry) for entry in shortlist.entries}
    options, rows = history_features(trial.question, shortlist, said, partial(trial.pair_chance, said))
    entries = trial.rivals.features["entry"]
    firsts, lasts = (
        set(entries[chosen].tolist()) & set(shortlist.entries)
        for chosen in (trial.is_first, trial.is_replacement)
    )
    if firsts and lasts:
        is_right = [first in firsts and last in lasts for first, last in options]
    else:
        is_right = [first == last and first in firsts | lasts for first, last in options]
    return Choice(rows, np.array(is_right), _WEIGHTS[trial.source])


def fit_network(choices, epochs=_EPOCHS, decay=_DECAY, dropout=_DROPOUT):
    most = max(len(one.rows) for one in choices)
    # The last column is the choice of nothing, whose sum is 0.
    is_option, is_right = np.zeros((2, len(choices), most + 1), bool)
    for at, one in enumerate(choices):
        is_option[at, : len(one.rows)], is_right[at, : len(one.rows)] = True, one.is_right
    is_option[:, -1], is_right[:, -1] = True, ~is_right.any(axis=1)
    weights = np.array([one.weight for one in choices])

    def gradients(layers, inputs, batch):
        inputs = inputs.reshape(-1, inputs.shape[2]).astype(np.float32)
        units = np.maximum(inputs @ layers[0], 0)
        sums = np.pad((units @ layers[1]).reshape(len(batch), most), ((0, 0), (0, 1)))
        of_all, of_right = (
            softmax(np.where(chosen[batch], sums, -np.inf)) for chosen in (is_option, is_right)
        )
        slopes = ((of_all - of_right) * weights[batch, None])[:, :-1].astype(np.float32).ravel()
        return inputs.T @ ((units > 0) * slopes[:, None] * layers[1]), units.T @ slopes

    padded = [np.pad(one.rows, ((0, most - len(one.rows)), (0, 0))) for one in choices]
    return train(
        padded, np.concatenate([one.rows for one in choices[::5]]), gradients, epochs, decay, dropout
    )


def report(store, chats):
    results = defaultdict(list)
    for number, chat in enumerate(chats):
        scope = store.scope(user=f"user-{number}")
        stored = scope.add_messages(
            {"content": message["text"]}
            | {name: message.get(name) for name in ("role", "speaker", "session", "at")}
            for message in chat["messages"]
        )
        ids = {memory.id: message["id"] for memory, message in zip(stored, chat["messages"], strict=True)}
        for question in (one for one in chat["questions"] if one["evidence"]):
            hits = {ids[hit.memory.id]: hit for hit in scope.recall(question["text"])}
            place, rival = (
                next((at for at, one in enumerate(hits) if one in question[name]), np.inf)
                for name in ("evidence", "rivals")
            )
            marked = [
                any(hits[id].updated_by for id in hits if id in question[name])
                for name in ("evidence", "rivals")
            ]
            results[question["type"]].append((place < rival, place == 0, place < 3, *marked))
    print(
        "| questions | count | found, and above its rivals | first | top three | marked | a rival is marked |"
    )
    for kind, rows in sorted(results.items()):
        print(f"| {kind} | {len(rows)} |", *(f"{share:.2f} |" for share in np.mean(rows, axis=0)))


def fit_and_report(chats, family, unseen):
    trials = list(trials_of(chats, family, unseen))
    shortlister = fit_shortlister(trials)
    network = fit_network([choice_of(trial, shortlister) for trial in trials])
    meanings.save(f"history_{family}", vars(shortlister) | network._asdict())
    with tempfile.TemporaryDirectory() as home:
        try:
            url = private.ensure_running(Path(home))
            with Reticent(home=home, database_url=url, embedder=MODELS[family].name) as store:
                report(store, histories.chats(histories.HELD_OUT, 2))
        finally:
            private.stop(Path(home))
