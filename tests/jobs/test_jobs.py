import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from reticent import Conflict, Forbidden, InvalidInput, Unavailable
from reticent.store import application_of
from tests.support import clock as clocks
from tests.support import interfaces, postgres, workers


def due(store):
    return [
        name
        for name, tenant in application_of(store).jobs.due(application_of(store).pool)
        if tenant == store.tenant
    ]


def job(store, name):
    return next(one for one in store.jobs if one.name == name)


def test_jobs_fall_due_at_their_times_and_catch_up_once_after_downtime(store, ana, clock):
    clock.set((clock.now() + timedelta(days=40)).replace(day=10, hour=1, minute=58))
    ana.remember("The first write")
    assert due(store) == []
    clock.advance(minutes=3)
    assert due(store) == ["expire"]
    clock.advance(hours=1)
    assert due(store) == ["erase", "expire", "consolidate"]
    clock.advance(days=100)
    assert due(store) == ["erase", "expire", "consolidate", "archive", "indexes", "partitions"]
    assert list(store.jobs.run()) == [one.name for one in store.jobs]
    assert due(store) == []
    assert (
        list(store.jobs.run(dry_run=True))
        == list(store.jobs.run())
        == ["embed", "language", "extract", "profile", "erase", "forget", "expire", "consolidate"]
    )


def test_job_runs_once_however_many_want_it(store, open_store, clock, monkeypatch):
    runs, may_end = [], threading.Event()
    others = [open_store(clock.url) for _ in range(3)]
    for other in others:
        workers.replace_work(monkeypatch, other, lambda run: runs.append(1) or {"ended": may_end.wait(60)})
    schedulers = [application_of(other).jobs for other in others]
    with ThreadPoolExecutor(3) as pool:
        started = [pool.submit(one.run_if_due, store.tenant, "expire") for one in schedulers]
        interfaces.wait_for(lambda: sum(one.done() for one in started) == 2)
        with pytest.raises(Conflict, match="under way"):
            store.jobs.run("expire")
        may_end.set()
    assert (schedulers[0].run_if_due(store.tenant, "expire"), runs) == (None, [1])


def test_job_of_a_worker_that_died_is_taken_over(store, ana, clock):
    ana.remember("The first write")
    clock.advance(days=1)
    application_of(store).pool.rows(
        "claim_job", tenant=store.tenant, job="expire", due_at=None, with_backoff=False
    )
    assert "expire" not in due(store)
    clock.advance(minutes=4)
    assert "expire" in due(store)


@pytest.mark.parametrize("error", [Unavailable("The disk is full."), ValueError("a secret text")])
def test_failure_is_shown_and_tried_again_and_stops_no_other_job(store, ana, clock, monkeypatch, error):
    def fail(*_):
        raise error

    ana.remember("The first write")
    workers.make_all_due(clock)
    with monkeypatch.context() as patch:
        workers.replace_work(patch, store, fail)
        with pytest.raises(Unavailable, match="The job expire failed"):
            store.jobs.run()
    failed = job(store, "expire")
    assert (failed.failures, due(store), job(store, "consolidate").counts["merges"]) == (1, [], 0)
    assert ("disk is full" in failed.error, "secret" in failed.error) == (
        isinstance(error, Unavailable),
        False,
    )
    assert application_of(store).jobs.run_if_due(store.tenant, "expire") is None
    clock.advance(minutes=6)
    assert "expire" in due(store)
    store.jobs.run("expire")
    assert (job(store, "expire").failures, job(store, "expire").error) == (0, None)


def test_dry_run_counts_and_changes_nothing(store, ana, clock):
    ana.forget(ana.remember("Gone").id)
    clock.advance(days=31)
    assert store.jobs.run(dry_run=True)["expire"] == {"expired": 0, "purged": 1}
    assert {one.started_at for one in store.jobs} == {None}
    assert store.jobs.run()["expire"] == {"expired": 0, "purged": 1}


def test_monthly_jobs_make_the_logs_next_partition_and_vacuum_what_has_changed(store, clock):
    clock.advance(days=100)
    assert [store.jobs.run("partitions")["partitions"]["added"] for _ in range(2)] == [2, 0]
    churn = """INSERT INTO reticent.tallies SELECT 0, 0, 0 FROM generate_series(1, 3000);
        DELETE FROM reticent.tallies WHERE space = 0"""
    postgres.query(clock.url, churn)
    interfaces.wait_for(lambda: store.jobs.run("indexes")["indexes"]["vacuumed"])
    assert postgres.value(clock.url, "SELECT vacuum_count FROM pg_stat_user_tables WHERE relname = 'tallies'")


def test_jobs_need_the_admin_right_and_a_known_name(store):
    with pytest.raises(InvalidInput, match="expire, consolidate"):
        store.jobs.run("sweep")
    with pytest.raises(Forbidden):
        store.authenticate(store.keys.create("plain").secret).jobs.run()


@pytest.mark.slow
def test_jobs_on_the_command_line(cli):
    assert "dry run" in cli.run("jobs", "run", "--dry-run").err
    assert cli.json("jobs", "run", "expire") == {"expire": {"expired": 0, "purged": 0}}
    assert [one["name"] for one in cli.json("jobs")["items"] if one["finished_at"]] == ["expire"]
    assert "0 2 * * *" in cli("jobs")


@pytest.fixture
def overdue(url, open_store):
    """A store whose owner is no superuser, and whose jobs have not run for over a month."""
    with postgres.hosted_database(url) as hosted, clocks.injected(hosted) as clock:
        store = open_store(hosted)
        store.scope().forget(store.scope().remember("Gone").id)
        workers.make_all_due(clock)
        yield store
        store.close()


def wait_for_all(store):
    workers.wait_for_all(store)
    assert job(store, "expire").counts["purged"] == 1


@pytest.mark.slow
def test_server_runs_the_jobs_and_ends_its_streams_when_it_stops(overdue):
    with interfaces.serving(overdue.database_url, RETICENT_SERVE_JOBS="true") as server:
        wait_for_all(overdue)
        with (
            interfaces.client(server, overdue.keys.create("k").secret) as api,
            api.stream("GET", "/v1/changes/stream?service=true") as response,
        ):
            server.process.terminate()
            assert response.read().startswith(b"id: ")
        assert server.process.wait(60) == 0


@pytest.mark.slow
def test_two_workers_run_each_job_once(overdue):
    with workers.running(overdue.database_url, 2) as said:
        wait_for_all(overdue)
    assert sorted(line.get("stage", str(line)) for line in said) == workers.SCHEDULED
