"""Vectors, kept in the user's cache folder so that a refit does not wait for them."""

import hashlib
from functools import cache

import numpy as np
import platformdirs

from reticent.embeddings.calibration import built_in_pairs, measure_scale
from reticent.embeddings.scale import STANDARD, Scale
from reticent.providers.embedding import EmbeddingModel, Vectors
from reticent.settings import Settings

CACHE = platformdirs.user_cache_path("reticent") / "fit"
EMBEDDING = EmbeddingModel(Settings())
MULTILINGUAL = EmbeddingModel(
    Settings(embedder="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
)


@cache
def scale_of(model: EmbeddingModel) -> Scale:
    return STANDARD if model is EMBEDDING else measure_scale(model, built_in_pairs())


def embedded(texts: list[str], model: EmbeddingModel = EMBEDDING) -> Vectors:
    """Rounded to half precision, as the database keeps them."""
    path = CACHE / f"{hashlib.sha256(repr((model.name, texts)).encode()).hexdigest()[:32]}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path.with_suffix(".new.npy"), model.texts(texts).astype(np.float16))
        path.with_suffix(".new.npy").replace(path)
    vectors: Vectors = np.load(path).astype(np.float32)
    return vectors
