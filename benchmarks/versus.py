"""Reticent beside LangGraph's PostgresStore and mem0: one server, one model, the same data, taking turns."""

import statistics
from contextlib import ExitStack
from typing import Any

from benchmarks.bench import Server, say, settle, summary
from benchmarks.peers import System
from reticent.evaluation.cases import Case

NAMES = ("reticent", "langgraph", "mem0")
_TURN = 10
_WRITES = 200


def run(server: Server, cases: list[Case], names: tuple[str, ...] = NAMES) -> dict[str, Any]:
    with ExitStack() as stack:
        systems = [
            stack.enter_context(System(name, server.database(name + "_versus"), server.folder))
            for name in names
        ]
        loads = [
            [f"user{n}", [m.model_dump(mode="json") for m in case.messages]] for n, case in enumerate(cases)
        ]
        figures: dict[str, Any] = {}
        for system in systems:
            say(f"Loading {system.name}")
            system.each("write", [["warm", "Load the model before the clock starts."]])
            seconds = sum(seconds for seconds, _ in system.each("load", loads))
            figures[system.name] = {"loaded_per_second": sum(len(case.messages) for case in cases) / seconds}
            settle(server.database(system.name + "_versus"))

        say("Asking")
        # A question that the data repeats is asked once, so that no cache can answer it.
        asked = {
            question.text: (f"user{n}", question)
            for n, case in enumerate(cases)
            for question in case.questions
        }
        calls = [[user, question.text] for user, question in asked.values()]
        for name, results in _in_turns(systems, "recall", calls).items():
            shares = [
                len(set(found) & set(question.evidence)) / len(set(question.evidence))
                for (_, found), (_, question) in zip(results, asked.values(), strict=True)
            ]
            figures[name] |= {
                "recall": summary(s for s, _ in results),
                "recall_at_10": statistics.fmean(shares),
            }

        say("Writing")
        calls = [["user0", f"Note {n}: {m.text}"] for n, m in enumerate(cases[-1].messages[:_WRITES])]
        for name, results in _in_turns(systems, "write", calls).items():
            figures[name]["write"] = summary(seconds for seconds, _ in results)
    return figures


def _in_turns(
    systems: list[System], method: str, calls: list[list[Any]]
) -> dict[str, list[tuple[float, Any]]]:
    results: dict[str, list[tuple[float, Any]]] = {system.name: [] for system in systems}
    for turn, start in enumerate(range(0, len(calls), _TURN)):
        first = turn % len(systems)
        for system in systems[first:] + systems[:first]:
            results[system.name] += system.each(method, calls[start : start + _TURN])
    return results
