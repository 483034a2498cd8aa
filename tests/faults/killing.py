"""Kills the server, the worker and PostgreSQL under traffic. `scripts/faults` runs it.

The seed fixes the writes, the victims, and the request at which each kill is aimed. Timing is the machine's.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir

from reticent import Reticent
from tests.faults import checks
from tests.faults.clients import STEPS, Client, Traffic
from tests.faults.processes import Program, kill_postgres, own_home
from tests.support import interfaces, postgres

VICTIMS = ("server", "worker", "postmaster", "all of PostgreSQL")
_CLIENTS = 4
# In place of waiting for hours: the scheduled jobs are due, and a dead process's claims have run out.
_JOBS_ARE_DUE = """
    INSERT INTO reticent.job_runs (tenant, job, started_at, succeeded_at)
    SELECT 'default', job, now(), now() - interval '2 days' FROM unnest('{erase,expire,consolidate}'::text[]) job
    ON CONFLICT (tenant, job) DO UPDATE SET succeeded_at = excluded.succeeded_at, leased_until = NULL, failures = 0
"""
_HAS_BEGUN = """
    SELECT leased_until IS NOT NULL OR succeeded_at > now() - interval '1 day'
    FROM reticent.job_runs WHERE job = 'consolidate'
"""
_CLAIMS_RUN_OUT = (
    "UPDATE reticent.job_runs SET leased_until = NULL; UPDATE reticent.unembedded SET due_at = now()"
)


def run(kills, seed, say=lambda line: None):
    """Return the counts and the problems."""
    with own_home() as home:
        with Reticent(home=home) as store:
            keys = {
                "writer": store.keys.create("writer", rights=["read", "write", "compliance"]).secret,
                "officer": store.keys.create("officer", rights=["compliance"]).secret,
            }
            traffic = Traffic(store.database_url, keys)
        _Killer(home, traffic, seed).run(kills, say)
        with Reticent(home=home) as store:
            postgres.query(traffic.url, _CLAIMS_RUN_OUT)
            store.jobs.run("erase")
            store.jobs.run("embed")
            problems = [*traffic.problems, *checks.problems(store, traffic.people)]
    counts = traffic.counts()
    counts["texts checked"] = sum(len(person.marks) for person in traffic.people if not person.erasure)
    counts["people erased"] = sum(bool(person.erasure) for person in traffic.people)
    return counts, problems


class _Killer:
    def __init__(self, home, traffic, seed):
        self._home = home
        self._traffic = traffic
        self._seed = seed
        self._random = random.Random(seed)
        self._server = Program(home, ["serve", "--port", "0"], r"http://[\d.:]+(?=.*\n)")
        self._worker = Program(home, ["worker"], "The worker is running")
        self._clients = []

    def run(self, kills, say):
        victims = [victim for _ in range(0, kills, 4) for victim in self._random.sample(VICTIMS, 4)][:kills]
        with ThreadPoolExecutor(_CLIENTS) as pool, ExitStack() as stack:
            for ending in (self._server.kill, self._worker.kill, self._traffic.stopping.set):
                stack.callback(ending)
            self._worker.start()
            self._start_server()
            self._clients = [pool.submit(Client(self._traffic, at, self._seed).run) for at in range(_CLIENTS)]
            for number, victim in enumerate(victims, 1):
                step = "a job" if victim == "worker" else self._random.choice(STEPS)
                self._kill(victim, step, self._random.random())
                self._traffic.events.append(f"kills of {victim}")
                say(f"{number}. {victim}, during {step}")
            self._traffic.stopping.set()
            for client in self._clients:
                client.result()
            self._worker.wait_until_ready()

    def _kill(self, victim, step, share):
        traffic = self._traffic
        # Reticent has to bring PostgreSQL back by itself, and requests have to succeed again.
        acknowledged = traffic.events.count("requests acknowledged")
        self._wait_for(lambda: traffic.events.count("requests acknowledged") > acknowledged + _CLIENTS)
        if victim == "worker":
            postgres.query(traffic.url, _JOBS_ARE_DUE)
            self._wait_for(
                lambda: self._worker.wait_until_ready() and postgres.value(traffic.url, _HAS_BEGUN)
            )
        else:
            since = time.monotonic()
            self._wait_for(lambda: traffic.begun.get(step, 0) > since)
        time.sleep(share * traffic.took.get(step, 0.05))
        if victim == "server":
            traffic.address = None
            self._server.kill()
            self._start_server()
        elif victim == "worker":
            self._worker.kill()
            self._worker.start()
        else:
            kill_postgres(self._home, whole=victim != "postmaster")

    def _wait_for(self, condition):
        def met():
            for client in self._clients:
                if client.done():
                    client.result()
            return condition()

        interfaces.wait_for(met, 300)

    def _start_server(self):
        self._server.start()
        self._traffic.address = self._server.wait_until_ready()


def main():
    parser = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    given = parser.parse_args()
    if given.kills < 1:
        parser.error("--kills must be 1 or more")
    # Neither a variable nor a .env may lead it to a database that is not its own.
    for name in [name for name in os.environ if name.upper().startswith("RETICENT_")]:
        del os.environ[name]
    print(f"seed {given.seed}", flush=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        counts, problems = run(given.kills, given.seed, lambda line: print(line, file=sys.stderr))
    for name, count in [*sorted(counts.items()), ("problems", len(problems))]:
        print(f"{count:7,} {name}")
    for problem in problems:
        print(problem)
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
