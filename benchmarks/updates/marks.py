"""Reports on held-out pairs, then fits on all of them and writes `search/updates/model_*.npz`."""

from datetime import UTC, datetime
from importlib.resources import files

import numpy as np

from benchmarks.fit.indexing import terms_of, traits_of
from benchmarks.fit.newton import logistic, sigmoid
from benchmarks.updates import examples, histories, lives
from benchmarks.updates.meanings import vectors_of
from reticent.embeddings.scale import MULTILINGUAL, STANDARD
from reticent.providers.embedding import unit
from reticent.search.candidates import FEATURES, TERMS
from reticent.search.updates import english
from reticent.search.updates.marks import MIN_PROBABILITY
from reticent.search.updates.model import Weights, meaning_of
from reticent.search.updates.pairs import ROUTES, change_features, corrects, said_by
from reticent.search.updates.screening import MIN_LOG_ODDS, Pool, screening_features
from reticent.search.updates.statements import Statement, read_statement

# The written pairs are few and each is different, while the others are products of a few lines.
_WEIGHTS = {
    "written": 4,
    "adjacent": 4,
    "topics": 0.1,
    "unrelated": 1.5,
    "stories": 2,
    "chats": 3,
    "histories": 0.5,
    "lives": 1,
}
_SIMILAR = 12
_PENALTY = 0.04


def term_set(words):
    # Beside a number, a stop word gives no term.
    packed = terms_of(["0", *(f"{word} 0" for word in sorted(words))])
    zero, *terms = (set(np.frombuffer(one, TERMS)["term"].tolist()) for one in packed)
    return set().union(*terms) - zero


def similar_pairs(lines, family):
    vectors = vectors_of(lines, family)
    return [
        examples.Pair(lines[old], lines[old + 1 + step], False, "chats")
        for old in range(len(lines))
        for step in np.argsort(-vectors[old + 1 :] @ vectors[old])[:_SIMILAR]
    ]


class Data:
    def __init__(self, chats, family, unseen):
        self.family = family
        self.scale = MULTILINGUAL if family == "multilingual" else STANDARD
        self.pairs = (
            examples.written_pairs()
            + examples.topic_pairs()
            + examples.story_pairs()
            + histories.pairs()
            + lives.pairs()
        )
        self.topic_lines = examples.topic_lines()[0]
        self.taught = self.topic_lines + examples.chatter_lines()
        self.taught += examples.with_any_name(self.taught) + examples.profile_lines()
        for number, case in enumerate(chats):
            lines = list(examples.lines_of(case, number).values())
            self.pairs += similar_pairs(lines, family)
            self.taught += lines[::8]
        self.lines = list(dict.fromkeys([*self.taught, *(line for pair in self.pairs for line in pair[:2])]))
        self.row = {line: row for row, line in enumerate(self.lines)}
        self.topics = sorted({topic for line in self.lines for topic in line.topics})
        self.folds = np.array([line.fold for line in self.lines])
        self.vectors = vectors_of(self.lines, family)
        self.statements = [read_statement(line.text) for line in self.lines]

        self.sorts = [
            unseen[line.fold].sorts_by_wording(one)
            for line, one in zip(self.lines, self.statements, strict=True)
        ]
        if family == "multilingual":
            # The wording is English, so the fit must also do without it.
            self.sorts[::2] = [unseen[0].sorts_by_wording(Statement(is_foreign=True))] * len(self.sorts[::2])
        self.subjects = np.array(
            [unseen[line.fold].subjects(one) for line, one in zip(self.lines, self.vectors, strict=True)]
        )

        texts, count = [line.text for line in self.lines], len(self.lines)
        terms = [np.frombuffer(packed, TERMS) for packed in terms_of(texts)]
        times = [datetime(2026, 1, 1, tzinfo=UTC)] * count
        traits = traits_of(texts, [line.speaker for line in self.lines], ["user"] * count, times)
        self.features = np.frombuffer(
            b"".join(one.rjust(FEATURES.itemsize, b"\0") for one in traits), FEATURES
        ).copy()
        self.features["length"] = [one["frequency"].sum() for one in terms]
        self.correction_terms = term_set(english.CORRECTION_TERMS)
        signs = (
            english.CUE_WORDS["replaces"] | english.CUE_WORDS["ends"] | {"longer", "anymore", "gave", "new"}
        )
        self.change_terms = term_set(signs) - self.correction_terms
        self.has_cue = np.array([not self.change_terms.isdisjoint(one["term"].tolist()) for one in terms])
        if family == "multilingual":
            # The terms are English, so screening must also do without them.
            self.has_cue[::2] = False

    def fit_classifiers(self, folds):
        """Return a row of weights for each topic, NEWS and OWN. The last column is the bias."""
        lines = [line for line in self.taught if line.fold in folds]
        rows = np.c_[self.vectors[[self.row[line] for line in lines]], np.ones(len(lines))]
        on_topic = np.array(
            [[topic in line.topics and line.kind != "o" for topic in self.topics] for line in lines]
        )
        kinds = [(line.kind in ("n", "e"), line.kind in ("s", "n", "e")) for line in lines]
        targets = np.c_[on_topic, kinds].astype(np.float32)
        # A topic has few lines, so the other lines weigh less.
        is_known = [[line.kind != "?"] * 2 for line in lines]
        importance = np.c_[np.where(on_topic, 1, 0.3), is_known].astype(np.float32)
        rows = rows.astype(np.float32)
        # Gradient descent with momentum, scaled by a bound on the curvature.
        steps = np.linalg.inv(rows.T @ rows / 4 + _PENALTY * np.eye(rows.shape[1], dtype=np.float32))
        weights = velocity = np.zeros((rows.shape[1], targets.shape[1]), np.float32)
        for _ in range(80):
            ahead = weights + 0.85 * velocity
            gradient = rows.T @ (importance * (sigmoid(rows @ ahead) - targets)) + _PENALTY * ahead
            velocity = 0.85 * velocity - steps @ gradient
            weights = weights + velocity
        return weights.T

    def unseen_classes(self, folds):
        """Classify each line with classifiers that did not see it, as they will not have seen a user's."""
        classes = np.zeros((len(self.lines), len(self.topics) + 2), np.float32)
        for fold in range(examples.FOLDS):
            weights = self.fit_classifiers(set(folds) - {fold})
            chosen = self.folds == fold
            classes[chosen] = sigmoid(self.vectors[chosen] @ weights[:, :-1].T + weights[:, -1])
        return classes

    def probes(self):
        means = [
            self.vectors[
                [self.row[line] for line in self.topic_lines if line.topics == (topic,) and line.kind in "ne"]
            ]
            for topic in self.topics
        ]
        return unit(np.array([rows.mean(axis=0) for rows in means]) - self.vectors.mean(axis=0) / 2)

    def said(self, classes):
        return [
            said_by(statement, meaning_of(self.topics, *meaning), line.speaker, line.speaker)
            for line, statement, *meaning in zip(
                self.lines, self.statements, classes, self.sorts, self.subjects * classes.any(), strict=True
            )
        ]

    def rows(self, classes):
        """Return the pairs' features for screening, those for deciding, and the names of the latter."""
        pool = Pool(self.features, self.has_cue, self.vectors, classes)
        olds, news = (np.array([self.row[pair[side]] for pair in self.pairs]) for side in (0, 1))
        cosines = self.scale.convert(np.vecdot(self.vectors[olds], self.vectors[news]), STANDARD)
        screening = np.broadcast_arrays(*screening_features(pool[olds], pool[news], cosines))
        said = self.said(classes)
        change = [
            change_features(said[old], said[new], cosine, pair.source == "adjacent")
            for pair, old, new, cosine in zip(self.pairs, olds, news, cosines.tolist(), strict=True)
        ]
        screening = np.array(screening, float).T
        return screening, change

    def fit(self, screening, change, folds):
        # Corrections are found by rule.
        used = np.array(
            [
                pair.old.fold in folds and not (pair.source == "adjacent" and pair.is_change)
                for pair in self.pairs
            ]
        )
        labels = np.array([pair.is_change for pair in self.pairs], float)
        weights = np.array([_WEIGHTS[pair.source] for pair in self.pairs])
        # In these, changes are far more common than among a user's messages.
        weights /= [1 + (pair.is_change and pair.source in ("histories", "lives")) for pair in self.pairs]
        names, by_route = list(next(one for one in change if one).features), {}
        for route in ROUTES:
            chosen = [at for at, one in enumerate(change) if used[at] and one and one.route == route]
            rows = np.array([list(change[at].features.values()) for at in chosen], float).reshape(
                -1, len(names)
            )
            fitted = logistic(rows, labels[chosen], weights[chosen], 1) if chosen else np.zeros(len(names))
            by_route[route] = dict(zip(names, fitted.tolist(), strict=True))
        return Weights(logistic(screening[used], labels[used], weights[used], 0.3), by_route)


def report(data, classes, title):
    screening, change = data.rows(classes)
    weights = data.fit(screening, change, {1, 2, 3})
    chances = np.array([weights.probability(one) if one else 0 for one in change])
    chances *= screening @ weights.screening > MIN_LOG_ODDS[data.family]
    said = data.said(classes)
    print(f"\n{title}, held out:\n| pairs | count | changes | precision | recall | false marks |")
    for source in _WEIGHTS:
        marks = []
        for pair, chance in zip(data.pairs, chances, strict=True):
            if pair.source == source and pair.old.fold == 0:
                old, new = (said[data.row[line]] for line in pair[:2])
                is_marked = chance > MIN_PROBABILITY or (source == "adjacent" and corrects(old, new))
                marks.append((pair.is_change, is_marked))
        truth, marked = np.array(marks).T
        right = (truth & marked).sum()
        print(
            f"| {source} | {len(marks)} | {truth.sum()} | {right / max(marked.sum(), 1):.2f} "
            f"| {right / max(truth.sum(), 1):.2f} | {marked.sum() - right} |"
        )


def fit_and_save(data, family):
    classes = data.unseen_classes({1, 2, 3})
    report(data, classes, f"With the {family} embedder")
    report(data, 0 * classes, "Without topics, as with another embedder")

    every_fold = set(range(examples.FOLDS))
    classes = data.unseen_classes(every_fold)
    fitted = [data.fit(*data.rows(one), every_fold) for one in (classes, 0 * classes)]
    classifiers = data.fit_classifiers(every_fold).astype(np.float32)
    terms = sorted(data.change_terms | data.correction_terms)
    np.savez_compressed(
        files("reticent.search.updates") / f"model_{family}.npz",
        topics=data.topics,
        classifiers=classifiers[:, :-1],
        biases=classifiers[:, -1],
        probes=data.probes(),
        cue_terms=np.array(terms, np.int32),
        is_correction_term=[term in data.correction_terms for term in terms],
        features=list(fitted[0].change[ROUTES[0]]),
        screening=np.array([one.screening for one in fitted], np.float32),
        change=np.array(
            [[list(one.change[route].values()) for route in ROUTES] for one in fitted], np.float32
        ),
    )
