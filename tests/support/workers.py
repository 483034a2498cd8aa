"""Real `reticent worker` processes, and the scheduled jobs that they run."""

import json
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta

from reticent.store import application_of
from tests.support import interfaces

SCHEDULED = ["archive", "consolidate", "erase", "expire", "indexes", "partitions"]


def replace_work(monkeypatch, store, work):
    """Make this store's job `expire` call another function."""
    definitions = application_of(store).jobs.definitions
    monkeypatch.setitem(definitions, "expire", replace(definitions["expire"], work=work))


def make_all_due(clock):
    """Stop far from the minute at which any job falls due again, or it would rightly run twice."""
    clock.set((clock.now() + timedelta(days=70)).replace(day=10, hour=12, minute=35))


def wait_for_all(store):
    interfaces.wait_for(lambda: all(one.finished_at for one in store.jobs if one.name in SCHEDULED))
    assert {one.error for one in store.jobs} == {None}


@contextmanager
def running(url, count):
    """Yield a list that holds what the workers logged, once the block has ended and stopped them."""
    env, said = {"RETICENT_DATABASE_URL": url, "RETICENT_LOG_LEVEL": "info"}, []
    with ExitStack() as stack:
        started = [
            stack.enter_context(interfaces.started([*interfaces.RETICENT, "worker"], **env))
            for _ in range(count)
        ]
        for process, log in started:
            interfaces.wait_until_ready(process, log, "is running")
        yield said
        for process, log in started:
            process.terminate()
            assert process.wait(60) == 0, log.read_text()
            said += [json.loads(line) for line in log.read_text().splitlines() if "is running" not in line]
