"""How a call's cost grows when a store of an awkward shape is ten times as large: `python -m benchmarks.growth`.

A shape builds its store, and then yields the calls to measure. Its stand-in embedder costs nearly nothing, so no
constant flatters the ratios.
"""

import argparse
import json
import logging
import statistics
import time
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.bench import Server, scratch_server, sql
from reticent import Reticent
from reticent.db.database import Connection
from reticent.store import application_of

Calls = Iterator[Callable[[], object]]

# The most that a call may cost at ten times the size.
ONE_MEMORY, RECALL, EVERYTHING = 2, 4, 12
_THINGS = ("roof", "boiler", "garden", "invoice", "ferry", "dentist", "piano", "ladder", "parcel", "fence")
_COUNTS = """
    SELECT sum(pg_stat_get_tuples_returned(oid)), sum(pg_stat_get_blocks_fetched(oid))
    FROM pg_class WHERE relnamespace = 'reticent'::regnamespace"""


class Shape(NamedTuple):
    calls: Callable[[Reticent, int], Calls]
    usual_size: int
    most: int


class Cost(NamedTuple):
    cpu_ms: float
    rows: int
    buffers: int


class HashingEmbedder:
    name = "hashing"

    def embed(self, texts: list[str]) -> np.ndarray:
        vectors = np.full((len(texts), 384), 0.01, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            np.add.at(vector, [zlib.crc32(word.encode()) % 384 for word in text.lower().split()], 1)
        return vectors


def _text(number: int) -> str:
    return (
        f"We talked about the {_THINGS[number % 10]} and the {_THINGS[number // 10 % 10]} with guest{number}"
    )


def _query(number: int) -> str:
    return f"What did guest{number} say about the {_THINGS[number % 10]}?"


def _join_chats(store: Reticent, size: int) -> None:
    store.users.put("ana")
    for number in range(size):
        store.chats.put(f"chat{number}", participants=["ana"])
        store.scope(user="ana", chat=f"chat{number}").add_messages([{"content": _text(number)}])


def _crowd(store: Reticent, size: int) -> list[str]:
    people = [f"user{number}" for number in range(size)]
    store.chats.put("crowd", participants=people)
    return people


def _fill_projects(store: Reticent, size: int) -> None:
    store.users.put("ana", role="employee")
    for number in range(size):
        store.projects.put(f"project{number}", members=["ana"])
        notes = ["Invoices are paid within thirty days", _text(number)]
        store.scope(user="ana", project=f"project{number}").remember_many(
            {"text": text, "visibility": "team"} for text in notes
        )


def recall_in_many_chats(store: Reticent, size: int) -> Calls:
    _join_chats(store, size)
    return (partial(store.scope(user="ana").recall, _query(number)) for number in count())


def remember_in_many_chats(store: Reticent, size: int) -> Calls:
    _join_chats(store, size)
    return (partial(store.scope(user="ana").remember, _text(number)) for number in count())


def recall_in_a_numbered_session(store: Reticent, size: int) -> Calls:
    ana = store.scope(user="ana")
    ana.add_messages(
        [{"content": f"Batch {number} of the ledger was reconciled"} for number in range(size)],
        session="ledger",
    )
    return (partial(ana.recall, f"Was batch {number} reconciled?") for number in count())


def recall_with_a_selective_where(store: Reticent, size: int) -> Calls:
    ana = store.scope(user="ana")
    ana.remember_many({"text": _text(number), "metadata": {"shelf": number}} for number in range(size))
    return (partial(ana.recall, _query(number), where={"shelf": number}) for number in count())


def revise_with_many_versions(store: Reticent, size: int) -> Calls:
    ana = store.scope(user="ana")
    id = ana.remember(_text(0)).id
    for number in range(1, size):
        ana.revise(id, _text(number))
    return (partial(ana.revise, id, _text(number)) for number in count(size))


def edit_a_message_with_many_versions(store: Reticent, size: int) -> Calls:
    def edit(number: int) -> None:
        store.scope(user="ana").add_messages([{"content": _text(number), "ref": "1"}], session="talk")

    for number in range(size):
        edit(number)
    return (partial(edit, number) for number in count(size))


def remember_under_a_much_used_key(store: Reticent, size: int) -> Calls:
    ana = store.scope(user="ana")
    for number in range(size):
        ana.remember(_text(number), key="status")
    return (partial(ana.remember, _text(number), key="status") for number in count(size))


def remember_a_long_han_text(store: Reticent, size: int) -> Calls:
    random = np.random.default_rng(0)
    while True:
        yield partial(
            store.scope(user="ana").remember, "".join(map(chr, random.integers(0x4E00, 0x6000, size)))
        )


def put_a_chat_with_many_participants(store: Reticent, size: int) -> Calls:
    people = _crowd(store, size)
    return (partial(store.chats.put, f"chat{number}", participants=people) for number in count())


def write_among_many_participants(store: Reticent, size: int) -> Calls:
    scope = store.scope(user=_crowd(store, size)[0], chat="crowd")
    return (partial(scope.add_messages, [{"content": _text(number)}]) for number in count())


def recall_among_many_participants(store: Reticent, size: int) -> Calls:
    scope = store.scope(user=_crowd(store, size)[0], chat="crowd")
    scope.add_messages([{"content": _text(number)} for number in range(100)])
    return (partial(scope.recall, _query(number)) for number in count())


def recall_in_many_projects(store: Reticent, size: int) -> Calls:
    _fill_projects(store, size)
    return (partial(store.scope(user="ana").recall, _query(number), projects="*") for number in count())


def consolidate_many_projects(store: Reticent, size: int) -> Calls:
    _fill_projects(store, size)
    while True:
        yield partial(store.jobs.run, "consolidate")


def forget_a_source_of_many_messages(store: Reticent, size: int) -> Calls:
    ana = store.scope(user="ana")
    id = ana.remember("The gate code is green").id
    ana.add_messages(
        [{"content": _text(number), "role": "assistant", "derived_from": [id]} for number in range(size)]
    )
    while True:
        yield partial(ana.forget, id)
        ana.restore(id)


SHAPES = {
    shape.calls.__name__: shape
    for shape in (
        Shape(recall_in_many_chats, 160, RECALL),
        Shape(remember_in_many_chats, 160, ONE_MEMORY),
        Shape(recall_in_a_numbered_session, 50, RECALL),
        Shape(recall_with_a_selective_where, 1600, RECALL),
        Shape(revise_with_many_versions, 50, ONE_MEMORY),
        Shape(edit_a_message_with_many_versions, 50, ONE_MEMORY),
        Shape(remember_under_a_much_used_key, 50, ONE_MEMORY),
        Shape(remember_a_long_han_text, 20_000, EVERYTHING),
        Shape(put_a_chat_with_many_participants, 500, EVERYTHING),
        Shape(write_among_many_participants, 500, ONE_MEMORY),
        Shape(recall_among_many_participants, 500, RECALL),
        Shape(recall_in_many_projects, 50, RECALL),
        Shape(consolidate_many_projects, 50, EVERYTHING),
        Shape(forget_a_source_of_many_messages, 200, EVERYTHING),
    )
}


def cost_of(store: Reticent, call: Callable[[], object]) -> Cost:
    """Return the CPU time of this process and the backend, and what that read. The store must have one connection."""

    def read_counters(connection: Connection) -> tuple[int, int, int]:
        connection.execute("SELECT pg_stat_force_next_flush()")
        return connection.info.backend_pid, *map(int, connection.execute(_COUNTS).fetchall()[0])

    def cpu_ms() -> float:
        backend = Path(f"/proc/{pid}/schedstat")
        return 1000 * time.process_time() + (
            int(backend.read_text().split()[0]) / 1e6 if backend.exists() else 0
        )

    pool = application_of(store).pool
    pid, rows, buffers = pool.attempt(read_counters)
    began = cpu_ms()
    call()
    spent = cpu_ms() - began
    _, rows_after, buffers_after = pool.attempt(read_counters)
    return Cost(spent, rows_after - rows, buffers_after - buffers)


def _measure(server: Server, name: str) -> dict[str, Any]:
    shape, medians = SHAPES[name], []
    for size in (shape.usual_size, 10 * shape.usual_size):
        url = server.database(f"{name}_{size}", like="growth")
        with Reticent(url, tenant="default", embedder=HashingEmbedder(), pool_size=1) as store:
            calls = shape.calls(store, size)
            next(calls)()
            sql(url, "VACUUM ANALYZE")
            # The first calls after that make new plans.
            skipped, measured = (0, 3) if shape.most == EVERYTHING else (7, 9)
            costs = [cost_of(store, call) for call in islice(calls, skipped + measured)][skipped:]
        medians.append(Cost(*map(statistics.median, zip(*costs, strict=True))))
    usual, large = medians
    return {
        "size": [shape.usual_size, 10 * shape.usual_size],
        **{field: [round(a, 1), round(b, 1)] for field, a, b in zip(Cost._fields, usual, large, strict=True)},
        "ratio": round(large.cpu_ms / usual.cpu_ms, 1),
        "most": shape.most,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SHAPES, action="append", help="run just this shape; repeatable")
    chosen = parser.parse_args().only or list(SHAPES)
    # The shapes name users that do not exist yet, which is a warning each time.
    logging.disable(logging.WARNING)
    with scratch_server() as scratch:
        Reticent(scratch.database("growth"), tenant="template", embedder=HashingEmbedder()).close()
        for shape_name in chosen:
            print(json.dumps({"shape": shape_name, **_measure(scratch, shape_name)}), flush=True)
