"""Upkeep: `store.jobs`."""

from reticent.client.runtime import Runtime
from reticent.upkeep.vectors import embed_waiting


class Jobs:
    def __init__(self, runtime: Runtime, tenant: str) -> None:
        self._runtime = runtime
        self._tenant = tenant

    def run(self) -> dict[str, int]:
        """Do what is due, and return how much each job did. The server does this by itself."""
        return {"embed": embed_waiting(self._runtime.embedding, self._runtime.queue(self._tenant))}
