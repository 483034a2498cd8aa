"""The store's embedding model, and the work of embedding stored texts."""

from reticent.core.access_log import AccessLog
from reticent.core.background import Background
from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.embeddings import calibration
from reticent.embeddings.pipeline import Pipeline, embed_queued
from reticent.embeddings.queue import Queue
from reticent.embeddings.reembed import reembed
from reticent.embeddings.scale import Scale
from reticent.files.paths import Progress
from reticent.providers.embedding import EmbeddingModel
from reticent.settings import Settings

_CATCH_UP_SECONDS = 1.0


class Embeddings:
    """`model` is replaced when the store is re-embedded."""

    def __init__(
        self, model: EmbeddingModel, database: Database, background: Background, access_log: AccessLog
    ) -> None:
        self.model = model
        self._database = database
        self._background = background
        self._access_log = access_log

    def queue(self, database: Database, tenant: str) -> Queue:
        return Queue(database, tenant, self.model.name)

    def pipeline(self, database: Database, tenant: str) -> Pipeline:
        """Load the model, and return a pipeline for one call's new texts."""
        model = self.model
        model.prepare()
        return Pipeline(model, Queue(database, tenant, model.name), self._background)

    def embed_pending(self, tenant: str) -> bool:
        """Start embedding the queued texts, and wait briefly. Return False if that was already in progress."""
        model, queue = self.model, self.queue(self._database, tenant)

        def embed() -> None:
            with self._access_log.background_work(Principal.of_tenant(tenant), "embed"):
                embed_queued(model, queue, stopping=self._background.stopping)

        thread = self._background.start(("embed", tenant), embed)
        if thread is not None:
            thread.join(_CATCH_UP_SECONDS)
        return thread is not None

    def reembed(
        self, database: Database, tenant: str, settings: Settings | None, progress: Progress | None
    ) -> int:
        """Move the tenant to the model of `settings`, or else to the current one. Return how many texts it embedded."""
        model = self.model if settings is None else EmbeddingModel(settings)
        count = reembed(model, Queue(database, tenant, model.name), progress)
        self.model = model
        return count

    def calibrate(self, database: Database, tenant: str, pairs: list[calibration.Pair] | None) -> Scale:
        model = self.model
        model.prepare()
        scale = calibration.measure_scale(model, pairs or calibration.built_in_pairs())
        calibration.save_scale(database, tenant, model.name, scale, replace=True)
        return scale
