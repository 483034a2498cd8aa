"""The figures. Each question is ranked by weights whose fit left out its case."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from benchmarks.fit.ordering import signals_of
from reticent.search.ranking.order import rank_candidates

_FUSION = 60


class Figures:
    """Means, with a row for each measure and a column for each data set."""

    def __init__(self):
        self._values = defaultdict(lambda: defaultdict(list))

    def add(self, measure, data, *values):
        self._values[measure][data] += values

    def show(self, title):
        columns = list(dict.fromkeys(data for row in self._values.values() for data in row))
        print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
        for measure, row in sorted(self._values.items()):
            cells = [f"{fmean(row[data]):.3f} ({len(row[data])})" if row[data] else "" for data in columns]
            print(f"| {measure} | {' | '.join(cells)} |", flush=True)


def report(trials, mode, weights_by_fold):
    recall, scale = Figures(), Figures()
    for trial in trials:
        weights, data = weights_by_fold[trial.fold], trial.data
        for number, question in enumerate(trial.questions):
            hits = _hits(trial, question, mode, weights)
            if not question.evidence:
                scale.add(f"silent: {trial.shape}", data, max(hits.values(), default=0) < 0.5)
                continue
            found = [hits[entry] for entry in question.evidence if entry in hits]
            scale.add(f"evidence over 0.5: {trial.shape}", data, *(score >= 0.5 for score in found))
            if trial.unrelated:
                scale.add(f"evidence over 0.7: {trial.shape}", data, *(score >= 0.7 for score in found))
                unrelated = [hits[entry] for entry in trial.unrelated[number] if entry in hits]
                scale.add(f"no unrelated note over 0.5: {trial.shape}", data, max(unrelated, default=0) < 0.5)
            recall.add(trial.shape, data, _recall(question, hits))
            if mode == "both" and trial.shape in ("plain", "notes", "chunks"):
                recall.add(
                    f"{trial.shape}, by plain fusion", data, _recall(question, _fused(trial.world, question))
                )
            if mode == "both" and trial.shape == "plain":
                recall.add(f"plain, type {question.type}", data, _recall(question, hits))
                nearest = np.argsort(-trial.world.cosines(question)[: question.stored])[:10]
                recall.add("plain, by vectors alone", data, _recall(question, nearest))
                summed = _hits(trial, question, mode, weights._replace(network=None))
                recall.add("plain, without the network", data, _recall(question, summed))
    recall.show(f"recall@10 ({mode})")
    scale.show(f"calibration ({mode})")


def report_left_out(trials, weights_by_set):
    """Rank each data set by weights that were fitted without it, and by the weighted sum alone."""
    figures = Figures()
    for trial in trials:
        for question in trial.questions if trial.shape == "plain" else ():
            weights = weights_by_set[trial.data]
            for name, own in (("all", weights), ("without the network", weights._replace(network=None))):
                figures.add(name, trial.data, _recall(question, _hits(trial, question, "both", own)))
    figures.show("recall@10, the set left out")


def _hits(trial, question, mode, weights):
    signals, candidates = signals_of(trial, question, mode)
    hits = rank_candidates(signals, candidates, weights, 10) if signals else []
    return {int(candidates.features["entry"][hit.index]): hit.score for hit in hits}


def _recall(question, entries):
    """The share of the evidence, or whether all of the values are there."""
    found = [any(entry in entries for entry in places) for places in question.answers]
    return all(found) if question.holders else fmean(found)


def _fused(world, question):
    """Reciprocal rank fusion of BM25 and cosine."""
    words = world.bm25(question)[0][: question.stored]
    by_words, by_meaning = (
        1 / (_FUSION + 1 + (-s).argsort().argsort())
        for s in (words, world.cosines(question)[: question.stored])
    )
    return np.argsort(-(by_words * (words > 0) + by_meaning))[:10]
