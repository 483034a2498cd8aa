"""Builds the services of one store and connects them. Nothing here does I/O before `open`."""

import threading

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
from reticent.core.prices import PriceTable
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
from reticent.embeddings.language_move import LanguageMove
from reticent.embeddings.service import Embeddings
from reticent.errors import Conflict
from reticent.forgetting.forgetter import Forgetter
from reticent.imports.importer import Importer
from reticent.jobs.maintenance import PARTITIONS_JOB, vacuum_job
from reticent.jobs.purging import Purger
from reticent.jobs.scheduler import Scheduler
from reticent.jobs.worker import Worker
from reticent.memories.retention_jobs import ARCHIVE_JOB, EXPIRE_JOB
from reticent.memories.writer import MemoryWriter
from reticent.privacy.purging import Eraser
from reticent.profiles.profiler import Profiler
from reticent.providers.chat import ChatModels
from reticent.providers.reranking import RerankingModel
from reticent.redaction.service import Redaction
from reticent.redaction.tenant_setting import RedactedKinds
from reticent.redaction.user_names import UserNames
from reticent.requests.actions import Actions
from reticent.requests.conductor import Conductor
from reticent.requests.interpreter import Interpreter
from reticent.requests.job import forget_job
from reticent.requests.standing import StandingRequests
from reticent.search.binary_index import BinaryIndexes
from reticent.search.database_search import DatabaseSearch
from reticent.search.replica import Replica
from reticent.search.result_cache import ResultCache
from reticent.search.retrieval import Retriever
from reticent.search.searcher import Searcher
from reticent.settings import Settings
from reticent.telemetry import logs, redacting


class Application:
    """What all the tenants, credentials and scopes of one store share. Features never import it."""

    def __init__(self, settings: Settings, *, any_model: bool = False) -> None:
        self.settings = settings
        self.pool = Pool.of(settings)
        self.database = database = PreparedOnUse(self.pool, self.open)
        self.background = background = Background()
        self.vector_cache = TtlCache(settings.cache_mb * 2**20)
        self._any_model = any_model
        self._open_lock = threading.Lock()
        self._is_open = False

        prices = PriceTable(database, [settings.llm_url, settings.embedder_url])
        rate_limits = RateLimits(settings.key_rate_limit, settings.user_rate_limit, settings.model_rate_limit)
        self._access_log = access_log = AccessLog(self.pool, prices, self.drop_caches)
        self.authenticator = Authenticator(settings, database)
        self.names = UserNames(self.pool, background)
        self._redaction = redaction = Redaction(self.names, RedactedKinds(settings.redact_stored, self.pool))
        self.embeddings = embeddings = Embeddings(settings, database, background, access_log)
        self.jobs = Scheduler(database, self.pool, background, self.names)
        self._purger = Purger(self.jobs, database, background)
        language_move = LanguageMove(embeddings, self._purger, access_log)
        embeddings.on_foreign_text = language_move.consider
        profiler = Profiler(embeddings)
        writer = MemoryWriter(embeddings, redaction, self.jobs, settings.extract_facts, profiler.annotate)

        self._replica = None
        if settings.replica_url is not None:
            standby = Pool(
                settings.replica_url.get_secret_value(), settings.home, settings.pool_size, is_replica=True
            )
            self._replica = Replica(self.pool, standby, background)
        self._reranker = None if settings.reranker is None else RerankingModel(settings.reranker)
        self._results = ResultCache() if settings.result_cache else None
        indexes = BinaryIndexes(self.pool, self.vector_cache, background)
        database_search = DatabaseSearch(self.vector_cache, indexes, self._replica)
        retriever = Retriever(
            database_search, embeddings, self.vector_cache, background, settings.recall_timeout
        )
        self.searcher = Searcher(settings, embeddings, retriever, self._reranker, self._results)

        self._models = ChatModels(settings)
        self._prompts = PromptBuilder(settings, self.searcher, profiler)
        json_model = JsonModel(settings, self._models)
        summariser = Summariser(json_model if settings.extract_facts else None, redaction, access_log)
        extractor = FactExtractor(settings, json_model, embeddings, redaction, access_log)
        eraser = Eraser(summariser, self.drop_caches, background.stopping)
        conductor = Conductor(
            writer,
            Actions(Forgetter(embeddings), StandingRequests(writer, profiler)),
            Interpreter(json_model.ask, redaction) if settings.interpret_requests else None,
        )

        self.jobs.register(
            embed_job(embeddings, access_log),
            language_move.job,
            extractor.job(),
            profiler.job(),
            eraser.job,
            forget_job(conductor, self.owner),
            EXPIRE_JOB,
            consolidate_job(summariser),
            ARCHIVE_JOB,
            vacuum_job(self.pool),
            PARTITIONS_JOB,
        )
        housekeeping = (
            self.vector_cache.drop_old,
            self.searcher.statements.drop_old,
            access_log.flush,
            access_log.check_for_erasures,
        )
        self.worker = Worker(self.jobs, self._purger, database, background, housekeeping)

        # An operation gets these by naming them as parameters.
        services = {
            "answerer": Answerer(settings, self._models, prices, rate_limits, writer),
            "authenticator": self.authenticator,
            "background": background,
            "conductor": conductor,
            "doctor": Doctor(self.pool, settings, embeddings, language_move, self.jobs),
            "drift_checker": DriftChecker(embeddings, self.drop_caches),
            "embeddings": embeddings,
            "eraser": eraser,
            "extractor": extractor,
            "forgetter": Forgetter(embeddings),
            "importer": Importer(embeddings, redaction),
            "ingester": Ingester(embeddings, redaction),
            "insights": InsightsCache(self.vector_cache, background),
            "jobs": self.jobs,
            "json_model": json_model,
            "language_move": language_move,
            "login_urls": LoginUrls(self.pool),
            "models": self._models,
            "price_table": prices,
            "profiler": profiler,
            "prompts": self._prompts,
            "purger": self._purger,
            "rate_limits": rate_limits,
            "redaction": redaction,
            "searcher": self.searcher,
            "settings": settings,
            "summariser": summariser,
            "writer": writer,
        }
        self.environment = Environment(
            access_log, rate_limits, settings.require_user, services, [self._call_started], [self._call_ended]
        )
        redacting.register_names(self.names)

    def owner(self, interface: str = "library") -> Caller:
        """Return the caller who holds the database's own credentials, in the tenant of the settings."""
        return Caller(self.environment, self.database, Credential(self.settings.tenant), interface)

    def open(self) -> None:
        """Upgrade the schema, and check the embedding model. The first query calls this too."""
        if self._is_open:
            return
        with self._open_lock:
            if not self._is_open:
                runner.ensure_current(self.pool, auto_migrate=self.settings.auto_migrate)
                self._check_model()
                self.names.keep_fresh(self.settings.tenant)
                if self.settings.redact_stored:
                    self._redaction.setting.current(self.pool, self.settings.tenant)
                self._is_open = True

    def warm_up(self) -> None:
        """Connect, and load the models, so that the first call does not wait for them."""
        self.open()
        self.embeddings.model_for(self.pool, self.settings.tenant).prepare()
        if self._reranker is not None:
            self._reranker.prepare()

    def refresh_names(self, tenant: str) -> None:
        """Load the tenant's user names, which the logs must hide."""
        if self._is_open:
            self.names.keep_fresh(tenant)

    def drop_caches(self) -> None:
        """Called after an erasure by any process."""
        self.vector_cache.clear()
        self.searcher.statements.clear()
        self._prompts.clear_cache()
        self.authenticator.clear_cache()
        if self._results is not None:
            self._results.clear_all()
        self.names.reload()

    def close(self) -> None:
        # Keeps a late query from opening the store again.
        self._is_open = True
        self._purger.finish()
        self.background.close()
        self._access_log.close()
        self.pool.close()
        if self._replica is not None:
            self._replica.close()
        self.embeddings.model.close()
        self._models.close()
        redacting.unregister_names(self.names)

    def _call_started(self, call: Call) -> None:
        self.refresh_names(call.tenant)

    def _call_ended(self, call: Call) -> None:
        record, operation = call.record, call.operation
        has_written = (
            operation.is_write and record.outcome == "ok" and not record.operation.endswith(".preview")
        )
        if self._results and has_written and operation.clears_cache:
            self._results.clear(call.tenant)
        if record.logged_at is not None:
            self._purger.after_call(call.tenant, record.operation, record.logged_at)
        logs.call_ended(record, call.tenant, call.principal.fields, record.pseudonym)
        if record.subject_kind == "user":
            self.names.hide_in_logs(record.subject)

    def _check_model(self) -> None:
        recorded = vectors.active_model(self.pool, self.settings.tenant)
        if not (self._any_model or self.embeddings.can_use(recorded)):
            raise Conflict(
                f"This store's vectors were made by {recorded!r}, and cannot be compared with those of "
                f"{self.embeddings.model.name!r}. Set RETICENT_EMBEDDER back, or move the store to the new model "
                "with `reticent reembed` (in Python: open it with the old one, and call store.reembed)."
            )
