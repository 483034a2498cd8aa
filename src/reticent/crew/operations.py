"""What the crew routes do. None of it is part of the public library."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from reticent.core.call_record import CallRecord
from reticent.core.caller import LocalTransport
from reticent.core.prices import price_of
from reticent.crew import storage
from reticent.crew.models import (
    CrewClear,
    CrewCleared,
    CrewFound,
    CrewMemory,
    CrewRead,
    CrewRecalled,
    CrewResult,
    CrewSearch,
    CrewWrite,
    CrewWritten,
    TimedOut,
    for_a_prompt,
)
from reticent.embeddings.pipeline import Pipeline
from reticent.errors import InvalidInput, Unavailable
from reticent.providers.deadline import within
from reticent.search.hits import Hits
from reticent.search.nearest import nearest
from reticent.search.pipeline import recall
from reticent.search.requests import Search
from reticent.store import Reticent
from reticent.transitional import Part

_BYTES_IN_A_TOKEN = 4


class Crew(Part):
    """One agent, perhaps in a project."""

    def __init__(self, store: Reticent, agent: str | None, project: str | None = None) -> None:
        super().__init__(LocalTransport(store._caller, store._caller.principal(agent=agent, project=project)))

    def write(self, wanted: CrewWrite) -> CrewWritten:
        runtime, embedding = self._runtime, self._runtime.embedding
        with self._doing("remember", "write") as access:
            embedding.prepare()
            stored = self._write_redacted(
                [wanted.draft()],
                lambda ready: storage.write(
                    runtime.database, self._principal, ready[0], wanted.expirationDays
                ),
            )
            [memory] = access.wrote([stored.memory])
            with Pipeline(embedding, runtime.queue(self._principal.tenant, embedding)) as pipeline:
                is_embedded = pipeline.finish(stored.unembedded)
        message = "The memory was stored." if stored.is_new else "The memory was stored already."
        return CrewWritten(
            memoryId=memory.id,
            content=memory.text,
            embeddingGenerated=is_embedded,
            storedAt=memory.recorded_at,
            storageTimeMs=_milliseconds(access),
            estimatedCost=access.cost,
            message=message if is_embedded else f"{message} It waits for the embedder.",
        )

    def read(self, wanted: CrewRead) -> CrewRecalled:
        with self._doing("recall", "read") as access:
            access.source = wanted.sourceDomain or access.source
            search = Search(
                query=wanted.query,
                limit=wanted.limit,
                min_score=wanted.minSimilarity,
                task=wanted.taskType,
                policy=wanted.policy,
                source=wanted.sourceDomain if wanted.policy else None,
            )
            hits = _in_time(wanted.timeoutMs, lambda: recall(self._runtime, self._principal, search))
            access.found(hits, as_uses=True)
        now = datetime.now(UTC)
        memories = [CrewMemory.of(hit, now) for hit in hits]
        return CrewRecalled(
            memoriesCount=len(memories),
            memories=memories,
            memoryContext=for_a_prompt(memories),
            retrievalTimeMs=_milliseconds(access),
            estimatedCost=access.cost,
            cacheHit=hits.cached,
        )

    def search(self, wanted: CrewSearch) -> CrewFound:
        given: dict[str, Any] = {
            "types": wanted.memoryTypes,
            "sources": wanted.sourceDomain,
            "known_since": wanted.maxAgeDays and datetime.now(UTC) - timedelta(days=wanted.maxAgeDays),
        }
        filters = {name: value for name, value in given.items() if value}
        asked = wanted.embedding or wanted.query or ""
        with self._doing("recall", "read") as access:
            hits = nearest(self._runtime, self._principal, asked, filters, wanted.limit, wanted.minSimilarity)
            if wanted.embedding and not hits:
                self._check_length(len(wanted.embedding))
            access.found(hits, as_uses=False)
        return CrewFound(
            resultsCount=len(hits),
            results=[CrewResult.of(hit) for hit in hits],
            searchTimeMs=_milliseconds(access),
            estimatedCost=access.cost,
        )

    def clear(self, wanted: CrewClear) -> CrewCleared:
        dry_run = bool(wanted.dryRun)
        with self._doing("clear_expired.preview" if dry_run else "clear_expired", "admin") as access:
            taken = storage.clear(self._runtime.database, self._principal, wanted.maxAgeDays, dry_run)
            access.memory_ids = taken.ids
        return CrewCleared(
            deletedCount=len(taken.ids),
            spaceBytesFreed=taken.bytes,
            estimatedCostSaved=self._cost_of_embedding(taken.text_bytes),
            dryRun=dry_run,
        )

    def _check_length(self, given: int) -> None:
        """The database checks it too, but only once it holds a vector."""
        if storage.dimensions(self._runtime.database, self._principal.tenant) is None:
            with suppress(Unavailable):
                if (own := self._runtime.embedding.probe()) != given:
                    raise InvalidInput(
                        f"The vector has {given} numbers, and those of this store's model have {own}. "
                        "Embed it with that model."
                    )

    def _cost_of_embedding(self, text_bytes: int) -> float | None:
        runtime = self._runtime
        if not (runtime.embedding.is_paid and text_bytes):
            return 0
        price = price_of(runtime.settings.embedder, runtime.prices(self._principal.tenant))
        return None if price is None else price.of(text_bytes // _BYTES_IN_A_TOKEN, 0)


def _in_time(milliseconds: float, search: Callable[[], Hits]) -> Hits:
    """A search changes nothing, so one that is late can be left behind."""
    seconds = milliseconds / 1000
    deadline = time.monotonic() + seconds
    try:
        hits = within(seconds, search)
        if time.monotonic() < deadline:
            return hits
    except Unavailable:
        if time.monotonic() < deadline:
            raise
    raise TimedOut(f"The read took longer than {milliseconds:g} ms. Try again, or raise timeoutMs.")


def _milliseconds(access: CallRecord) -> int:
    return round(access.duration_ms)
