"""Loads cases, asks their questions, and scores the hits."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from reticent.core.client import invoke
from reticent.errors import Unavailable
from reticent.evaluation import answers
from reticent.evaluation.cases import Case, Entry, Question
from reticent.evaluation.operations import check_model_is_configured
from reticent.scope import Scope
from reticent.search.hits import Hits
from reticent.store import Reticent

_SESSIONS = 5
_HITS = 10
_HITS_FOR_SESSIONS = 200

EntriesById = dict[str, list[Entry]]


@dataclass(frozen=True)
class Outcome:
    type: str
    recall: float
    found_session: bool | None
    seconds: float


def evaluate(
    store: Reticent, cases: list[Case], advance: Callable[[int], object], *, with_answers: bool = False
) -> dict[str, Any]:
    """`advance` is called with the number of entries loaded or questions asked since its last call."""
    _recall(
        store.scope(user="nobody"), Question(text="Load the model before the clock starts.", evidence=[]), 1
    )
    if with_answers:
        invoke(store, check_model_is_configured)
    outcomes: list[Outcome] = []
    judged: list[answers.JudgedAnswer] = []
    load_seconds = 0.0
    for number, case in enumerate(cases):
        scope = store.scope(user=f"case-{number}")
        began = time.perf_counter()
        loaded = load(scope, case)
        load_seconds += time.perf_counter() - began
        advance(len(case.entries))
        for question in case.questions:
            if question.evidence:
                outcomes.append(_score_question(scope, question, loaded))
            if with_answers and question.answer is not None:
                judged.append(answers.answer_and_judge(store, scope, question))
            advance(1)
    by_type = defaultdict(list)
    for outcome in outcomes:
        by_type[outcome.type].append(outcome)
    entries = [entry for case in cases for entry in case.entries]
    stored = len(_with_text(entries))
    milliseconds = sorted(1000 * outcome.seconds for outcome in outcomes)
    return {
        **_scores(outcomes),
        "by_type": {name: _scores(by_type[name]) for name in sorted(by_type)},
        "latency_ms": {
            "median": statistics.median(milliseconds),
            "p95": milliseconds[int(0.95 * len(milliseconds))],
        },
        "load": {"memories": stored, "seconds": load_seconds, "per_second": stored / load_seconds},
        **({"answers": answers.summarize(judged)} if with_answers else {}),
        "cases": len(cases),
        "unknown_fields": sorted({name for case in cases for name in case.unknown_fields}),
        "left_out": {
            "empty_texts": len(entries) - stored,
            "questions_without_evidence": sum(len(case.questions) for case in cases) - len(outcomes),
        },
    }


def load(scope: Scope, case: Case) -> EntriesById:
    """Store a case, and return its entries by memory id. Entry ids are not stored, so ranking cannot use them."""
    messages, notes = _with_text(case.messages), _with_text(case.notes)
    memories = scope.add_messages(
        {
            "content": message.text,
            "role": message.role,
            "speaker": message.speaker,
            "at": message.at,
            "session": message.session,
        }
        for message in messages
    )
    memories += scope.remember_many({"text": note.text, "valid_from": note.at} for note in notes)
    loaded: EntriesById = defaultdict(list)
    for memory, entry in zip(memories, messages + notes, strict=True):
        loaded[memory.id].append(entry)
    return loaded


def _score_question(scope: Scope, question: Question, loaded: EntriesById) -> Outcome:
    began = time.perf_counter()
    hits = _recall(scope, question, _HITS)
    seconds = time.perf_counter() - began
    evidence = set(question.evidence)
    found = {entry.id for hit in hits for entry in loaded[hit.memory.id]}
    evidence_sessions = {
        entry.session for entries in loaded.values() for entry in entries if entry.id in evidence
    } - {None}
    sessions = _first_sessions(hits, loaded)
    if evidence_sessions and evidence_sessions.isdisjoint(sessions) and len(sessions) < _SESSIONS:
        sessions = _first_sessions(_recall(scope, question, _HITS_FOR_SESSIONS), loaded)
    found_session = not evidence_sessions.isdisjoint(sessions) if evidence_sessions else None
    return Outcome(question.type or "all", len(evidence & found) / len(evidence), found_session, seconds)


def _recall(scope: Scope, question: Question, limit: int) -> Hits:
    hits = scope.recall(question.text, limit=limit, now=question.at)
    if hits.degraded:
        raise Unavailable(
            "The embedder is down, so the figures would measure keyword search alone. Fix the embedder first."
        )
    return hits


def _first_sessions(hits: Hits, loaded: EntriesById) -> list[str | None]:
    return list(dict.fromkeys(loaded[hit.memory.id][0].session for hit in hits))[:_SESSIONS]


def _scores(outcomes: list[Outcome]) -> dict[str, Any]:
    sessions = [outcome.found_session for outcome in outcomes if outcome.found_session is not None]
    return {
        "recall_at_10": statistics.fmean(outcome.recall for outcome in outcomes),
        "session_recall_at_5": statistics.fmean(sessions) if sessions else None,
        "questions": len(outcomes),
    }


def _with_text(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.text.strip()]
