"""The recall operation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from reticent.core.call import Call
from reticent.core.operations import ResponseBody, operation
from reticent.search.hits import Degraded, Hit, Hits, Skipped, hits_as_dict, record_hits
from reticent.search.requests import Search

if TYPE_CHECKING:
    from reticent.search.searcher import Searcher


@dataclass
class Recalled:
    hits: list[Hit]
    degraded: Degraded
    skipped: Skipped | None = None
    cached: bool = False


def _encode(hits: Hits, request: Search) -> object:
    return hits_as_dict(hits) | ({"cached": True} if hits.cached else {})


def _decode(body: Recalled, request: Search) -> Hits:
    return Hits(body.hits, body.degraded, body.skipped, cached=body.cached)


@operation("POST /recall", right="read", body=ResponseBody(Recalled, _encode, _decode))
def recall(call: Call, search: Search, searcher: "Searcher") -> Hits:
    call.record.source = search.source or call.record.source
    return record_hits(call.record, searcher.recall(call, search), as_uses=search.use)
