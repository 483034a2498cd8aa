"""Upkeep: `store.jobs`."""

from reticent.client.caller import Caller
from reticent.upkeep.vectors import embed_waiting


class Jobs:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def run(self) -> dict[str, int]:
        """Do what is due, and return how much each job did. The server does this by itself."""
        runtime = self._caller.runtime
        with self._caller.doing("jobs.run", "admin"):
            return {"embed": embed_waiting(runtime.embedding, runtime.queue(self._caller.credential.tenant))}
