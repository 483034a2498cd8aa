"""Moves a tenant that names no embedder to the multilingual model, once a real share of its use is not in English."""

import logging
import time
from typing import NamedTuple

from reticent.core.access_log import AccessLog
from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.embeddings.language import is_foreign
from reticent.embeddings.queue import Queue, recorded_models
from reticent.embeddings.reembed import complete_move
from reticent.embeddings.scale import MULTILINGUAL
from reticent.embeddings.service import Embeddings
from reticent.errors import InvalidInput, Unavailable
from reticent.jobs.models import Counts
from reticent.jobs.purging import Purger
from reticent.jobs.runs import ALWAYS, JobDefinition, JobRun
from reticent.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER

log = logging.getLogger("reticent")

JOB = "language"
# A real share is a tenth and at least five, or in a very small store most and at least three.
_SHARE, _MIN_COUNT, _MIN_MAJORITY = 0.1, 5, 3
_SAMPLE = 500
_RETRY_SECONDS = 600
# Checks take at most one part in this many of a process's time.
_CHECK_PAUSE_FACTOR = 100
_RUN_JOB = f"Unless it is under way, run: reticent jobs run {JOB}"


class Notice(NamedTuple):
    finding: str
    # None if nothing is left to do.
    fix: str | None = None


class LanguageMove:
    def __init__(self, embeddings: Embeddings, purger: Purger, access_log: AccessLog) -> None:
        self._embeddings = embeddings
        self._purger = purger
        self._access_log = access_log
        self._next_check: dict[str, float] = {}
        self.job = JobDefinition(JOB, ALWAYS, self._run, self._tenants_moving, waits_for_others=True)

    def consider(self, tenant: str) -> None:
        """Check in the background whether the move is due, and if so make it."""
        if not self._is_paused(tenant):
            self._purger.start_job(tenant, JOB)

    def notice(self, database: Database, tenant: str) -> Notice | None:
        """Return what an administrator should know about the tenant's languages, if anything."""
        active, target = recorded_models(database, tenant)
        if target and target.chosen_by == "language":
            waiting = Queue(database, tenant, MULTILINGUAL_EMBEDDER).count()
            return Notice(
                f"The store is moving to the multilingual model, with {waiting:,} texts to go.", _RUN_JOB
            )
        if active and active.chosen_by == "language":
            return Notice(
                "The store moved to the multilingual model by itself, for its use of other languages."
            )
        if not active or active.name != DEFAULT_EMBEDDER or not _needs_multilingual(database, tenant):
            return None
        finding = "Many texts or queries are in other languages, and the model reads only English."
        if active.chosen_by is None and self._embeddings.is_automatic:
            return Notice(
                f"{finding} The move to the multilingual model is due, and downloads it first.", _RUN_JOB
            )
        reason = "callers supply their own vectors" if active.chosen_by == "vectors" else "settings named it"
        return Notice(
            f"{finding} It is kept, because {reason}.",
            f"To move, run: reticent reembed --embedder {MULTILINGUAL_EMBEDDER}",
        )

    def _run(self, run: JobRun) -> Counts:
        if not self._is_due(run):
            return {"embedded": 0}
        if run.is_dry:
            return {"embedded": run.count("count_to_move")}
        model, queue = self._embeddings.multilingual, Queue(run.database, run.tenant, MULTILINGUAL_EMBEDDER)
        try:
            model.prepare()
            size = model.probe()
        except (Unavailable, InvalidInput) as error:
            # A store that is offline by design keeps working, and so do its other jobs.
            log.warning(
                "The store needs the multilingual model, and keeps the English one for now. %s", error
            )
            self._next_check[run.tenant] = time.monotonic() + _RETRY_SECONDS
            return {"embedded": 0}
        scale = {"unrelated": MULTILINGUAL.unrelated, "related": MULTILINGUAL.related}
        if not run.count("begin_language_move", model=model.name, size=size, **scale):
            return {"embedded": 0}
        facts = {"facts": {"stage": JOB, "tenant": run.tenant}}
        log.warning(
            "Much of the store's use is not in English, so it is moving to %r.", model.name, extra=facts
        )
        with self._access_log.background_work(Principal.of_tenant(run.tenant), "embed"):
            count = complete_move(model, queue, lambda done, total: run.heartbeat())
        self._embeddings.follow(run.tenant, model.name)
        log.warning("The store has moved to %r. No process needs a restart.", model.name, extra=facts)
        return {"embedded": count}

    def _is_due(self, run: JobRun) -> bool:
        if not self._embeddings.is_automatic:
            return False
        active, target = recorded_models(run.database, run.tenant)
        if target:
            return target.chosen_by == "language"
        if not active or active.name != DEFAULT_EMBEDDER or active.chosen_by:
            self._next_check[run.tenant] = time.monotonic() + (
                _RETRY_SECONDS if active and active.name else 0
            )
            return False
        began = time.monotonic()
        if _needs_multilingual(run.database, run.tenant):
            return True
        self._next_check[run.tenant] = began + _CHECK_PAUSE_FACTOR * (time.monotonic() - began)
        return False

    def _tenants_moving(self, database: Database) -> list[str]:
        if not self._embeddings.is_automatic:
            return []
        return [tenant for (tenant,) in database.rows("tenants_moving") if not self._is_paused(tenant)]

    def _is_paused(self, tenant: str) -> bool:
        return time.monotonic() < self._next_check.get(tenant, 0)


def _needs_multilingual(database: Database, tenant: str) -> bool:
    [(foreign_queries, queries)] = database.rows("query_counts", tenant=tenant)
    if foreign_queries >= max(_MIN_COUNT, _SHARE * queries):
        return True
    texts = [text for (text,) in database.rows("sample_texts", tenant=tenant, limit=_SAMPLE)]
    foreign = sum(map(is_foreign, texts))
    if foreign > len(texts) / 2:
        return bool(foreign + foreign_queries >= _MIN_MAJORITY)
    return foreign >= max(_MIN_COUNT, _SHARE * len(texts))
