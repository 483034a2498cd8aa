"""Each tenant's embedding model, and the work of embedding stored texts."""

from collections.abc import Callable
from functools import partial

from reticent.core.access_log import AccessLog
from reticent.core.background import Background
from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.embeddings import calibration
from reticent.embeddings.language import is_foreign
from reticent.embeddings.pipeline import Pipeline, embed_queued
from reticent.embeddings.queue import Queue, Unembedded, recorded_models
from reticent.embeddings.reembed import reembed
from reticent.embeddings.scale import Scale
from reticent.files.paths import Progress
from reticent.providers.embedding import EmbeddingModel
from reticent.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, Settings

_CATCH_UP_SECONDS = 1.0


class Embeddings:
    """`model` is the one in the settings, and is replaced when the store is re-embedded.

    If the settings name none, a tenant may have moved to `multilingual`. So for stored vectors, use the tenant's model.
    """

    def __init__(
        self, settings: Settings, database: Database, background: Background, access_log: AccessLog
    ) -> None:
        self.model = EmbeddingModel(settings)
        self.multilingual = EmbeddingModel(settings.with_bare_embedder(MULTILINGUAL_EMBEDDER))
        self.is_automatic = not settings.names_embedder
        # Called with a tenant in which the English model has met another language.
        self.on_foreign_text: Callable[[str], None] = lambda tenant: None
        self._database = database
        self._background = background
        self._access_log = access_log
        self._has_moved: dict[str, bool] = {}
        self._used: set[str] = set()
        self._with_own_vectors: set[str] = set()

    def can_use(self, recorded: str | None) -> bool:
        return recorded in (None, self.model.name) or (
            self.is_automatic and recorded == MULTILINGUAL_EMBEDDER
        )

    def known_model(self, tenant: str) -> EmbeddingModel:
        """Return the tenant's model as this process last saw it, without a query."""
        return self.multilingual if self._has_moved.get(tenant) else self.model

    def model_for(self, database: Database, tenant: str) -> EmbeddingModel:
        """Like `known_model`, but the tenant's first use asks the database. The caller must `follow` a later move."""
        if tenant not in self._used:
            if not self.is_automatic and self.model.name == DEFAULT_EMBEDDER:
                # Another process may name no model, and must not move the tenant from under this one.
                database.rows("keep_model", tenant=tenant, chosen_by="settings")
            self.current_model(database, tenant)
            self._used.add(tenant)
        return self.known_model(tenant)

    def current_model(self, database: Database, tenant: str) -> EmbeddingModel:
        """Ask the database for the tenant's model."""
        active, _ = recorded_models(database, tenant)
        model = self.follow(tenant, active.name if active else None)
        if active and active.name == model.name and active.revision:
            model.use_revision(active.revision)
        return model

    def follow(self, tenant: str, recorded: str | None) -> EmbeddingModel:
        """Take note of the model that made the tenant's vectors, and return the one to use."""
        self._has_moved[tenant] = self.is_automatic and recorded == MULTILINGUAL_EMBEDDER
        return self.known_model(tenant)

    def note_foreign_query(self, database: Database, tenant: str) -> None:
        if self.is_automatic:
            database.rows("note_foreign_query", tenant=tenant)
            self.on_foreign_text(tenant)

    def note_own_vector(self, database: Database, tenant: str) -> None:
        if tenant not in self._with_own_vectors:
            database.rows("keep_model", tenant=tenant, chosen_by="vectors")
            self._with_own_vectors.add(tenant)

    def queue(self, database: Database, tenant: str) -> Queue:
        return self.model_and_queue(database, tenant)[1]

    def model_and_queue(self, database: Database, tenant: str) -> tuple[EmbeddingModel, Queue]:
        self.model_for(database, tenant)
        return self._with_queue(self.current_model(database, tenant), database, tenant)

    def pipeline(self, database: Database, tenant: str) -> Pipeline:
        """Load the model, and return a pipeline for one call's new texts."""
        model, queue = self._with_queue(self.model_for(database, tenant), database, tenant)
        model.prepare()
        return Pipeline(model, queue, self._background, partial(self.model_and_queue, database, tenant))

    def embed_pending(self, tenant: str) -> bool:
        """Start embedding the queued texts, and wait briefly. Return False if that was already in progress."""

        def embed() -> None:
            model, queue = self.model_and_queue(self._database, tenant)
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
        is_automatic = self.is_automatic and settings is None
        model = self.model if settings is None else EmbeddingModel(settings)
        if is_automatic and any(
            row and row.name == MULTILINGUAL_EMBEDDER for row in recorded_models(database, tenant)
        ):
            model = self.multilingual
        count = reembed(model, Queue(database, tenant, model.name), progress)
        if is_automatic:
            database.rows("release_model", tenant=tenant)
        else:
            self.model, self.is_automatic = model, False
        self._has_moved.clear()
        self._used.clear()
        self.model_for(database, tenant)
        return count

    def calibrate(self, database: Database, tenant: str, pairs: list[calibration.Pair] | None) -> Scale:
        model = self.current_model(database, tenant)
        model.prepare()
        scale = calibration.measure_scale(model, pairs) if pairs else calibration.default_scale(model)
        calibration.save_scale(database, tenant, model.name, scale, replace=True)
        return scale

    def _with_queue(
        self, model: EmbeddingModel, database: Database, tenant: str
    ) -> tuple[EmbeddingModel, Queue]:
        def check_language(texts: list[Unembedded]) -> None:
            if self.is_automatic and model is self.model and any(is_foreign(text.text) for text in texts):
                self.on_foreign_text(tenant)

        return model, Queue(database, tenant, model.name, check_language)
