"""A search by plain cosine alone, without ranking."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from reticent.db.search import Searching
from reticent.model.errors import MemoryOff, Unavailable
from reticent.model.memory import Hit, Hits
from reticent.model.scale import Scale
from reticent.model.scope import Asker
from reticent.recall.finding import Finding, Means

_OPENAI_THRESHOLD = 0.7
# An estimate for text-embedding-3-small. It has not been measured on probes.json.
_OPENAI_SCALE = Scale(0.1, 0.6)


def nearest(
    means: Means,
    asker: Asker,
    asked: str | list[float],
    filters: dict[str, Any],
    limit: int,
    least: float | None,
) -> Hits:
    """Each hit's score is its cosine. Without `least`, the model's usual threshold holds."""
    searching = Searching(
        means.database, means.replica, means.kept, means.sketches, asker.described(), filters, limit
    )
    try:
        finding = Finding(means, asker.tenant, searching, asked, datetime.now(UTC))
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
