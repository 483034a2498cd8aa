"""How recall's time grows with the scope and with the store, and what the shortcuts of large scopes cost."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock

from benchmarks import history
from benchmarks.bench import Server, in_turns, say, settle, sql, summary
from reticent import Reticent, Scope
from reticent.evaluation.cases import Case, Question
from reticent.providers.embedding import EmbeddingModel
from reticent.search import database_search
from reticent.settings import Settings

SCOPES = {"10k": 10_000, "100k": 100_000}
_LARGE_STORE = 1_000_000
_EVERY_NTH_EXACTLY = 5

Origins = dict[str, tuple[int, str]]


def build(server: Server, cases: list[Case], filler: list[Case]) -> tuple[Origins, dict[str, Any]]:
    url, origins = server.database("scale"), {}
    with Reticent(url, tenant="default") as store:
        for name, size in SCOPES.items():
            say(f"Loading a scope of {size:,}")
            origins |= history.load(store.scope(user=name), cases, filler, size)
    settle(url)
    [(size,)] = sql(
        url,
        """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
           WHERE relkind = 'r' AND relnamespace = 'reticent'::regnamespace""",
    )
    [(text,)] = sql(url, "SELECT avg(octet_length(text)) FROM reticent.memories")
    say(f"Copying it into a store of {_LARGE_STORE:,}")
    large = server.database("scale_large", like="scale")
    history.multiply(large, _LARGE_STORE)
    settle(large)
    return origins, {"bytes_each": float(size) / sum(SCOPES.values()), "text_bytes_each": float(text)}


def run(server: Server, cases: list[Case], origins: Origins) -> dict[str, Any]:
    # A question that the data repeats is asked once, so that no cache can answer it.
    asked = list({q.text: (number, q) for number, case in enumerate(cases) for q in case.questions}.values())
    with ExitStack() as stack:
        scopes = {
            name: stack.enter_context(Reticent(server.database(database), tenant="default")).scope(user=user)
            for name, database, user in (
                ("10k", "scale", "10k"),
                ("10k_in_1m", "scale_large", "10k"),
                ("100k", "scale", "100k"),
            )
        }
        figures: dict[str, Any] = {name: {"first_ms": _warm(scope)} for name, scope in scopes.items()}
        embedding = EmbeddingModel(Settings.of({}))
        calls: dict[str, Callable[[Question], Any]] = {
            "embedding": lambda question: embedding.queries([question.text]),
            **{name: _asking(scope) for name, scope in scopes.items()},
        }
        say("Asking")
        results = in_turns(calls, [question for _, question in asked])
        for name, timed in results.items():
            figures[name] = figures.get(name, {}) | summary(seconds for seconds, _ in timed)

        say("Searching exactly")
        for name in SCOPES:
            found = [ids for _, ids in results[name]]
            figures[name]["recall_at_10"] = statistics.fmean(
                len({(number, id) for id in question.evidence} & {origins.get(id) for id in ids})
                / len(set(question.evidence))
                for (number, question), ids in zip(asked, found, strict=True)
            )
            sample = list(zip(asked, found, strict=True))[::_EVERY_NTH_EXACTLY]
            for label, shortcut in (
                (
                    "same_as_without_sketch",
                    mock.patch.object(database_search.BinaryIndexes, "get", return_value=None),
                ),
                ("same_as_ranking_all", mock.patch.object(database_search, "WHOLE_SCOPE", _LARGE_STORE)),
            ):
                with shortcut:
                    figures[name][label] = statistics.fmean(
                        len(set(ids) & set(calls[name](question))) / len(ids) for (_, question), ids in sample
                    )
    return figures


def _asking(scope: Scope) -> Callable[[Question], list[str]]:
    return lambda question: [hit.memory.id for hit in scope.recall(question.text, now=question.at)]


def _warm(scope: Scope) -> float:
    """Return the milliseconds of a recall that has no binary index yet, and wait for the index."""
    # Stores in one process share the loaded model.
    EmbeddingModel(Settings.of({})).prepare()
    scope.messages()
    began = time.perf_counter()
    scope.recall("What is new in the garden?")
    first = 1000 * (time.perf_counter() - began)
    for number in range(30):
        scope.recall(f"Who came to dinner on day {number}?")
        time.sleep(0.05)
    return first
