"""The figures. Each question is ranked by weights whose fit left out its case."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from benchmarks.fit.ordering import fit_signals, signals_of
from benchmarks.fit.trials import FOLDS
from reticent.search.candidates import Flag
from reticent.search.ranking.layout import KINDS
from reticent.search.ranking.order import rank_candidates, top_candidates
from reticent.search.ranking.signals import PARTS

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
            if mode == "both" and trial.shape in ("notes", "chunks", "shuffled chunks"):
                recall.add(
                    f"{trial.shape}, by plain fusion", data, _recall(question, _fused(trial.world, question))
                )
            if mode == "both" and trial.shape == "plain":
                recall.add(f"plain, type {question.type}", data, _recall(question, hits))
                recall.add(
                    "plain, seeded", data, _recall(question, _hits(trial, question, mode, weights, True))
                )
                if (trial.world.features["flags"][list(question.evidence)] >> Flag.ASSISTANT & 1).any():
                    nearest = np.argsort(-trial.world.cosines(question))[:10]
                    recall.add("assistant's evidence", data, _recall(question, hits))
                    recall.add("assistant's evidence, by vectors alone", data, _recall(question, nearest))
    recall.show(f"recall@10 ({mode})")
    scale.show(f"calibration ({mode})")


def ablation(trials, examples):
    plain = [(t, q, *signals_of(t, q, "both")) for t in trials if t.shape == "plain" for q in t.questions]
    kinds = KINDS[: 1 + max(signals.layout.kinds.max() for _, _, signals, _ in plain)]
    figures = Figures()
    for part in ["(nothing)", *dict.fromkeys(PARTS.values())]:
        without = {name for name in PARTS if PARTS[name] == part} - {"kind"}
        weights = [fit_signals([e for e in examples if e.fold != f], without, kinds) for f in range(FOLDS)]
        for trial, question, signals, candidates in plain:
            best = top_candidates(signals, candidates, weights[trial.fold], 10)[0]
            figures.add(part, trial.data, _recall(question, signals.layout.features["entry"][best]))
    figures.show("refitted without")


def _hits(trial, question, mode, weights, seeded=False):
    signals, candidates = signals_of(trial, question, mode, seeded)
    hits = rank_candidates(signals, candidates, weights, 10) if signals else []
    return {int(candidates.features["entry"][hit.index]): hit.score for hit in hits}


def _recall(question, entries):
    return fmean(entry in entries for entry in question.evidence)


def _fused(world, question):
    """Reciprocal rank fusion of BM25 and cosine."""
    words = world.bm25(question)[0]
    by_words, by_meaning = (
        1 / (_FUSION + 1 + (-s).argsort().argsort()) for s in (words, world.cosines(question))
    )
    return np.argsort(-(by_words * (words > 0) + by_meaning))[:10]
