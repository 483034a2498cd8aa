"""The job that embeds queued texts."""

from reticent.core.access_log import AccessLog
from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.embeddings.pipeline import embed_queued
from reticent.embeddings.service import Embeddings
from reticent.jobs.models import Counts
from reticent.jobs.runs import ALWAYS, JobDefinition, JobRun


def embed_job(embeddings: Embeddings, access_log: AccessLog) -> JobDefinition:
    def embed(run: JobRun) -> Counts:
        model, waiting = embeddings.model_and_queue(run.database, run.tenant)
        if run.is_dry:
            return {"embedded": waiting.count()}
        with access_log.background_work(Principal.of_tenant(run.tenant), "embed"):
            return {"embedded": embed_queued(model, waiting, lambda _: run.heartbeat())}

    def tenants_waiting(database: Database) -> list[str]:
        other = embeddings.multilingual.name if embeddings.is_automatic else None
        rows = database.rows("tenants_waiting", model=embeddings.model.name, other=other)
        return [tenant for (tenant,) in rows]

    return JobDefinition("embed", ALWAYS, embed, tenants_waiting)
