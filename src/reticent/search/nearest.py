"""A search by plain cosine alone, without ranking."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from reticent.core.principal import Principal
from reticent.embeddings.scale import Scale
from reticent.errors import MemoryOff, Unavailable
from reticent.search.database_search import Searching
from reticent.search.finding import Finding, Means
from reticent.search.hits import Hit, Hits

_OPENAI_THRESHOLD = 0.7
# An estimate for text-embedding-3-small. It has not been measured on probes.json.
_OPENAI_SCALE = Scale(0.1, 0.6)


def nearest(
    means: Means,
    principal: Principal,
    asked: str | list[float],
    filters: dict[str, Any],
    limit: int,
    least: float | None,
) -> Hits:
    """Each hit's score is its cosine. Without `least`, the model's usual threshold holds."""
    searching = Searching(
        means.database, means.replica, means.kept, means.sketches, principal.described(), filters, limit
    )
    try:
        finding = Finding(means, principal.tenant, searching, asked, datetime.now(UTC))
    except MemoryOff:
        return Hits(skipped="memory_off")
    if finding.is_by_keywords:
        raise Unavailable(
            "The embedder gave no usable vector for the query, and a cosine needs one. Try again, or send "
            "an embedding."
        )
    if least is None:
        least = usual_threshold(means.embedding.name, finding.scale)
    cosines = finding.nearest(limit, least)
    memories = searching.fetch(list(cosines))
    return Hits(Hit(memories[entry], cosine) for entry, cosine in cosines.items() if entry in memories)


def usual_threshold(model: str, scale: Scale) -> float:
    if model.removeprefix("openai/").startswith(("text-embedding-3-", "text-embedding-ada-")):
        return _OPENAI_THRESHOLD
    return float(_OPENAI_SCALE.mapped(np.array([_OPENAI_THRESHOLD], np.float32), scale)[0])
