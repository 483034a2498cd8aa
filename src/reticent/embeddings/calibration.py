"""Measures an embedder's scale of cosines on pairs of a question and its answer."""

import json
from collections.abc import Sequence
from importlib import resources

import numpy as np

from reticent.db.database import Database
from reticent.embeddings.scale import MULTILINGUAL, Scale
from reticent.providers.embedding import EmbeddingModel
from reticent.settings import MULTILINGUAL_EMBEDDER

Pair = tuple[str, str]


def built_in_pairs() -> list[Pair]:
    """Return model-written pairs, each on a different subject."""
    pairs = json.loads((resources.files("reticent.embeddings") / "probes.json").read_bytes())
    return [(question, answer) for question, answer in pairs]


def default_scale(model: EmbeddingModel) -> Scale:
    return MULTILINGUAL if model.name == MULTILINGUAL_EMBEDDER else measure_scale(model, built_in_pairs())


def measure_scale(model: EmbeddingModel, pairs: Sequence[Pair]) -> Scale:
    questions = model.queries([question for question, _ in pairs])
    answers = [model.parts(answer, None) for _, answer in pairs]
    starts = np.cumsum([0, *map(len, answers[:-1])])
    cosines = questions @ model.texts([part for parts in answers for part in parts]).T
    cosines = np.maximum.reduceat(cosines, starts, axis=1)
    unrelated = cosines[~np.eye(len(pairs), dtype=bool)]
    return Scale.of(float(np.median(unrelated)), float(cosines.diagonal().mean()))


def save_scale(database: Database, tenant: str, model: str, scale: Scale, *, replace: bool) -> None:
    database.rows(
        "set_scale",
        tenant=tenant,
        model=model,
        unrelated=scale.unrelated,
        related=scale.related,
        replace=replace,
    )
