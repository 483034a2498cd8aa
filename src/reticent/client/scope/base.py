"""What the groups of a scope's methods share."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Literal, TypeVar
from uuid import UUID

from reticent.client.caller import Caller
from reticent.db import memories
from reticent.db.memories import Written
from reticent.model.access import Access
from reticent.model.checking import checked_id
from reticent.model.drafts import DEFAULT_SESSION, Draft
from reticent.model.errors import NotFound
from reticent.model.fields import Right
from reticent.model.memory import Memory
from reticent.model.scope import Asker
from reticent.upkeep.vectors import Pipeline

T = TypeVar("T")
Reach = Sequence[str] | Literal["*"] | None


class Part:
    def __init__(self, caller: Caller, asker: Asker) -> None:
        self._caller = caller
        self._runtime = caller.runtime
        self._asker = asker
        self._meeting = self._runtime.names.meet(asker.named("user"))

    def __repr__(self) -> str:
        named = (f"{name}={value!r}" for name, value in self._asker.fields if value is not None)
        return f"Scope({', '.join(named)})"

    def _doing(
        self, operation: str, right: Right, *, quietly: bool = False
    ) -> AbstractContextManager[Access]:
        return self._caller.doing(operation, right, asker=self._asker, quietly=quietly)

    def _redacted(self, drafts: list[Draft]) -> list[Draft]:
        return self._runtime.redacted(self._asker.tenant, drafts, self._asker.named("user"))

    def _write_redacted(self, drafts: list[Draft], write: Callable[[list[Draft]], T]) -> T:
        return self._runtime.write_redacted(self._asker.tenant, drafts, self._asker.named("user"), write)

    def _store_messages(self, drafts: list[Draft], batch_name: str | None = None) -> list[Memory]:
        runtime, extract = self._runtime, self._runtime.settings.extract_facts
        # Held until the write has ended.
        _meeting = runtime.names.meet(*{draft.get("user") for draft in drafts})
        stored = self._embedding_after(
            lambda pipeline: self._write_redacted(
                drafts,
                lambda ready: memories.write(
                    runtime.database, self._asker, ready, batch_name, pipeline.start, extract
                ),
            )
        )
        if extract:
            runtime.start_job(self._asker.tenant, "extract")
        return stored

    def _embedding_after(self, write: Callable[[Pipeline], Written]) -> list[Memory]:
        """Write, and give the new texts their vectors before returning."""
        runtime, embedding = self._runtime, self._runtime.embedding
        embedding.prepare()
        with Pipeline(embedding, runtime.queue(self._asker.tenant, embedding)) as pipeline:
            written = write(pipeline)
            pipeline.finish(written.unembedded)
        return written.memories


def checked_session(session: str | None) -> str:
    return DEFAULT_SESSION if session is None else checked_id(session, "session")


def checked_memory_id(id: object) -> str:
    id = checked_id(id, "id")
    try:
        return str(UUID(id))
    except ValueError:
        raise NotFound(f"There is no memory {id!r}. A memory's id is a UUID.") from None
