"""What the benchmarks share: a scratch server, and the summary of a list of times."""

import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

from reticent.db import private
from reticent.evaluation.cases import Question

_TURN = 10


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._url = private.ensure_running(folder)

    def database(self, name: str, like: str = "template0") -> str:
        """Return the URL of this database, which is made on first use."""
        url = self._url.replace("@/reticent?", f"@/{name}?")
        if not sql(self._url, "SELECT 1 FROM pg_database WHERE datname = %s", name):
            sql(self._url, f"CREATE DATABASE {name} TEMPLATE {like}")
            sql(url, "CREATE EXTENSION IF NOT EXISTS vector")
        return url


@contextmanager
def scratch_server() -> Iterator[Server]:
    # By default SIGTERM skips the clean-up, and PostgreSQL would stay.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="reticent-benchmark-") as folder:
        try:
            yield Server(Path(folder))
        finally:
            private.stop(Path(folder))


def sql(url: str, statement: str, *arguments: object) -> list[tuple]:
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, arguments or None)
        return cursor.fetchall() if cursor.description else []


def settle(url: str) -> None:
    """Do now what autovacuum and the checkpointer would do in the middle of the timing."""
    sql(url, "VACUUM ANALYZE")
    sql(url, "CHECKPOINT")


def summary(seconds: Iterable[float]) -> dict[str, float]:
    ordered = sorted(1000 * each for each in seconds)
    return {"median_ms": statistics.median(ordered), "p95_ms": ordered[int(0.95 * len(ordered))]}


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def in_turns(
    calls: dict[str, Callable[[Question], Any]], questions: list[Question]
) -> dict[str, list[tuple[float, Any]]]:
    """Time each call on each question. The calls take turns, so that the machine's drift affects them alike."""
    results: dict[str, list[tuple[float, Any]]] = {name: [] for name in calls}
    for start in range(0, len(questions), _TURN):
        for name, call in calls.items():
            for question in questions[start : start + _TURN]:
                began = time.perf_counter()
                result = call(question)
                results[name].append((time.perf_counter() - began, result))
    return results
