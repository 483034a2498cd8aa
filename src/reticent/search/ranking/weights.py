"""The fitted weights. `python -m benchmarks.fit` writes them."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from reticent.search.ranking.calibration import CLUES
from reticent.search.ranking.layout import Floats
from reticent.search.ranking.network import Network
from reticent.search.ranking.signals import ROW


class Weights(NamedTuple):
    # A row for each kind of text, and a column for each signal.
    signals: Floats
    clues: Floats
    # Only the usual mode has one.
    network: Network | None = None


@cache
def load_weights() -> dict[str, Weights]:
    """For each mode: `both`, `words` (no embedder) and `vector` (no text)."""
    modes = json.loads((files(__package__) / "weights.json").read_bytes())
    with (files(__package__) / "network.npz").open("rb") as file, np.load(file) as layers:
        network = Network(**layers)
    return {
        mode: Weights(
            np.array([weights["signals"][name] for name in ROW], np.float32).T.copy(),
            np.array([weights["clues"][name] for name in CLUES], np.float32),
            network if mode == "both" else None,
        )
        for mode, weights in modes.items()
    }
