"""Rebuilds the ranking's data files from labelled conversations, and prints how well it does."""

import argparse
import json
from pathlib import Path

from benchmarks.fit.ordering import examples, fit_signals
from benchmarks.fit.related import write_related
from benchmarks.fit.report import ablation, report
from benchmarks.fit.scaling import fit_clues, labelled_hits
from benchmarks.fit.trials import FOLDS, read_trials
from reticent.search import ranking
from reticent.search.ranking.calibration import CLUES
from reticent.search.ranking.signals import ROW
from reticent.search.ranking.weights import Weights

_FOLDER = Path(ranking.__file__).parent


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="cases, as `reticent eval` reads them")
    parser.add_argument("--quick", action="store_true", help="write the files, and print no figures")
    arguments = parser.parse_args()
    write_related(_FOLDER / "related.npz")
    trials = read_trials(arguments.files)
    modes = {mode: _fit(trials, mode, arguments.quick) for mode in ("both", "words", "vector")}
    (_FOLDER / "weights.json").write_text(_json(modes))


def _fit(trials, mode, quick):
    own = examples(trials, mode)
    # The last fit leaves out no case. It is the one that is kept.
    signals = [fit_signals([e for e in own if e.fold != fold]) for fold in range(FOLDS + 1)]
    hits = labelled_hits(trials, mode, signals)
    weights = [Weights(signals[fold], fit_clues(hits, fold)) for fold in range(FOLDS + 1)]
    if not quick:
        report(trials, mode, weights)
        if mode == "both":
            ablation(trials, own)
    return weights[FOLDS]


def _json(modes):
    """One line for each signal, so that a refit gives a readable diff."""

    def table(names, values):
        rounded = (values.astype(float).round(2) + 0.0).tolist()
        return ",\n".join(f'      "{name}": {json.dumps(v)}' for name, v in zip(names, rounded, strict=True))

    blocks = (
        f'  "{mode}": {{\n    "signals": {{\n{table(ROW, weights.signals.T)}\n    }},\n'
        f'    "clues": {{\n{table(CLUES, weights.clues)}\n    }}\n  }}'
        for mode, weights in modes.items()
    )
    return "{\n" + ",\n".join(blocks) + "\n}\n"


if __name__ == "__main__":
    main()
