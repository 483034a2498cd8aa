"""The default embedder's vectors, kept in the user's cache folder so that a refit does not wait for them."""

import hashlib

import numpy as np
import platformdirs

from reticent.providers.embedding import EmbeddingModel, Vectors
from reticent.settings import Settings

CACHE = platformdirs.user_cache_path("reticent") / "fit"
EMBEDDING = EmbeddingModel(Settings())


def embedded(texts: list[str]) -> Vectors:
    """Rounded to half precision, as the database keeps them."""
    path = CACHE / f"{hashlib.sha256(repr((EMBEDDING.name, texts)).encode()).hexdigest()[:32]}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path.with_suffix(".new.npy"), EMBEDDING.texts(texts).astype(np.float16))
        path.with_suffix(".new.npy").replace(path)
    vectors: Vectors = np.load(path).astype(np.float32)
    return vectors
