"""Stores memories: redacts them, writes them in one transaction, and embeds them before the call returns."""

from collections.abc import Callable
from dataclasses import dataclass

from reticent.core.call import Call
from reticent.embeddings.pipeline import Pipeline
from reticent.embeddings.queue import Unembedded
from reticent.embeddings.service import Embeddings
from reticent.errors import Conflict, LimitExceeded
from reticent.memories import storage
from reticent.memories.drafts import Draft
from reticent.memories.models import Memory
from reticent.redaction.service import Redaction


@dataclass(frozen=True)
class MemoryWriter:
    embeddings: Embeddings
    redaction: Redaction
    # Starts fact extraction for a tenant's new messages. None if extraction is off.
    start_extraction: Callable[[str], None] | None

    def store(self, call: Call, drafts: list[Draft], batch_name: str | None = None) -> list[Memory]:
        """Store all or none. An error names the item of the batch that caused it."""
        # While this is held, the logs hide these names.
        _writers = self.redaction.names.meet(*{draft.get("user") for draft in drafts})
        start_extraction = self.start_extraction if drafts and drafts[0]["kind"] == "message" else None
        with self.embeddings.pipeline(call.database, call.tenant) as pipeline:
            with call.write_once():
                written = self._redact_and_write(call, drafts, batch_name, pipeline, bool(start_extraction))
                call.save_for_replay(written.entries)
            pipeline.finish(written.unembedded)
        if start_extraction:
            start_extraction(call.tenant)
        return call.record.wrote(written.memories)

    def add_version(self, call: Call, query: str, **arguments: object) -> Memory:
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
        return self.redaction.apply(call.database, call.tenant, [fields], call.principal.named("user"))[0]

    def _redact_and_write(
        self, call: Call, drafts: list[Draft], batch_name: str | None, pipeline: Pipeline, extract: bool
    ) -> storage.Written:
        """The cached setting saves a round trip. If the database finds it outdated, the write starts again."""
        kinds = self.redaction.setting.cached(call.database, call.tenant)
        while True:
            try:
                redacted = self.redaction.apply_kinds(
                    kinds, call.tenant, drafts, call.principal.named("user")
                )
                return storage.write(
                    call.database, call.principal, redacted, batch_name, pipeline.start, extract
                )
            except (Conflict, LimitExceeded):
                used, kinds = kinds, self.redaction.setting.current(call.database, call.tenant)
                if kinds == used:
                    raise
