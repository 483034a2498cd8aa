"""What all the scopes and tenants of one store share."""

import hashlib
import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from reticent.db import directory, keys, prices, vectors
from reticent.db.access_log import AccessLog
from reticent.db.database import Database
from reticent.db.kept import Kept
from reticent.db.redacted_kinds import RedactedKinds
from reticent.db.replica import Replica
from reticent.db.schema import runner
from reticent.db.sketches import Sketches
from reticent.db.user_names import UserNames
from reticent.model.access import Access
from reticent.model.credentials import USUAL_RIGHTS, Credential
from reticent.model.drafts import Draft
from reticent.model.errors import Conflict, DatabaseDown, LimitExceeded, Unauthenticated
from reticent.model.policy import Policies
from reticent.model.prices import BUILT_IN, Price
from reticent.model.redaction import Hideable, Names, Redactor, storing
from reticent.model.tokens import Tokenizer
from reticent.monitoring import redacting
from reticent.prompt.building import OwnLayer
from reticent.providers import tokenizer
from reticent.providers.chat import Models
from reticent.providers.embedding import Embedding
from reticent.providers.reranking import Reranking
from reticent.recall.cache import ResultCache
from reticent.recall.outside import Outside
from reticent.settings import Settings
from reticent.upkeep import jobs
from reticent.upkeep.asking import accounted, for_tenant
from reticent.upkeep.background import Background
from reticent.upkeep.purging import Purger
from reticent.upkeep.vectors import embed_waiting

if TYPE_CHECKING:
    from reticent.providers.tokens import Tokens

T = TypeVar("T")

_CATCH_UP_SECONDS = 1.0
_TRUSTED_SECONDS = 300
_SMALL_BYTES = 16 * 2**20


def database_of(settings: Settings) -> Database:
    url = settings.database_url
    return Database(None if url is None else url.get_secret_value(), settings.home, settings.pool_size)


class Runtime:
    def __init__(self, settings: Settings, *, any_model: bool = False) -> None:
        self.settings = settings
        self.embedding = Embedding(settings)
        self.background = Background()
        self._database = database_of(settings)
        self.replica: Replica | None = None
        if (url := settings.replica_url) is not None:
            standby = Database(url.get_secret_value(), settings.home, settings.pool_size, is_replica=True)
            self.replica = Replica(self._database, standby, self.background.start)
        self.reranking = None if settings.reranker is None else Reranking(settings.reranker)
        self.policies = Policies(settings.task_types)
        self.models = Models(settings)
        self.layers: dict[str, OwnLayer] = {}
        self.outside = settings.second_source and Outside(settings.second_source, settings.recall_timeout)
        self.results = ResultCache() if settings.result_cache else None
        self.kept = Kept(settings.cache_mb * 2**20)
        # Agents' instructions and prices, for when the database is down.
        self.situations = Kept(_SMALL_BYTES, math.inf)
        self._verified = Kept(_SMALL_BYTES, _TRUSTED_SECONDS)
        self.sketches = Sketches(self._database, self.kept, self.background.start)
        self.stopping = self.background.stopping
        self.meanwhile = self.background.meanwhile
        self.purger = Purger(self, self.background)
        self.access_log = AccessLog(self._database, self.drop_caches)
        self.names = UserNames(self._database, self.background.start)
        self.redacted_kinds = RedactedKinds(settings.redact_stored)
        redacting.draw_on(self.names)
        self.watchers: list[Callable[[Access], object]] = [self._meet_subject]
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
                runner.ensure_current(self._database, auto_migrate=self.settings.auto_migrate)
                self._check_model()
                self.names.keep_fresh(self.settings.tenant)
                if self.settings.redact_stored:
                    self.redacted_kinds.current(self._database, self.settings.tenant)
                self._is_open = True

    @property
    def tokenizer(self) -> Tokenizer:
        return tokenizer.chosen(self.settings.tokenizer)

    def credential_of(self, bearer: str) -> Credential:
        """Return what an API key or a token stands for just now. In an outage, only one that was lately verified."""
        key = hashlib.sha256(bearer.encode(errors="replace")).digest()
        try:
            credential = self._verified_now(bearer)
        except DatabaseDown:
            known: tuple[Credential, float] | None = self._verified.get(key)
            if known is None or time.monotonic() - known[1] > _TRUSTED_SECONDS or known[0].has_expired:
                raise
            return known[0]
        except Unauthenticated:
            if self._verified.get(key):
                self._verified.put(key, None, 0, time.monotonic())
            raise
        self._verified.put(key, (credential, time.monotonic()), 0, time.monotonic())
        self.keep_names_fresh(credential.tenant)
        return credential

    def prices(self, tenant: str) -> Mapping[str, Price]:
        key = ("prices", tenant)
        with suppress(DatabaseDown):
            self.situations.put(key, prices.table(self.database, tenant), 0, time.monotonic())
        table: Mapping[str, Price] = self.situations.get(key) or BUILT_IN
        return table

    def start_job(self, tenant: str, name: str) -> None:
        """Run one of the jobs that always have their turn, in the background."""
        self.background.start((name, "job", tenant), lambda: jobs.run_if_due(self, tenant, name))

    def queue(self, tenant: str, embedding: Embedding | None = None) -> vectors.Queue:
        return vectors.Queue(self.database, tenant, (embedding or self.embedding).name)

    def catch_up(self, tenant: str) -> bool:
        """Start embedding what waits. A few texts take a moment, so wait that long, and say if we did."""
        embedding, queue = self.embedding, self.queue(tenant)

        def embed() -> None:
            with accounted(self, for_tenant(tenant), "embed"):
                embed_waiting(embedding, queue, stopping=self.stopping)

        thread = self.background.start(("embed", tenant), embed)
        if thread is not None:
            thread.join(_CATCH_UP_SECONDS)
        return thread is not None

    def redactor(self, tenant: str) -> Redactor:
        """Return one for every kind, with the tenant's users as they are now. It costs one query."""
        return self.names.redactor(tenant)

    def redacted(self, tenant: str, drafts: list[Draft], user: str | None = None) -> list[Draft]:
        """Return these as the tenant wants them stored. Every write of content goes through this or `write_redacted`.

        `user` is the writer, who like the drafts' own users may not be in the database yet.
        """
        return self._redacted(self.redacted_kinds.current(self.database, tenant), tenant, drafts, user)

    def write_redacted(
        self, tenant: str, drafts: list[Draft], user: str | None, write: Callable[[list[Draft]], T]
    ) -> T:
        """Redact with the cached setting, which saves a round trip. If the database finds it outdated, start again."""
        kinds = self.redacted_kinds.cached(self.database, tenant)
        try:
            return write(self._redacted(kinds, tenant, drafts, user))
        except (Conflict, LimitExceeded):
            if (current := self.redacted_kinds.current(self.database, tenant)) == kinds:
                raise
        return write(self._redacted(current, tenant, drafts, user))

    def _redacted(
        self, kinds: list[Hideable], tenant: str, drafts: list[Draft], user: str | None
    ) -> list[Draft]:
        if not kinds:
            return drafts
        known = []
        if "name" in kinds:
            writers = {user, *(draft.get("user") for draft in drafts)}
            known = [self.names.current(tenant), Names(name for name in writers if name)]
        redactor = Redactor._knowing(known, kinds)
        # The database compares a new memory's `redacted` with the tenant's setting.
        return [
            storing.redacted(draft, redactor) | ({"redacted": kinds} if "kind" in draft else {})
            for draft in drafts
        ]

    def keep_names_fresh(self, tenant: str) -> None:
        if self._is_open:
            self.names.keep_fresh(tenant)

    def drop_caches(self) -> None:
        """After an erasure, in any process."""
        for kept in (self.kept, self.situations, self._verified):
            kept.clear()
        if self.results is not None:
            self.results.kept.clear()
        self.names.drop()

    def close(self) -> None:
        self._is_open = True
        self.purger.finish()
        self.background.close()
        self.access_log.close()
        self._database.close()
        if self.replica is not None:
            self.replica.close()
        self.embedding.close()
        self.models.close()
        redacting.stop_drawing_on(self.names)

    def _meet_subject(self, access: Access) -> None:
        if access.subject_kind == "user":
            self.names.meet(access.subject)

    def _verified_now(self, bearer: str) -> Credential:
        if bearer.startswith(keys.PREFIX) or self._tokens is None:
            if credential := keys.credential_of(self.database, bearer):
                return credential
            raise Unauthenticated(
                "The key is unknown, expired or revoked. Make one with: reticent keys create NAME"
            )
        user = directory.user_named(self.database, self.settings.tenant, self._tokens.user_of(bearer))
        return Credential(self.settings.tenant, "token", USUAL_RIGHTS, {"user": user})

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
