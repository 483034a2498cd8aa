"""The store's embedding model, and the work of giving stored texts their vectors."""

from reticent.core.access_log import AccessLog
from reticent.core.background import Background
from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.embeddings.pipeline import Pipeline, embed_waiting
from reticent.embeddings.queue import Queue
from reticent.providers.embedding import Embedding

_CATCH_UP_SECONDS = 1.0


class Embeddings:
    """`model` is replaced when the store is re-embedded."""

    def __init__(
        self, model: Embedding, database: Database, background: Background, access_log: AccessLog
    ) -> None:
        self.model = model
        self._database = database
        self._background = background
        self._access_log = access_log

    def queue(self, database: Database, tenant: str) -> Queue:
        return Queue(database, tenant, self.model.name)

    def pipeline(self, database: Database, tenant: str) -> Pipeline:
        """Load the model, and return what embeds one call's new texts."""
        model = self.model
        model.prepare()
        return Pipeline(model, Queue(database, tenant, model.name))

    def catch_up(self, tenant: str) -> bool:
        """Start embedding what waits, and wait briefly for it. Return False if that was already under way."""
        model, queue = self.model, self.queue(self._database, tenant)

        def embed() -> None:
            with self._access_log.background_work(Principal.of_tenant(tenant), "embed"):
                embed_waiting(model, queue, stopping=self._background.stopping)

        thread = self._background.start(("embed", tenant), embed)
        if thread is not None:
            thread.join(_CATCH_UP_SECONDS)
        return thread is not None
