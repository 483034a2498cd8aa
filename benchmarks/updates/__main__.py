"""Reports on held-out pairs, then fits on all of them and writes `search/updates/model.npz`.

python -m benchmarks.updates
"""

from datetime import UTC, datetime
from importlib.resources import files

import numpy as np

from benchmarks.fit.indexing import terms_of, traits_of
from benchmarks.fit.newton import minimised, sigmoid
from benchmarks.fit.vectors import EMBEDDING, embedded
from benchmarks.updates import examples
from reticent.providers.embedding import unit
from reticent.search.candidates import FEATURES, TERMS
from reticent.search.updates import english
from reticent.search.updates.finder import MIN_PROBABILITY
from reticent.search.updates.model import NEWS, OWN
from reticent.search.updates.pairs import Likeness, change_features, corrects, said_by
from reticent.search.updates.screening import MIN_LOG_ODDS, Pool, screening_features
from reticent.search.updates.statements import read_statement

# The written pairs are few and each is different, while the others are products of a few lines.
_WEIGHTS = {"written": 4, "adjacent": 4, "topics": 0.5, "unrelated": 1}


def logistic(rows, labels, weights, stiffness):
    def loss(coefficients):
        logits = rows @ coefficients
        chances = sigmoid(logits)

        def slopes():
            return rows.T @ (weights * (chances - labels)), (
                rows.T * (weights * chances * (1 - chances))
            ) @ rows

        return weights @ (np.logaddexp(0, logits) - labels * logits), slopes

    ones = np.ones(rows.shape[1])
    return minimised(loss, 0 * ones, stiffness * ones, -np.inf * ones, np.inf * ones)


def term_set(words):
    # Beside a number, a stop word gives no term.
    packed = terms_of(["0", *(f"{word} 0" for word in sorted(words))])
    zero, *terms = (set(np.frombuffer(one, TERMS)["term"].tolist()) for one in packed)
    return set().union(*terms) - zero


class Data:
    def __init__(self):
        self.pairs = examples.all_pairs()
        self.topic_lines, chatter = examples.topic_lines()[0], examples.chatter_lines()
        self.taught = self.topic_lines + chatter
        self.lines = list(dict.fromkeys([*self.taught, *(line for pair in self.pairs for line in pair[:2])]))
        self.row = {line: row for row, line in enumerate(self.lines)}
        self.topics = sorted({topic for line in self.lines for topic in line.topics})
        self.folds = np.array([line.fold for line in self.lines])
        self.vectors = embedded([EMBEDDING.parts(line.text, line.speaker)[0] for line in self.lines])
        self.said = [said_by(read_statement(line.text), line.speaker, line.speaker) for line in self.lines]

        texts, count = [line.text for line in self.lines], len(self.lines)
        terms = [np.frombuffer(packed, TERMS) for packed in terms_of(texts)]
        times = [datetime(2026, 1, 1, tzinfo=UTC)] * count
        traits = traits_of(texts, [line.speaker for line in self.lines], ["user"] * count, times)
        self.features = np.frombuffer(
            b"".join(one.rjust(FEATURES.itemsize, b"\0") for one in traits), FEATURES
        ).copy()
        self.features["length"] = [one["frequency"].sum() for one in terms]
        self.correction_terms = term_set(english.CORRECTION_TERMS.split())
        signs = (
            english.CUE_WORDS["replaces"] | english.CUE_WORDS["ends"] | {"longer", "anymore", "gave", "new"}
        )
        self.change_terms = term_set(signs) - self.correction_terms
        self.has_cue = np.array([not self.change_terms.isdisjoint(one["term"].tolist()) for one in terms])

    def fit_classifiers(self, folds):
        """Return a row of weights for each topic, NEWS and OWN. The last column is the bias."""
        lines = [line for line in self.taught if line.fold in folds]
        rows = np.c_[self.vectors[[self.row[line] for line in lines]], np.ones(len(lines))]
        targets = [[topic in line.topics and line.kind != "o" for line in lines] for topic in self.topics]
        targets += [[line.kind in kinds for line in lines] for kinds in (("n", "e"), ("s", "n", "e"))]
        labels = np.array(targets, float)
        # A topic has few lines, so they weigh more.
        boosts = [4] * len(self.topics) + [1, 1]
        return np.array(
            [
                logistic(rows, one, 1 + (boost - 1) * one, 0.1)
                for one, boost in zip(labels, boosts, strict=True)
            ]
        )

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

    def rows(self, classes):
        """Return the pairs' features for screening, those for deciding, and the names of the latter."""
        pool = Pool(self.features, self.has_cue, self.vectors, classes)
        olds, news = (np.array([self.row[pair[side]] for pair in self.pairs]) for side in (0, 1))
        cosines = self.vectors @ self.vectors.T
        screening = [
            np.broadcast_to(one, cosines.shape)[olds, news] for one in screening_features(pool, pool, cosines)
        ]
        same_topic = (classes[olds, :NEWS] * classes[news, :NEWS]).sum(axis=1)
        likeness = np.c_[
            cosines[olds, news], same_topic, classes[olds, NEWS], classes[news, NEWS], classes[news, OWN]
        ]
        change = [
            change_features(self.said[old], self.said[new], Likeness(*like), pair.source == "adjacent")
            for pair, old, new, like in zip(self.pairs, olds, news, likeness.tolist(), strict=True)
        ]
        return (
            np.array(screening, float).T,
            np.array([list(one.values()) for one in change], float),
            list(change[0]),
        )

    def fit(self, screening, change, folds):
        # Corrections are found by rule.
        used = np.array(
            [
                pair.old.fold in folds and not (pair.source == "adjacent" and pair.is_change)
                for pair in self.pairs
            ]
        )
        labels = np.array([pair.is_change for pair in self.pairs], float)[used]
        weights = np.array([_WEIGHTS[pair.source] for pair in self.pairs])[used]
        return logistic(screening[used], labels, weights, 0.3), logistic(change[used], labels, weights, 1)


def report(data, classes, title):
    screening, change, _ = data.rows(classes)
    first, second = data.fit(screening, change, {1, 2, 3})
    chances = sigmoid(change @ second) * (screening @ first > MIN_LOG_ODDS)
    print(f"\n{title}, held out:\n| pairs | count | changes | precision | recall | false marks |")
    for source in _WEIGHTS:
        marks = []
        for pair, chance in zip(data.pairs, chances, strict=True):
            if pair.source == source and pair.old.fold == 0:
                old, new = (data.said[data.row[line]] for line in pair[:2])
                is_marked = (
                    chance > MIN_PROBABILITY and not new.statement.is_empty and not old.statement.is_empty
                )
                is_marked |= source == "adjacent" and corrects(old, new)
                marks.append((pair.is_change, is_marked))
        truth, marked = np.array(marks).T
        right = (truth & marked).sum()
        print(
            f"| {source} | {len(marks)} | {truth.sum()} | {right / max(marked.sum(), 1):.2f} "
            f"| {right / max(truth.sum(), 1):.2f} | {marked.sum() - right} |"
        )


def main():
    data = Data()
    classes = data.unseen_classes({1, 2, 3})
    report(data, classes, "With the default embedder")
    report(data, 0 * classes, "Without topics, as with another embedder")

    every_fold = set(range(examples.FOLDS))
    classes, fitted = data.unseen_classes(every_fold), []
    for one in (classes, 0 * classes):
        screening, change, names = data.rows(one)
        fitted.append(data.fit(screening, change, every_fold))
    classifiers = data.fit_classifiers(every_fold).astype(np.float32)
    terms = sorted(data.change_terms | data.correction_terms)
    np.savez_compressed(
        files("reticent.search.updates") / "model.npz",
        classifiers=classifiers[:, :-1],
        biases=classifiers[:, -1],
        probes=data.probes(),
        cue_terms=np.array(terms, np.int32),
        is_correction_term=[term in data.correction_terms for term in terms],
        features=names,
        screening=np.array([first for first, _ in fitted], np.float32),
        change=np.array([second for _, second in fitted], np.float32),
    )


if __name__ == "__main__":
    main()
