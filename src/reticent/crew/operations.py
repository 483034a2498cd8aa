"""The operations behind the crew routes. They are not part of the public library.

A response states its call's duration and cost, which are known only once the call has been logged. So the results
carry the call's record, and the routes build the responses.
"""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from pydantic import Field

from reticent.core.call import Call
from reticent.core.idempotency import stored_result
from reticent.core.operations import Replay, operation
from reticent.core.stages import stage
from reticent.core.validation import Input
from reticent.crew.models import (
    CrewCleared,
    CrewRead,
    CrewSearch,
    CrewWrite,
    SearchResult,
    TimedOut,
    WriteResult,
)
from reticent.embeddings.queue import Unembedded
from reticent.errors import InvalidInput, Unavailable
from reticent.memories.models import Memory
from reticent.memories.replays import WRITTEN_VERSION
from reticent.providers.deadline import within
from reticent.search.hits import record_hits
from reticent.search.requests import Search

if TYPE_CHECKING:
    from reticent.core.prices import PriceTable
    from reticent.embeddings.service import Embeddings
    from reticent.memories.writer import MemoryWriter
    from reticent.search.searcher import Searcher
    from reticent.settings import Settings

_BYTES_PER_TOKEN = 4


class ClearRequest(Input):
    max_age_days: float | None = Field(
        None, description="Also forget team and public notes that are older than this."
    )
    dry_run: bool = Field(False, description="Only count them.")


def _replay_write(call: Call, request: CrewWrite, saved: dict[str, Any]) -> WriteResult:
    entries = [saved["entry"]]
    memory = WRITTEN_VERSION.load(call, request, entries)
    is_waiting = call.database.rows("awaiting_vectors", entries=entries)
    return WriteResult(memory, saved["is_new"], not is_waiting, call.record)


@operation(
    right="write", logged_as="remember", commit="manual", replay=Replay(_replay_write), clears_cache=False
)
def crew_write(
    call: Call, request: CrewWrite, writer: "MemoryWriter", embeddings: "Embeddings"
) -> WriteResult:
    with embeddings.pipeline(call.database, call.tenant) as pipeline:
        draft = writer.redact(call, request.draft())
        with call.write_once(), stage("store"):
            [row] = call.rows("crew_write", draft=draft, days=request.expirationDays)
            is_new, is_waiting, entry, *columns = row
            call.save_for_replay({"entry": entry, "is_new": is_new})
        [memory] = call.record.add_writes([Memory(*columns)])
        is_embedded = pipeline.finish([Unembedded(entry, memory.text, memory.speaker)] if is_waiting else [])
    return WriteResult(memory, is_new, is_embedded, call.record)


@operation(right="read", logged_as="recall")
def crew_read(call: Call, request: CrewRead, searcher: "Searcher") -> SearchResult:
    call.record.source = request.sourceDomain or call.record.source
    search = Search(
        query=request.query,
        limit=request.limit,
        min_score=request.minSimilarity,
        task=request.taskType,
        policy=request.policy,
        source=request.sourceDomain if request.policy else None,
    )
    seconds = request.timeoutMs / 1000
    deadline = time.monotonic() + seconds
    try:
        # A search changes nothing, so a late one can be abandoned in its thread.
        hits = within(seconds, lambda: searcher.recall(call, search))
        if time.monotonic() < deadline:
            return SearchResult(record_hits(call.record, hits, as_uses=True), call.record)
    except Unavailable:
        if time.monotonic() < deadline:
            raise
    raise TimedOut(f"The read took longer than {request.timeoutMs:g} ms. Try again, or raise timeoutMs.")


@operation(right="read", logged_as="recall")
def crew_search(
    call: Call, request: CrewSearch, searcher: "Searcher", embeddings: "Embeddings"
) -> SearchResult:
    options = {
        "types": request.memoryTypes,
        "sources": request.sourceDomain,
        "known_since": request.maxAgeDays and datetime.now(UTC) - timedelta(days=request.maxAgeDays),
    }
    filters: dict[str, object] = {name: value for name, value in options.items() if value}
    query = request.embedding or request.query or ""
    hits = searcher.nearest(call, query, filters, request.limit, request.minSimilarity)
    if request.embedding and not hits:
        _check_dimensions(call, len(request.embedding), embeddings)
    return SearchResult(record_hits(call.record, hits, as_uses=False), call.record)


@operation(right="admin", replay=stored_result(CrewCleared))
def clear_expired(
    call: Call,
    request: ClearRequest,
    settings: "Settings",
    embeddings: "Embeddings",
    price_table: "PriceTable",
) -> CrewCleared:
    [(ids, total_bytes, text_bytes)] = call.rows(
        "crew_clear", days=request.max_age_days, dry_run=request.dry_run
    )
    call.record.memory_ids = ids
    cost: float | None = 0
    if embeddings.model.is_paid and text_bytes:
        cost = price_table.of(call.tenant).cost(settings.embedder, text_bytes // _BYTES_PER_TOKEN)
    return CrewCleared(
        deletedCount=len(ids), spaceBytesFreed=total_bytes, estimatedCostSaved=cost, dryRun=request.dry_run
    )


def _check_dimensions(call: Call, dimensions: int, embeddings: "Embeddings") -> None:
    """The database checks a vector's length too, but only after the tenant's first vector has been stored."""
    if call.database.value("crew_dimensions", tenant=call.tenant) is None:
        with suppress(Unavailable):
            if (expected := embeddings.model.probe()) != dimensions:
                raise InvalidInput(
                    f"The vector has {dimensions} numbers, and those of this store's model have {expected}. "
                    "Embed it with that model."
                )
