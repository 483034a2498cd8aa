"""TRANSITIONAL: the doctor must use the service `jobs`: `statuses(database, tenant)` and `due(database, late_by)`."""

from reticent.jobs.models import Job

JOBS = {}


def listed(database, tenant):
    return [Job(name, "", *rest) for name, *rest in database.rows("job_runs", tenant=tenant)]
