"""What all the scopes and tenants of one store share."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from reticent.access.authenticator import Authenticator
from reticent.answers.answerer import Answerer
from reticent.answers.prompt_builder import PromptBuilder
from reticent.consolidation.facts import FactExtractor
from reticent.consolidation.job import consolidate_job
from reticent.consolidation.json_model import JsonModel
from reticent.consolidation.summaries import Summariser
from reticent.core.access_log import AccessLog
from reticent.core.background import Background
from reticent.core.cache import TtlCache
from reticent.core.call import Call
from reticent.core.caller import Caller, Environment
from reticent.core.credentials import Credential
from reticent.core.prices import Price, PriceTable
from reticent.core.rate_limits import RateLimits
from reticent.db.database import PreparedOnUse
from reticent.db.login_urls import LoginUrls
from reticent.db.pool import Pool
from reticent.db.schema import runner
from reticent.diagnostics.doctor import Doctor
from reticent.diagnostics.drift import DriftChecker
from reticent.diagnostics.insights import InsightsCache
from reticent.documents.ingestion import Ingester
from reticent.embeddings import queue as vectors
from reticent.embeddings.job import embed_job
from reticent.embeddings.service import Embeddings
from reticent.errors import Conflict
from reticent.imports.importer import Importer
from reticent.jobs.maintenance import PARTITIONS_JOB, vacuum_job
from reticent.jobs.purging import Purger
from reticent.jobs.scheduler import Scheduler
from reticent.jobs.worker import Worker
from reticent.memories.drafts import Draft
from reticent.memories.retention_jobs import ARCHIVE_JOB, EXPIRE_JOB
from reticent.memories.writer import MemoryWriter
from reticent.privacy.purging import Eraser
from reticent.providers.chat import Models
from reticent.providers.embedding import EmbeddingModel
from reticent.providers.reranking import RerankingModel
from reticent.redaction import Redactor
from reticent.redaction.service import Redaction
from reticent.redaction.tenant_setting import RedactedKinds
from reticent.redaction.user_names import UserNames
from reticent.search.binary_index import BinaryIndexes
from reticent.search.database_search import DatabaseSearch
from reticent.search.replica import Replica
from reticent.search.result_cache import ResultCache
from reticent.search.retrieval import Retriever
from reticent.search.searcher import Searcher
from reticent.settings import Settings
from reticent.telemetry import logs, redacting

T = TypeVar("T")


def database_of(settings: Settings) -> Pool:
    url = settings.database_url
    return Pool(None if url is None else url.get_secret_value(), settings.home, settings.pool_size)


class Runtime:
    def __init__(self, settings: Settings, *, any_model: bool = False) -> None:
        self.settings = settings
        self.background = Background()
        self._database = database_of(settings)
        self.replica: Replica | None = None
        if (url := settings.replica_url) is not None:
            standby = Pool(url.get_secret_value(), settings.home, settings.pool_size, is_replica=True)
            self.replica = Replica(self._database, standby, self.background)
        self.reranking = None if settings.reranker is None else RerankingModel(settings.reranker)
        self.models = Models(settings)
        self.results = ResultCache() if settings.result_cache else None
        self.kept = TtlCache(settings.cache_mb * 2**20)
        self.stopping = self.background.stopping
        database = PreparedOnUse(self._database, self.open)
        self.authenticator = Authenticator(settings, database)
        self.price_table = PriceTable(database)
        self.access_log = AccessLog(self._database, self.price_table, self.drop_caches)
        self.rate_limits = RateLimits(
            settings.key_rate_limit, settings.user_rate_limit, settings.model_rate_limit
        )
        self.embeddings = Embeddings(EmbeddingModel(settings), database, self.background, self.access_log)
        indexes = BinaryIndexes(self._database, self.kept, self.background)
        database_search = DatabaseSearch(self.kept, indexes, self.replica)
        retriever = Retriever(
            database_search, self.embeddings, self.kept, self.background, settings.recall_timeout
        )
        self.searcher = Searcher(settings, self.embeddings, retriever, self.reranking, self.results)
        self.prompts = PromptBuilder(settings, self.searcher)
        self.policies = self.searcher.policies
        self.names = UserNames(self._database, self.background)
        self.redacted_kinds = RedactedKinds(settings.redact_stored, self._database)
        self.redaction = Redaction(self.names, self.redacted_kinds)
        self.json_model = JsonModel(settings, self.models)
        self.summariser = Summariser(
            self.json_model if settings.extract_facts else None, self.redaction, self.access_log
        )
        extractor = FactExtractor(settings, self.json_model, self.embeddings, self.redaction, self.access_log)
        eraser = Eraser(self.summariser, self.drop_caches, self.background.stopping)
        self.jobs = Scheduler(database, self._database, self.background, self.names)
        self.jobs.register(
            embed_job(self.embeddings, self.access_log),
            extractor.job(),
            eraser.job,
            EXPIRE_JOB,
            consolidate_job(self.summariser),
            ARCHIVE_JOB,
            vacuum_job(self._database),
            PARTITIONS_JOB,
        )
        self.purger = Purger(self.jobs, database, self.background)
        housekeeping = [self.kept.drop_old, self.access_log.flush, self.access_log.check_for_erasures]
        self.worker = Worker(self.jobs, self.purger, database, self.background, housekeeping)
        self.writer = MemoryWriter(self.embeddings, self.redaction, self.jobs, settings.extract_facts)
        redacting.register_names(self.names)
        # Handlers name these as parameters.
        services = {
            "runtime": self,  # TRANSITIONAL
            "settings": settings,
            "background": self.background,
            "authenticator": self.authenticator,
            "login_urls": LoginUrls(self._database),
            "embeddings": self.embeddings,
            "redaction": self.redaction,
            "writer": self.writer,
            "price_table": self.price_table,
            "ingester": Ingester(self.embeddings, self.redaction),
            "importer": Importer(self.embeddings, self.redaction),
            "searcher": self.searcher,
            "prompts": self.prompts,
            "answerer": Answerer(settings, self.models, self.price_table, self.rate_limits, self.writer),
            "models": self.models,
            "rate_limits": self.rate_limits,
            "json_model": self.json_model,
            "summariser": self.summariser,
            "extractor": extractor,
            "jobs": self.jobs,
            "eraser": eraser,
            "doctor": Doctor(self._database, settings, self.embeddings, self.jobs),
            "drift_checker": DriftChecker(self.embeddings, self.drop_caches),
            "insights": InsightsCache(self.kept, self.background),
            "purger": self.purger,
        }
        environment = Environment(
            self.access_log,
            self.rate_limits,
            settings.require_user,
            services,
            [self._call_started],
            [self._call_ended],
        )
        self._owner = Caller(environment, database, Credential(settings.tenant))
        self._any_model = any_model
        self._lock = threading.Lock()
        self._is_open = False

    def owner(self, interface: str = "library") -> Caller:
        """Return the holder of the database's own credentials, in the tenant of the settings."""
        return replace(self._owner, interface=interface)

    @property
    def embedding(self) -> EmbeddingModel:  # TRANSITIONAL
        return self.embeddings.model

    @property
    def database(self) -> Pool:
        if not self._is_open:
            self.open()
        return self._database

    def open(self) -> None:
        if self._is_open:
            return
        with self._lock:
            if not self._is_open:
                runner.ensure_current(self._database, auto_migrate=self.settings.auto_migrate)
                self._check_model()
                self.names.keep_fresh(self.settings.tenant)
                if self.settings.redact_stored:
                    self.redacted_kinds.current(self._database, self.settings.tenant)
                self._is_open = True

    def prices(self, tenant: str) -> Mapping[str, Price]:  # TRANSITIONAL
        return self.price_table.of(tenant)

    def queue(self, tenant: str, embedding: EmbeddingModel | None = None) -> vectors.Queue:
        return vectors.Queue(self.database, tenant, (embedding or self.embedding).name)

    def catch_up(self, tenant: str) -> bool:  # TRANSITIONAL
        return self.embeddings.catch_up(tenant)

    def redactor(self, tenant: str) -> Redactor:
        """Return one for every kind, with the tenant's users as they are now. It costs one query."""
        return self.names.redactor(tenant)

    def redacted(
        self, tenant: str, drafts: list[Draft], user: str | None = None
    ) -> list[Draft]:  # TRANSITIONAL
        return self.redaction.apply(self.database, tenant, drafts, user)

    def keep_names_fresh(self, tenant: str) -> None:
        if self._is_open:
            self.names.keep_fresh(tenant)

    def drop_caches(self) -> None:
        """After an erasure, in any process."""
        self.kept.clear()
        self.prompts.clear_cache()
        self.authenticator.clear_cache()
        if self.results is not None:
            self.results.clear_all()
        self.names.reload()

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
        redacting.unregister_names(self.names)

    def _call_started(self, call: Call) -> None:
        self.keep_names_fresh(call.tenant)

    def _call_ended(self, call: Call) -> None:
        record = call.record
        if (
            self.results
            and record.outcome == "ok"
            and call.operation.is_write
            and call.operation.clears_cache
        ):
            self.results.clear(call.tenant)
        if record.logged_at is not None:
            self.purger.after_call(call.tenant, record.operation, record.logged_at)
        logs.call_ended(record, call.tenant, call.principal.fields, record.pseudonym)
        if record.subject_kind == "user":
            self.names.hide_in_logs(record.subject)

    def _check_model(self) -> None:
        recorded = vectors.active_model(self._database, self.settings.tenant)
        if recorded not in (None, self.embedding.name) and not self._any_model:
            raise Conflict(
                f"This store's vectors were made by {recorded!r}, and cannot be compared with those of "
                f"{self.embedding.name!r}. Set RETICENT_EMBEDDER back, or move the store to the new model "
                "with `reticent reembed` (in Python: open it with the old one, and call store.reembed)."
            )
