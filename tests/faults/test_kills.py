import os
import signal
import sys

import psycopg
import pytest

from reticent.db import private
from tests.faults import checks, killing
from tests.faults.clients import Person
from tests.faults.processes import own_home
from tests.support import interfaces


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="PostgreSQL's processes are found in /proc")
def test_sigkill_loses_doubles_and_revives_nothing():
    counts, problems = killing.run(kills=6, seed=1)
    assert problems == []
    assert all(counts[f"kills of {victim}"] for victim in killing.VICTIMS)
    assert counts["requests failed"]
    assert counts["texts checked"]
    assert counts["people erased"]


@pytest.mark.slow
def test_checks_notice_what_is_lost_doubled_or_back(open_store, empty_database):
    store = open_store(empty_database)
    store.scope(user="p0x0").add_messages([{"content": "p0x0m0"}] * 2, session="talk")
    store.users.put("p1x0")
    erasure = store.privacy.erase(user="p1x0", immediately=True)
    store.scope(user="p1x0").remember("p1x0n0")
    people = [Person("p0x0", {"p0x0m0", "p0x0m1"}), Person("p1x0", erasure=erasure.id)]
    assert list(checks.problems(store, people)) == [
        "lost: ['p0x0m1']",
        "doubled, or never acknowledged: ['p0x0m0']",
        "p1x0 was erased, and has 2 rows",
    ]


@pytest.mark.slow
def test_server_that_is_recovering_from_a_crash_can_be_stopped():
    with own_home() as home:
        with psycopg.connect(private.ensure_running(home), autocommit=True) as connection:
            connection.execute("CREATE TABLE to_replay AS SELECT generate_series(1, 200000)")
            os.kill(connection.info.backend_pid, signal.SIGKILL)
        log = home / "postgres/server.log"
        interfaces.wait_for(lambda: "reinitializing" in log.read_text())
        assert private.stop(home)
        assert "immediate shutdown" not in log.read_text()
