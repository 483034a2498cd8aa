"""Fits `search/updates/order_*.npz`, then measures recall's order on the held-out histories.

python -m benchmarks.updates.order CHATS.jsonl [english | multilingual]

CHATS has ordinary conversations with questions, in the format of `reticent eval`. They teach when nothing should move.
"""

import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from benchmarks.fit.newton import minimised
from benchmarks.fit.vectors import embedded
from benchmarks.fit.worlds import World, asked
from benchmarks.profiles.training import MODELS
from benchmarks.updates import examples, histories
from benchmarks.updates.__main__ import logistic, vectors_of
from benchmarks.updates.examples import FOLDS, Line
from reticent import Reticent
from reticent.db import private
from reticent.embeddings.scale import STANDARD
from reticent.profiles.classifier import softmax
from reticent.providers.embedding import unit
from reticent.search.candidates import Flag
from reticent.search.retrieval import Retrieved
from reticent.search.updates import latest
from reticent.search.updates.finder import Tense, tense_of
from reticent.search.updates.pairs import said_by
from reticent.search.updates.screening import LEADERS, Screening
from reticent.search.updates.statements import is_short_question, read_statement

# A history is in this many chats, so each of its questions weighs less than one of a story.
_ROUNDS = 4
_WEIGHTS = {"histories": 0.3, "stories": 2, "chats": 0.6}
# Other languages seldom set these, so the multilingual model is fitted without them in every second chat.
_ENGLISH_FLAGS = 1 << Flag.PERSONAL | 1 << Flag.DATED | 1 << Flag.NAME
_MIN_USES = 4
_MAP_RANK, _MAP_PENALTY = 96, 0.7


class Trial(NamedTuple):
    case: dict
    question: str
    screening: Screening
    rivals: latest.Rivals
    # Which rivals give the first answer, and which replace it.
    is_first: np.ndarray
    is_replacement: np.ndarray


def training_cases(chats):
    cases = [
        chat | {"source": "histories"} for fold in range(FOLDS) for chat in histories.chats(fold, _ROUNDS)
    ]
    stories = examples.read_cases(examples.FOLDER.parent / "stories" / "tuning.jsonl")
    for source, given in (("stories", stories), ("chats", chats)):
        for number, case in enumerate(given):
            for message in case["messages"]:
                message["at"] = datetime.fromisoformat(message["at"])
            for question in case["questions"]:
                question["rivals"] = [
                    message["id"]
                    for message in case["messages"]
                    if any(value.lower() in message["text"].lower() for value in question.get("outdated", ()))
                    and message["id"] not in question["evidence"]
                ]
            cases.append(case | {"source": source, "fold": number % FOLDS})
    return cases


def trials_of(cases, family):
    model = MODELS[family]
    messages = [message for case in cases for message in case["messages"]]
    everything = World.of(
        [SimpleNamespace(**message) for message in messages],
        [message["session"] for message in messages],
        [message.get("speaker") for message in messages],
        model,
    )
    texts = sorted({question["text"] for case in cases for question in case["questions"]})
    texts = [text for text in texts if is_short_question(text) and tense_of(text) is Tense.PRESENT]
    parsed, start = dict(zip(texts, asked(texts, model=model), strict=True)), 0
    for number, case in enumerate(cases):
        world = everything.only(list(range(start, start := start + len(case["messages"]))))
        is_foreign = family == "multilingual" and number % 2
        if is_foreign:
            world.features["flags"] &= ~_ENGLISH_FLAGS
        ids = np.array([message["id"] for message in case["messages"]])
        for question in case["questions"]:
            if question["text"] not in parsed or not question.get("evidence"):
                continue
            retrieved = _retrieved(world, parsed[question["text"]], model)
            ranked = list(retrieved.rank(LEADERS))
            screening = Screening(retrieved, ranked, seeks_earlier=False, hits_only=False)
            rivals = screening.rivals(ranked)
            is_right, is_old = (
                np.isin(ids[rivals.features["entry"]], question[name]) for name in ("evidence", "rivals")
            )
            labels = (is_old, is_right) if question["rivals"] else (is_right, is_old)
            if labels[0].any():
                yield Trial(case, question["text"], screening, rivals, *labels)


def _retrieved(world, question, model):
    means = unit(np.array([parts.mean(axis=0) for parts in world.each_vectors]))
    raw = world.candidates(replace(question, scale=STANDARD))
    candidates = replace(raw, vectors=SimpleNamespace(means=means.__getitem__))

    def compare(probe):
        return replace(candidates, cosines=means @ probe)

    return Retrieved(question.query, candidates, None, model, question.scale, question.vector, compare)


def taught_lines():
    """Return lines of the kinds in topics.txt, and "f" for a question about a fact that never changes."""
    lines = [line._replace(fold=-1) for line in examples.topic_lines()[0] if len(line.topics) == 1]
    lines += [line._replace(fold=-1) for line in examples.chatter_lines()]
    for history in histories.read_histories():
        if history.fold == histories.HELD_OUT:
            continue
        kinds = "f" if history.new == "-" else "q", "s", "n", "o", "o"
        for kind, line in zip(
            kinds, (history.present, history.old, history.new, *history.remarks), strict=True
        ):
            if line != "-":
                speaker, text = histories.spoken(line)
                speakers = [None] if kind in "qf" else [None, speaker or "Imani"]
                lines += [Line(text, name, history.fold, (history.old,), kind) for name in speakers]
    return lines


def fit_meanings(lines, trials, without_fold, family):
    used = np.array([line.fold != without_fold for line in lines])
    vectors, lines = vectors_of(lines, family)[used], [line for line in lines if line.fold != without_fold]
    kinds = np.array([line.kind for line in lines])
    is_question = np.isin(kinds, ["q", "f"])
    mean = vectors[~is_question].mean(axis=0)

    answers = defaultdict(list)
    for line, vector in zip(lines, vectors, strict=True):
        if line.kind in ("s", "n", "e"):
            answers[line.topics].append(vector - mean)
    questions = vectors[is_question]
    typical = np.array([np.mean(answers[lines[row].topics], axis=0) for row in is_question.nonzero()[0]])
    ridge = questions @ questions.T + _MAP_PENALTY * np.eye(len(questions))
    left, sizes, right = np.linalg.svd(questions.T @ np.linalg.solve(ridge, typical))

    def classifier(rows, labels, weights):
        return logistic(np.c_[rows, np.ones(len(rows))], labels.astype(float), weights, 0.15)

    is_news = np.isin(kinds[~is_question], ["n", "e"])
    lookups = [
        one.question for one in trials if one.case["source"] == "chats" and one.case["fold"] != without_fold
    ]
    is_changeable = kinds[is_question] == "q"
    return latest.Meanings(
        (left * sizes)[:, :_MAP_RANK].T,
        right[:_MAP_RANK].T,
        mean,
        classifier(vectors[~is_question], is_news, np.full(len(is_news), 0.5)),
        classifier(
            np.r_[questions, embedded(lookups, MODELS[family])],
            np.r_[is_changeable, np.zeros(len(lookups))],
            np.r_[np.where(is_changeable, 1, 3), np.full(len(lookups), 0.5)],
        ),
        fit_wording([line for line in lines if line.kind not in ("q", "f", "s") and not line.speaker]),
    )


def fit_wording(lines):
    features = [latest.wording_features(read_statement(line.text).lowered) for line in lines]
    common = np.flatnonzero(np.bincount(np.concatenate(features)) >= _MIN_USES)
    rows = np.array([np.isin(common, own) for own in features], float)
    weights = np.zeros(latest.WORDING_SIZE)
    weights[common] = logistic(
        rows, np.array([line.kind in ("n", "e") for line in lines], float), np.ones(len(rows)), 1
    )
    return weights


def fit_softmax(trials, choices):
    """`choices` has, for each trial, a row of features for each option, and which options are right."""
    rows = np.concatenate([options for options, _ in choices])
    targets = np.concatenate([right / right.sum() for _, right in choices])
    counts = [len(right) for _, right in choices]
    starts, owner = np.cumsum([0, *counts[:-1]]), np.repeat(np.arange(len(counts)), counts)
    weights = np.array([_WEIGHTS[trial.case["source"]] for trial in trials])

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


def _or_nothing(rows, right):
    return np.vstack((rows, np.zeros(len(rows[0])))), np.append(right, not right.any())


def fit(trials, family):
    lines = taught_lines()
    # Each trial meets classifiers that did not see its lines, as they will not have seen a user's.
    unseen = [fit_meanings(lines, trials, fold, family) for fold in range(FOLDS)]
    meanings = [unseen[trial.case["fold"]] for trial in trials]
    owns = [latest.answer_features(one, trial.rivals) for one, trial in zip(meanings, trials, strict=True)]
    answer = fit_softmax(trials, [(own, trial.is_first) for own, trial in zip(owns, trials, strict=True)])
    choices = [
        _or_nothing(
            latest.replacement_features(one, trial.rivals, own, softmax(own @ answer)),
            trial.is_replacement,
        )
        for one, own, trial in zip(meanings, owns, trials, strict=True)
    ]
    replacement = fit_softmax(trials, choices)
    read, choices = [], []
    for one, trial in zip(meanings, trials, strict=True):
        if suspects := latest.Order(one, answer, replacement, None).suspects(trial.rivals)[1]:
            read.append(trial)
            readings = [_reading(one, trial, *suspect) for suspect in suspects.items()]
            choices.append(_or_nothing(readings, trial.is_replacement[list(suspects)]))
    return latest.Order(
        fit_meanings(lines, trials, None, family), answer, replacement, fit_softmax(read, choices)
    )


def _reading(meanings, trial, row, suspicion):
    entry = int(trial.rivals.features["entry"][row])
    message = trial.case["messages"][entry]
    speaker = message.get("speaker")
    said = said_by(read_statement(message["text"]), trial.screening.meaning(entry), speaker, speaker)
    question = read_statement(trial.question, whole=True)
    return latest.reading_features(meanings, suspicion, question, trial.rivals.asks, said, True)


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
        for question in chat["questions"]:
            found = [ids[hit.memory.id] for hit in scope.recall(question["text"])]
            place, rival = (
                next((at for at, one in enumerate(found) if one in question[name]), np.inf)
                for name in ("evidence", "rivals")
            )
            results[question["type"]].append((place < rival, place == 0, place < 3))
    print("| questions | count | found, and above the other statement | first | top three |")
    for kind, rows in sorted(results.items()):
        print(f"| {kind} | {len(rows)} |", *(f"{share:.2f} |" for share in np.mean(rows, axis=0)))


def fit_and_report(chats, family):
    order = fit(list(trials_of(training_cases(chats), family)), family)
    arrays = vars(order.meanings) | {
        name: getattr(order, name) for name in ("answer", "replacement", "reading")
    }
    np.savez_compressed(
        files("reticent.search.updates") / f"order_{family}.npz",
        **{name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()},
    )
    with tempfile.TemporaryDirectory() as home:
        try:
            url = private.ensure_running(Path(home))
            with Reticent(home=home, database_url=url, embedder=MODELS[family].name) as store:
                report(store, histories.chats(histories.HELD_OUT, 1))
        finally:
            private.stop(Path(home))


def main():
    for family in sys.argv[2:] or MODELS:
        fit_and_report(examples.read_cases(Path(sys.argv[1])), family)


if __name__ == "__main__":
    main()
