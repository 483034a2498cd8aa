"""The monthly jobs that look after the database's tables."""

from reticent.db.pool import Pool
from reticent.jobs.models import Counts
from reticent.jobs.runs import MONTHLY, JobDefinition, JobRun


def vacuum_job(pool: Pool) -> JobDefinition:
    """Autovacuum waits for a fifth of a table to change, and index-only scans slow down well before that."""

    def vacuum(run: JobRun) -> Counts:
        tables = [table for (table,) in run.rows("stale_tables")]
        for table in () if run.is_dry else tables:
            run.heartbeat()
            with pool.direct() as connection:
                connection.execute(f"VACUUM (ANALYZE, SKIP_LOCKED) {table}")
        return {"vacuumed": len(tables)}

    return JobDefinition("indexes", MONTHLY, vacuum)


PARTITIONS_JOB = JobDefinition("partitions", MONTHLY, lambda run: {"added": run.count("add_log_partitions")})
