"""Loads cases, asks their questions, and reports the mean of each measure."""

import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from reticent.core.client import invoke
from reticent.embeddings import language_move
from reticent.embeddings.language import is_foreign
from reticent.evaluation import answers
from reticent.evaluation.cases import Case, Entry, Question
from reticent.evaluation.operations import check_model_is_configured
from reticent.evaluation.scoring import MEASURES, EntriesById, Outcome, recall, score_question
from reticent.scope import Scope
from reticent.store import Reticent


def evaluate(
    store: Reticent,
    cases: list[Case],
    advance: Callable[[int], object],
    *,
    with_answers: bool = False,
    follow_requests: bool = False,
    on_details: Callable[[dict[str, Any]], object] | None = None,
) -> dict[str, Any]:
    """`advance` is called with the number of entries loaded or questions asked since its last call.

    `on_details` is called with each question's scores, misses, hits and prompt.
    """
    recall(store.scope(user="nobody"), Question(text="Load the model before the clock starts."), 1)
    if with_answers:
        invoke(store, check_model_is_configured)
    outcomes: list[Outcome] = []
    judged: list[answers.JudgedAnswer] = []
    load_seconds = 0.0
    requests: Counter[str] | None = Counter() if follow_requests else None
    for number, case in enumerate(cases):
        scope = store.scope(user=f"case-{number}")
        loaded: EntriesById = {}
        for step in _steps(case):
            began = time.perf_counter()
            for id, same_memory in load(scope, step, requests).items():
                loaded.setdefault(id, []).extend(same_memory)
            load_seconds += time.perf_counter() - began
            advance(len(step.entries))
            has_foreign_text = any(is_foreign(entry.text) for entry in step.entries)
            for question in step.questions:
                # A move that is due would otherwise happen in the background, at no particular question.
                if has_foreign_text or is_foreign(question.text):
                    store.jobs.run(language_move.JOB)
                    has_foreign_text = False
                if question.is_labelled:
                    outcomes.append(score_question(scope, question, loaded))
                    if on_details:
                        on_details({"case": case.case or str(number + 1), **outcomes[-1].as_dict()})
                if with_answers and question.answer is not None:
                    judged.append(answers.answer_and_judge(store, scope, question))
                advance(1)
    entries = [entry for case in cases for entry in case.entries]
    stored = len(_with_text(entries))
    milliseconds = sorted(1000 * outcome.seconds for outcome in outcomes)
    return {
        **summarize(outcomes),
        "latency_ms": {
            "median": statistics.median(milliseconds),
            "p95": milliseconds[int(0.95 * len(milliseconds))],
        },
        "load": {"memories": stored, "seconds": load_seconds, "per_second": stored / load_seconds},
        **({"answers": answers.summarize(judged)} if with_answers else {}),
        **({} if requests is None else {"requests": dict(sorted(requests.items()))}),
        "cases": len(cases),
        "unknown_fields": sorted({name for case in cases for name in case.unknown_fields}),
        "left_out": {
            "empty_texts": len(entries) - stored,
            "questions_without_evidence": sum(len(case.questions) for case in cases) - len(outcomes),
        },
    }


def load(scope: Scope, case: Case, requests: Counter[str] | None = None) -> EntriesById:
    """Store a case, and return its entries by memory id. Entry ids are not stored, so ranking cannot use them.

    With `requests`, those in the messages are carried out, and counted there by kind and status.
    """
    messages, notes = _with_text(case.messages), _with_text(case.notes)
    added = scope.add_messages(
        (
            {
                "content": message.text,
                "role": message.role,
                "speaker": message.speaker,
                "at": message.at,
                "session": message.session,
            }
            for message in messages
        ),
        follow_requests=requests is not None,
    )
    if requests is not None:
        requests.update(f"{outcome.kind} {outcome.status}" for outcome in added.requests)
    memories = added + scope.remember_many({"text": note.text, "valid_from": note.at} for note in notes)
    loaded: EntriesById = defaultdict(list)
    for memory, entry in zip(memories, messages + notes, strict=True):
        loaded[memory.id].append(entry)
    return loaded


def summarize(outcomes: list[Outcome]) -> dict[str, Any]:
    """Return the mean of each measure, over all questions and for each type."""
    by_type = defaultdict(list)
    for outcome in outcomes:
        by_type[outcome.question.type or "all"].append(outcome)
    return {**_means(outcomes), "by_type": {name: _means(by_type[name]) for name in sorted(by_type)}}


def _steps(case: Case) -> Iterator[Case]:
    """Split a case after each message that a question follows. Notes are stored in the first step."""
    ends = {message.id: index + 1 for index, message in enumerate(case.messages)}
    questions: dict[int, list[Question]] = {len(case.messages): []}
    for question in case.questions:
        end = len(case.messages) if question.after is None else ends[question.after]
        questions.setdefault(end, []).append(question)
    start, notes = 0, case.notes
    for end in sorted(questions):
        yield Case.model_construct(messages=case.messages[start:end], notes=notes, questions=questions[end])
        start, notes = end, []


def _means(outcomes: list[Outcome]) -> dict[str, Any]:
    scores = {
        name: [outcome.scores[name] for outcome in outcomes if name in outcome.scores] for name in MEASURES
    }
    means = {name: statistics.fmean(values) if values else None for name, values in scores.items()}
    return {**means, "questions": len(outcomes)}


def _with_text(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.text.strip()]
