"""TRANSITIONAL: lets code that does not declare operations yet reach into a scope. Delete it with its last user."""

from typing import Any

from reticent.core.client import Client


class Part(Client):
    @property
    def _caller(self) -> Any:
        return self._transport.caller

    @property
    def _principal(self) -> Any:
        return self._transport.principal

    @property
    def _runtime(self) -> Any:
        return self._caller.runtime

    def _doing(self, operation: str, right: str, *, quietly: bool = False) -> Any:
        return self._caller.doing(operation, right, principal=self._principal, quietly=quietly)

    def _redacted(self, drafts: list[Any]) -> list[Any]:
        return self._runtime.redacted(self._principal.tenant, drafts, self._principal.named("user"))

    def _write_redacted(self, drafts: list[Any], write: Any) -> Any:
        return write(self._redacted(drafts))

    def _store_messages(self, drafts: list[Any]) -> list[Any]:
        from reticent.core.call import Call
        from reticent.core.call_record import CallRecord
        from reticent.memories.writing import add_messages

        call = Call(self._caller, add_messages, self._principal, CallRecord("", ""), self._caller.database)
        return self._runtime.writer.store(call, drafts)

    def _embedding_after(self, write: Any) -> list[Any]:
        with self._runtime.embeddings.pipeline(self._runtime.database, self._principal.tenant) as pipeline:
            written = write(pipeline)
            pipeline.finish(written.unembedded)
        return written.memories
