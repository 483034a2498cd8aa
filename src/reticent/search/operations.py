"""The recall operation."""

from dataclasses import dataclass
from typing import Any

from reticent.core.call import Call
from reticent.core.operations import ResponseBody, operation
from reticent.search.hits import Degraded, Hit, Hits, Skipped, described
from reticent.search.requests import Search


@dataclass
class Recalled:
    hits: list[Hit]
    degraded: Degraded
    skipped: Skipped | None = None
    cached: bool = False


def _encode(hits: Hits, request: Search) -> object:
    return described(hits) | ({"cached": True} if hits.cached else {})


def _decode(found: Recalled, request: Search) -> Hits:
    hits = Hits(found.hits, found.degraded, found.skipped)
    hits.cached = found.cached
    return hits


@operation("POST /recall", right="read", body=ResponseBody(Recalled, _encode, _decode))
def recall(call: Call, search: Search, runtime: Any) -> Hits:
    from reticent.search import pipeline  # TRANSITIONAL

    call.record.source = search.source or call.record.source
    return call.record.found(pipeline.recall(runtime, call.principal, search), as_uses=search.use)
