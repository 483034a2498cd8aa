"""Runs every tenant's jobs when they are due. Any number of workers may share one database."""

import asyncio
import logging
from contextlib import suppress

import procrastinate
from procrastinate.jobs import Status

from reticent.errors import ReticentError
from reticent.jobs import queue, schedule

log = logging.getLogger("reticent")

_PAUSE_SECONDS = 5


def work(means: schedule.Means) -> None:
    """Return when the store is closed. An outage of the database only interrupts it."""
    while not means.stopping.is_set():
        try:
            asyncio.run(_work(queue.opened(means.database), means))
        except Exception as error:  # noqa: BLE001 - whatever the queue raises, the jobs must go on
            if not means.stopping.is_set():
                log.warning(
                    "The job queue failed, and is tried again. %s",
                    error if isinstance(error, ReticentError) else type(error).__name__,
                )
        means.stopping.wait(_PAUSE_SECONDS)


async def _work(app: procrastinate.App, means: schedule.Means) -> None:
    @app.task(name="run")
    def run(name: str, tenant: str) -> None:
        try:
            if (counts := schedule.run_if_due(means, tenant, name)) is not None:
                log.info(
                    "The job %s is done.", name, extra={"facts": {"stage": name, "tenant": tenant, **counts}}
                )
        except ReticentError as error:
            log.warning("The job %s failed, and will be tried again. %s", name, error)

    # One worker gets each minute's turn to look for what is due.
    @app.periodic(cron="* * * * *")
    @app.task(name="plan")
    async def plan(timestamp: int) -> None:
        for stalled in await app.job_manager.get_stalled_jobs():
            await app.job_manager.finish_job(stalled, Status.FAILED, delete_job=True)
        # A queueing lock would not do: the library reads a collision's detail, which row-level security hides.
        # A job that is queued twice all the same runs once, since each run claims it first.
        queued = {
            (job.task_kwargs["name"], job.task_kwargs["tenant"])
            for job in await app.job_manager.list_jobs_async(task="run")
        }
        for name, tenant in await asyncio.to_thread(schedule.due, means.database):
            if (name, tenant) not in queued:
                await run.defer_async(name=name, tenant=tenant)

    async with app.open_async():
        await plan(0)
        worker = asyncio.create_task(
            app.run_worker_async(install_signal_handlers=False, listen_notify=False, delete_jobs="always")
        )
        while not (worker.done() or means.stopping.is_set()):
            await asyncio.wait([worker], timeout=0.2)
        worker.cancel()
        with suppress(asyncio.CancelledError):
            await worker
