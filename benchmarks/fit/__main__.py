"""Rebuilds the ranking's data files from labelled conversations, and prints how well it does."""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.fit.network import fit_network
from benchmarks.fit.ordering import examples, fit_signals
from benchmarks.fit.related import write_related
from benchmarks.fit.report import report, report_left_out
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
    parser.add_argument("--multilingual", nargs="*", type=Path, default=[], help="notes in other languages")
    parser.add_argument("--quick", action="store_true", help="write the files, and print no figures")
    arguments = parser.parse_args()
    write_related(_FOLDER / "related.npz")
    trials = read_trials(arguments.files, arguments.multilingual)
    modes = {mode: _fit(trials, mode, arguments.quick) for mode in ("both", "words", "vector")}
    (_FOLDER / "weights.json").write_text(_json(modes))
    np.savez(_FOLDER / "network.npz", **modes["both"].network._asdict())


def _fit(trials, mode, quick):
    own = examples(trials, mode)
    # The last fit leaves out no case. It is the one that is kept.
    if quick or mode != "both":
        orders = [_fit_order(trials, own, mode, lambda example: True)] * (FOLDS + 1)
    else:
        orders = [_fit_order(trials, own, mode, lambda e, f=fold: e.fold != f) for fold in range(FOLDS + 1)]
    hits = labelled_hits(trials, mode, orders)
    weights = [order._replace(clues=fit_clues(hits, fold)) for fold, order in enumerate(orders)]
    if not quick and mode == "both":
        report(trials, mode, weights)
        sets = {trial.data for trial in trials if trial.shape == "plain"}
        without = {
            name: _fit_order(trials, own, mode, lambda e, n=name: e.data != n) for name in sorted(sets)
        }
        report_left_out(trials, {name: w._replace(clues=weights[FOLDS].clues) for name, w in without.items()})
    return weights[FOLDS]


def _fit_order(trials, own, mode, is_used):
    signals = fit_signals(list(filter(is_used, own)))
    network = fit_network(list(filter(is_used, trials)), signals) if mode == "both" else None
    return Weights(signals, None, network)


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
