"""What all the scopes and tenants of one store share."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from reticent.db import directory, keys, migrate, vectors
from reticent.db.access_log import AccessLog
from reticent.db.database import Database
from reticent.db.kept import Kept
from reticent.db.sketches import Sketches
from reticent.model.access import Access
from reticent.model.credentials import USUAL_RIGHTS, Credential
from reticent.model.errors import Conflict, Unauthenticated
from reticent.model.policy import Policies
from reticent.providers.embedding import Embedding
from reticent.providers.reranking import Reranking
from reticent.settings import Settings
from reticent.upkeep.background import Background
from reticent.upkeep.vectors import embed_waiting

if TYPE_CHECKING:
    from reticent.providers.tokens import Tokens

_CATCH_UP_SECONDS = 1.0


def database_of(settings: Settings) -> Database:
    url = settings.database_url
    return Database(None if url is None else url.get_secret_value(), settings.home, settings.pool_size)


class Runtime:
    def __init__(self, settings: Settings, *, any_model: bool = False) -> None:
        self.settings = settings
        self.embedding = Embedding(settings)
        self.background = Background()
        self._database = database_of(settings)
        self.reranking = None if settings.reranker is None else Reranking(settings.reranker)
        self.policies = Policies(settings.task_types)
        self.kept = Kept()
        self.sketches = Sketches(self._database, self.kept, self.background.start)
        self.stopping = self.background.stopping
        self.meanwhile = self.background.meanwhile
        self.access_log = AccessLog(self._database)
        self.watchers: list[Callable[[Access], object]] = []
        self._any_model = any_model
        self._lock = threading.Lock()
        self._is_open = False

    @property
    def database(self) -> Database:
        if not self._is_open:
            self.open()
        return self._database

    def open(self) -> None:
        with self._lock:
            if not self._is_open:
                migrate.migrate(self._database)
                self._check_model()
                self._is_open = True

    def credential_of(self, bearer: str) -> Credential:
        """Return what an API key or a token stands for just now."""
        if bearer.startswith(keys.PREFIX) or self._tokens is None:
            if credential := keys.credential_of(self.database, bearer):
                return credential
            raise Unauthenticated(
                "The key is unknown, expired or revoked. Make one with: reticent keys create NAME"
            )
        user = self._tokens.user_of(bearer)
        user = directory.user_named(self.database, self.settings.tenant, user)
        return Credential(self.settings.tenant, "token", USUAL_RIGHTS, {"user": user})

    def queue(self, tenant: str, embedding: Embedding | None = None) -> vectors.Queue:
        return vectors.Queue(self.database, tenant, (embedding or self.embedding).name)

    def catch_up(self, tenant: str) -> bool:
        """Start embedding what waits. A few texts take a moment, so wait that long, and say if we did."""
        embedding, queue = self.embedding, self.queue(tenant)
        thread = self.background.start(
            ("embed", tenant), lambda: embed_waiting(embedding, queue, stopping=self.background.stopping)
        )
        if thread is not None:
            thread.join(_CATCH_UP_SECONDS)
        return thread is not None

    def close(self) -> None:
        self._is_open = True
        self.background.close()
        self._database.close()
        self.embedding.close()

    @cached_property
    def _tokens(self) -> "Tokens | None":
        if self.settings.jwt_secret is None and self.settings.jwt_jwks_url is None:
            return None
        from reticent.providers.tokens import Tokens

        return Tokens(self.settings)

    def _check_model(self) -> None:
        recorded = vectors.active_model(self._database, self.settings.tenant)
        if recorded not in (None, self.embedding.name) and not self._any_model:
            raise Conflict(
                f"This store's vectors were made by {recorded!r}, and cannot be compared with those of "
                f"{self.embedding.name!r}. Set RETICENT_EMBEDDER back, or move the store to the new model "
                "with `reticent reembed` (in Python: open it with the old one, and call store.reembed)."
            )
