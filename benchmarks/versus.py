"""Reticent beside its last release and its peers: one server, one model, the same data, taking turns."""

import statistics
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from benchmarks.bench import Server, say, settle, summary
from benchmarks.peers import SYSTEMS, System, database_name
from benchmarks.peers.environments import RELEASE
from reticent.evaluation.cases import Case, Entry, Question
from reticent.evaluation.matching import Searchable
from reticent.providers.o200k import O200kBase

_TURN = 10
_WRITES = 200
# More hits than any prompt has room for.
_DEEPEST = 100
_RATIOS = {
    "recall_to_langgraph": (("reticent", "recall"), ("langgraph", "recall")),
    "recall_to_release": (("reticent", "recall"), (RELEASE, "recall")),
    "context_to_recall": (("reticent", "context"), ("reticent", "recall")),
    "context_to_release": (("reticent", "context"), (RELEASE, "context")),
    "write_to_langgraph": (("reticent", "write"), ("langgraph", "write")),
}

_count_tokens = O200kBase().count
# A system's process, and the method to call in it.
Caller = tuple[System, str]


@dataclass(frozen=True)
class Asked:
    user: str
    question: Question
    messages: dict[str, Entry]

    def share_among(self, ids: Iterable[str]) -> float:
        evidence = set(self.question.evidence)
        return len(evidence.intersection(ids)) / len(evidence)

    def share_in(self, prompt: str) -> float:
        """Return the share of the evidence whose whole text is in the prompt, not counting the question."""
        before, _, after = prompt.rpartition(self.question.text)
        text = Searchable(f"{before}\n{after}")
        return self.share_among(id for id in self.question.evidence if self.messages[id].text in text)

    def fill_prompt(self, ids: list[str], budget: int) -> str:
        """Return a peer's hits in order, each whole and with its date and speaker, until one does not fit."""
        lines = []
        for message in (self.messages[id] for id in dict.fromkeys(ids)):
            date = f"[{message.at:%Y-%m-%d}] " if message.at else ""
            speaker = f"{message.speaker}: " if message.speaker else ""
            line = f"{date}{speaker}{message.text}\n"
            if (budget := budget - _count_tokens(line)) < 0:
                break
            lines.append(line)
        return "".join(lines)


def choose_questions(cases: list[Case], most: int | None = None) -> list[Asked]:
    """A question that the data repeats is asked once, so that no cache can answer it. A sample is evenly spaced."""
    by_text = {}
    for number, case in enumerate(cases):
        messages = {message.id: message for message in case.messages}
        by_text |= {q.text: Asked(f"user{number}", q, messages) for q in case.questions if q.evidence}
    asked = list(by_text.values())
    count = min(most or len(asked), len(asked))
    return [asked[index * len(asked) // count] for index in range(count)]


def run(
    server: Server, cases: list[Case], names: Sequence[str], questions: int | None = None
) -> dict[str, Any]:
    """Reticent always takes part, since each question's token budget is the size of its default prompt."""
    asked = choose_questions(cases, questions)
    urls = {
        name: server.database(database_name(name, "versus"))
        for name in SYSTEMS
        if name == "reticent" or name in names
    }
    with ExitStack() as stack:

        def start(name: str) -> System:
            system = stack.enter_context(System(name, urls[name], server.folder))
            system.each("write", [["warm", "Load the model before the clock starts."]])
            return system

        systems, figures = [], {}
        for name in urls:
            say(f"Loading {name}")
            systems.append(start(name))
            figures[name] = {"loaded_per_second": _load(systems[-1], cases)}
            settle(urls[name])

        say("Asking")
        # Prompts are built in a second process, to which each question is as new as it is to the first.
        builders = [start(name) for name in urls if SYSTEMS[name].builds_prompts]
        for name, found in _ask(systems, builders, asked).items():
            figures[name] |= found

        say("Writing")
        notes = cases[-1].messages[: min(_WRITES, len(asked))]
        calls = [["user0", f"Note {number}: {message.text}"] for number, message in enumerate(notes)]
        for (system, _), results in _in_turns([(system, "write") for system in systems], calls).items():
            figures[system.name]["write"] = summary(seconds for seconds, _ in results)
    return {"questions": len(asked), "systems": figures, "ratios": ratios(figures)}


def ratios(figures: dict[str, Any]) -> dict[str, float]:
    """Return the ratios of median times, for the systems that took part."""
    return {
        ratio: figures[name][call]["median_ms"] / figures[other][other_call]["median_ms"]
        for ratio, ((name, call), (other, other_call)) in _RATIOS.items()
        if other in figures
    }


def _load(system: System, cases: list[Case]) -> float:
    """Store each case as one user, and return the messages stored in a second."""
    calls = [[f"user{n}", [m.model_dump(mode="json") for m in case.messages]] for n, case in enumerate(cases)]
    seconds = sum(seconds for seconds, _ in system.each("load", calls))
    return sum(len(case.messages) for case in cases) / seconds


def _ask(systems: list[System], builders: list[System], asked: list[Asked]) -> dict[str, dict[str, Any]]:
    calls = [[one.user, one.question.text] for one in asked]
    callers = [(system, "recall") for system in systems] + [(system, "context") for system in builders]
    figures: dict[str, dict[str, Any]] = {system.name: {} for system in systems}
    answers = {}
    for (system, method), results in _in_turns(callers, calls).items():
        figures[system.name][method] = summary(seconds for seconds, _ in results)
        answers[system.name, method] = [answer for _, answer in results]

    budgets = [_count_tokens(prompt) for prompt in answers["reticent", "context"]]
    for system in systems:
        if SYSTEMS[system.name].builds_prompts:
            prompts = answers[system.name, "context"]
        else:
            ranked = system.each("ranked", [[*call, _DEEPEST] for call in calls])
            prompts = list(map(Asked.fill_prompt, asked, (ids for _, ids in ranked), budgets))
        figures[system.name] |= {
            "evidence_in_prompt": statistics.fmean(map(Asked.share_in, asked, prompts)),
            "prompt_tokens": statistics.fmean(map(_count_tokens, prompts)),
            "recall_at_10": statistics.fmean(map(Asked.share_among, asked, answers[system.name, "recall"])),
        }
    return figures


def _in_turns(callers: list[Caller], calls: list[list[Any]]) -> dict[Caller, list[tuple[float, Any]]]:
    results: dict[Caller, list[tuple[float, Any]]] = {caller: [] for caller in callers}
    for turn, start in enumerate(range(0, len(calls), _TURN)):
        first = turn % len(callers)
        for system, method in callers[first:] + callers[:first]:
            results[system, method] += system.each(method, calls[start : start + _TURN])
    return results
