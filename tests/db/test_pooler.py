"""Behind PgBouncer in transaction mode."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support import clock as clocks
from tests.support import clusters, interfaces, postgres, texts, workers

pytestmark = pytest.mark.slow

USERS = ("ana", "ben")
OTHER_CONNECTIONS = """SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""


def test_calls_that_alternate_between_users_carry_nothing_over(open_store, empty_database):
    with clusters.pooler(empty_database, size=2) as pooled, open_store(pooled) as store:
        for user in USERS:
            store.scope(user=user).remember(f"The secret of {user}")

        def call(number):
            user = USERS[number % 2]
            return texts(store.scope(user=user).recall("secret")) == [f"The secret of {user}"]

        with ThreadPoolExecutor(8) as threads:
            assert all(threads.map(call, range(400)))
        assert postgres.value(empty_database, OTHER_CONNECTIONS) <= 2


def test_two_servers_and_two_workers_share_one_database(open_store, empty_database):
    with ExitStack() as stack:
        pooled = stack.enter_context(clusters.pooler(empty_database, size=4))
        store = stack.enter_context(open_store(pooled))
        store.scope().forget(store.scope().remember("Gone").id)
        with clocks.injected(empty_database) as clock:
            workers.make_all_due(clock)
        said = stack.enter_context(workers.running(pooled, 2))
        servers = [stack.enter_context(interfaces.serving(pooled)) for _ in range(2)]
        keys = {user: store.keys.create(user, user=user).secret for user in USERS}
        clients = {
            user: [stack.enter_context(interfaces.client(server, keys[user])) for server in servers]
            for user in USERS
        }

        def write_here_and_recall_there(number):
            user, text = USERS[number % 2], f"Secret {number} of {USERS[number % 2]}"
            here, there = clients[user][:: 1 if number % 4 < 2 else -1]
            here.post("/v1/memories", json={"text": text}).raise_for_status()
            hits = there.post("/v1/recall", json={"query": "secret", "limit": 100}).json()["hits"]
            found = [hit["memory"]["text"] for hit in hits]
            assert text in found
            assert all(one.endswith(user) for one in found)
            return postgres.value(empty_database, OTHER_CONNECTIONS + " AND application_name = 'reticent'")

        with ThreadPoolExecutor(8) as threads:
            assert 0 < max(threads.map(write_here_and_recall_there, range(80))) <= 4

        workers.wait_for_all(store)
    assert sorted(one["stage"] for one in said if one.get("tenant") == store.tenant) == workers.SCHEDULED
