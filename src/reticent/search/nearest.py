"""Nearest-neighbour search by cosine alone, without ranking."""

import numpy as np

from reticent.embeddings.scale import Scale
from reticent.errors import Unavailable
from reticent.search.candidates import Candidates

_OPENAI_THRESHOLD = 0.7
# An estimate for text-embedding-3-small. It has not been measured on probes.json.
_OPENAI_SCALE = Scale(0.1, 0.6)


def top_cosines(candidates: Candidates, limit: int, min_cosine: float) -> dict[int, float]:
    """Return cosines by entry, best first. Entries that have not been embedded yet are left out."""
    if candidates.cosines is None:
        raise Unavailable(
            "The embedder gave no usable vector for the query, and a cosine needs one. Try again, or send "
            "an embedding."
        )
    # Vectors are stored at half precision, so further digits would be noise.
    cosines = candidates.cosines.astype(float).round(4).clip(-1, 1)
    allowed = True if candidates.allowed is None else candidates.allowed
    passing, entries = np.flatnonzero((cosines >= min_cosine) & allowed), candidates.entries
    best = passing[np.lexsort((-entries[passing], -cosines[passing]))][:limit]
    return dict(zip(entries[best].tolist(), cosines[best].tolist(), strict=True))


def default_threshold(model: str, scale: Scale) -> float:
    """Return this model's equivalent of a cosine of 0.7 from OpenAI's."""
    if model.removeprefix("openai/").startswith(("text-embedding-3-", "text-embedding-ada-")):
        return _OPENAI_THRESHOLD
    return float(_OPENAI_SCALE.convert(np.array([_OPENAI_THRESHOLD], np.float32), scale)[0])
