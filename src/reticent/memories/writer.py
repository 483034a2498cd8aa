"""Stores memories: redacts them, writes them in one transaction, and embeds them before the call returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reticent.core.call import Call
from reticent.embeddings.pipeline import Pipeline
from reticent.embeddings.queue import Unembedded
from reticent.embeddings.service import Embeddings
from reticent.errors import Conflict, LimitExceeded
from reticent.jobs.scheduler import Scheduler
from reticent.memories import storage
from reticent.memories.drafts import Draft
from reticent.memories.models import Memory
from reticent.redaction.service import Redaction


@dataclass(frozen=True)
class MemoryWriter:
    embeddings: Embeddings
    redaction: Redaction
    jobs: Scheduler
    extracts_facts: bool
    # Marks what each redacted draft states about its user, for their profile.
    annotate: Callable[[Call, list[Draft]], list[Draft]]

    def store(
        self, call: Call, drafts: list[Draft], batch_name: str | None = None, *, first_index: int = 0
    ) -> list[Memory]:
        """Store all of the drafts or none. An error names its item as `batch_name[first_index + index]`."""
        # The authors may not be in the database yet. Logs hide their names while this variable lives.
        _pin = self.redaction.names.hide_in_logs(*{draft.get("user") for draft in drafts})
        extract_facts = self.extracts_facts and bool(drafts) and drafts[0]["kind"] == "message"
        with self.embeddings.pipeline(call.database, call.tenant) as pipeline:
            with call.write_once():
                written = self._redact_and_write(
                    call, drafts, batch_name, first_index, pipeline, extract_facts
                )
                call.save_for_replay(written.entries)
            pipeline.finish(written.unembedded)
        if extract_facts:
            self.jobs.start(call.tenant, "extract")
        return call.record.add_writes(written.memories)

    def add_version(self, call: Call, query: str, **arguments: Any) -> Memory:
        """Run a query that returns a memory's new version, and embed that."""
        with self.embeddings.pipeline(call.database, call.tenant) as pipeline:
            with call.write_once():
                entry, *columns = call.rows(query, **arguments)[0]
                call.save_for_replay([entry])
            memory = Memory(*columns)
            if call.database.rows("awaiting_vectors", entries=[entry]):
                pipeline.finish([Unembedded(entry, memory.text, memory.speaker)])
        return memory

    def redact(self, call: Call, fields: Draft) -> Draft:
        return self.redaction.apply(call.database, call.tenant, [fields], call.principal.scope_value("user"))[
            0
        ]

    def _redact_and_write(
        self,
        call: Call,
        drafts: list[Draft],
        batch_name: str | None,
        first_index: int,
        pipeline: Pipeline,
        extract_facts: bool,
    ) -> storage.Written:
        """Redact by the cached setting, which saves a round trip. If the write fails and that was outdated, retry."""
        kinds = self.redaction.setting.cached(call.database, call.tenant)
        while True:
            try:
                redacted = self.redaction.apply_kinds(
                    kinds, call.tenant, drafts, call.principal.scope_value("user")
                )
                pipeline.anticipate(tuple((draft["text"], _speaker(call, draft)) for draft in redacted))
                redacted = self.annotate(call, redacted)
                return storage.write(
                    call.database,
                    call.principal,
                    redacted,
                    batch_name,
                    pipeline,
                    first_index=first_index,
                    extract_facts=extract_facts,
                )
            except (Conflict, LimitExceeded):
                used, kinds = kinds, self.redaction.setting.current(call.database, call.tenant)
                if kinds == used:
                    raise


def _speaker(call: Call, draft: Draft) -> str | None:
    """Return the speaker that the database will most likely give the draft."""
    user = draft.get("user") or call.principal.scope_value("user")
    return draft.get("speaker") or (user if draft.get("role") == "user" else None)
