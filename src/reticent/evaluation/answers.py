"""Answer accuracy: the configured model answers from memory, and then judges its answer against the reference."""

import statistics
from dataclasses import dataclass
from typing import Any

from reticent.core.client import invoke
from reticent.core.fields import make_storable
from reticent.errors import Unavailable
from reticent.evaluation.cases import Question
from reticent.evaluation.operations import judge
from reticent.scope import Scope
from reticent.store import Reticent

_MEMORIES = 10


@dataclass(frozen=True)
class JudgedAnswer:
    """`is_correct` is None if the judge gave no verdict."""

    is_correct: bool | None
    prompt_tokens: int
    cost: float | None
    model: str


def answer_and_judge(store: Reticent, scope: Scope, question: Question) -> JudgedAnswer:
    answer = scope.ask(
        question.text,
        now=question.at,
        limit=_MEMORIES,
        session="questions",
        store=False,
        follow_requests=False,
    )
    texts = {"question": question.text, "reference": str(question.answer), "answer": answer.text}
    try:
        verdict: bool | None = invoke(
            store, judge, **{name: make_storable(text) for name, text in texts.items()}
        )
    except Unavailable:
        verdict = None
    return JudgedAnswer(verdict, answer.prompt_tokens, answer.cost, answer.model)


def summarize(answers: list[JudgedAnswer]) -> dict[str, Any]:
    verdicts = [answer.is_correct for answer in answers if answer.is_correct is not None]
    costs = [answer.cost for answer in answers]
    return {
        "accuracy": statistics.fmean(verdicts) if verdicts else None,
        "judged": len(verdicts),
        "without_verdict": len(answers) - len(verdicts),
        "mean_prompt_tokens": statistics.fmean(answer.prompt_tokens for answer in answers)
        if answers
        else None,
        "answering_cost": None if None in costs else sum(filter(None, costs)),
        "models": sorted({answer.model for answer in answers}),
    }
