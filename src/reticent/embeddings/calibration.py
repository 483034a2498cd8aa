"""Measures an embedder's scale, on built-in pairs of question and answer or on the caller's own."""

import json
from collections.abc import Iterable, Sequence
from importlib import resources

import numpy as np

from reticent.core.fields import QueryText, Text
from reticent.core.limits import CALIBRATION_PAIRS
from reticent.core.validation import checked, items
from reticent.embeddings.scale import Scale
from reticent.errors import InvalidInput, LimitExceeded
from reticent.providers.embedding import Embedding

Pair = tuple[str, str]

_FEWEST = 10


def probes() -> list[Pair]:
    """Return model-written pairs, each on a subject of its own."""
    pairs = json.loads((resources.files("reticent.embeddings") / "probes.json").read_bytes())
    return [(question, answer) for question, answer in pairs]


def checked_pairs(pairs: Iterable[object]) -> list[Pair]:
    given: list[Pair] = checked(list[tuple[QueryText, Text]], list(items(pairs, "pairs")), "pairs")
    if len(given) < _FEWEST:
        raise InvalidInput(
            f"Calibrating takes {_FEWEST} pairs of question and answer or more, not {len(given)}."
        )
    if len(given) > CALIBRATION_PAIRS:
        raise LimitExceeded(
            f"There are {len(given):,} pairs, and the limit is {CALIBRATION_PAIRS:,}. A sample will do."
        )
    return given


def measured(embedding: Embedding, pairs: Sequence[Pair]) -> Scale:
    questions = embedding.queries([question for question, _ in pairs])
    parts = [embedding.parts(answer, None) for _, answer in pairs]
    starts = np.cumsum([0, *map(len, parts[:-1])])
    cosines = questions @ embedding.texts([part for some in parts for part in some]).T
    cosines = np.maximum.reduceat(cosines, starts, axis=1)
    others = cosines[~np.eye(len(pairs), dtype=bool)]
    return Scale.of(float(np.median(others)), float(cosines.diagonal().mean()))
