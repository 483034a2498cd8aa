"""Asks one question, and scores its hits and its prompt against its labels."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from reticent.core.client import invoke
from reticent.core.escaping import escape_text, escape_turn
from reticent.errors import Unavailable
from reticent.evaluation.cases import Entry, Question
from reticent.evaluation.matching import Searchable
from reticent.evaluation.operations import nearest_memories
from reticent.scope import Scope
from reticent.search.hits import Degraded, Hit, Hits

# Each measure's key in the JSON report, and its heading in the table.
MEASURES = {
    "recall_at_5": "recall@5",
    "recall_at_10": "recall@10",
    "vector_recall_at_5": "vectors@5",
    "vector_recall_at_10": "vectors@10",
    "session_recall_at_5": "sessions@5",
    "evidence_in_prompt": "evidence in prompt",
    "values_in_prompt": "values in prompt",
    "values_in_top_10": "values@10",
    "current_above_outdated": "current first",
    "deleted_in_prompt": "deleted in prompt",
    "prompt_characters": "characters",
}

_SESSIONS = 5
_HITS = 10
_HITS_FOR_SESSIONS = 200

EntriesById = dict[str, list[Entry]]


@dataclass(frozen=True)
class Outcome:
    """`scores` has only the measures that the question's labels allow. `seconds` is the time of one recall."""

    question: Question
    scores: dict[str, float]
    misses: dict[str, list[Any]]
    hits: list[dict[str, Any]]
    prompt: str
    seconds: float

    def as_dict(self) -> dict[str, Any]:
        return {
            "question": self.question.model_dump(mode="json", exclude_defaults=True),
            "scores": self.scores,
            "misses": self.misses,
            "hits": self.hits,
            "prompt": self.prompt,
        }


def score_question(scope: Scope, question: Question, loaded: EntriesById) -> Outcome:
    began = time.perf_counter()
    hits = recall(scope, question, _HITS)
    seconds = time.perf_counter() - began
    entries = {entry.id: entry for same_memory in loaded.values() for entry in same_memory}
    prompt = _build_prompt(scope, question, {entry.session for entry in entries.values()})
    in_prompt, in_hits = Searchable(prompt), [Searchable(hit.memory.text) for hit in hits]
    scores: dict[str, float] = {"prompt_characters": len(prompt)}
    misses: dict[str, list[Any]] = {}

    if evidence := list(dict.fromkeys(question.evidence)):
        scores |= _recall_scores(scope, question, hits, loaded)
        # Evidence with an empty text was never stored, and counts as missed.
        texts = {id: entries[id].text if id in entries else "" for id in evidence}
        found = _entry_ids(hits, loaded)
        misses["evidence_not_in_top_10"] = [{"id": id, "text": texts[id]} for id in texts if id not in found]
        absent = [{"id": id, "text": text} for id, text in texts.items() if text not in in_prompt]
        misses["evidence_not_in_prompt"] = absent
        scores["evidence_in_prompt"] = 1 - len(absent) / len(evidence)
    if question.values:
        misses["values_not_in_prompt"] = [value for value in question.values if value not in in_prompt]
        misses["values_not_in_top_10"] = [
            value for value in question.values if not any(value in text for text in in_hits)
        ]
        scores["values_in_prompt"] = float(not misses["values_not_in_prompt"])
        scores["values_in_top_10"] = float(not misses["values_not_in_top_10"])
    if question.outdated:
        current = _first_rank(question.values, in_hits)
        ahead = [value for value in question.outdated if _first_rank([value], in_hits) < current]
        misses["outdated_ranked_first"] = ahead
        scores["current_above_outdated"] = float(current < len(hits) and not ahead)
    if question.deleted:
        misses["deleted_in_prompt"] = [value for value in question.deleted if value in in_prompt]
        scores["deleted_in_prompt"] = float(bool(misses["deleted_in_prompt"]))

    listed = [
        {"ids": sorted(_entry_ids([hit], loaded)), "score": hit.score, "text": hit.memory.text}
        for hit in hits
    ]
    misses = {name: missed for name, missed in misses.items() if missed}
    return Outcome(question, scores, misses, listed, prompt, seconds)


def recall(scope: Scope, question: Question, limit: int) -> Hits:
    hits = scope.recall(question.text, limit=limit, now=question.at)
    _check_not_degraded(hits.degraded)
    return hits


def _build_prompt(scope: Scope, question: Question, sessions: Collection[str | None]) -> str:
    """Return the default prompt of a new conversation, without the question, which may quote a label."""
    session = "new"
    while session in sessions:
        session += "er"
    context = scope.context(question.text, session=session, now=question.at)
    _check_not_degraded(context.degraded)
    forms = (question.text, escape_text(question.text), escape_turn(question.text))
    start, form = max((context.text.rfind(form), form) for form in forms)
    return context.text if start < 0 else context.text[:start] + context.text[start + len(form) :]


def _check_not_degraded(degraded: Degraded) -> None:
    # A model that does not know the language is part of the settings.
    if degraded not in (False, "language"):
        raise Unavailable(
            f"Recall fell back to {degraded!r}, so the figures would not measure your settings. Check the "
            "embedder, the reranker and the database with: reticent doctor"
        )


def _recall_scores(scope: Scope, question: Question, hits: Hits, loaded: EntriesById) -> dict[str, float]:
    evidence = set(question.evidence)
    nearest = invoke(scope, nearest_memories, query=question.text, limit=_HITS)
    scores = {
        f"{name}_at_{count}": len(evidence & _entry_ids(ranked[:count], loaded)) / len(evidence)
        for name, ranked in (("recall", hits), ("vector_recall", nearest))
        for count in (5, _HITS)
    }
    wanted = {entry.session for entries in loaded.values() for entry in entries if entry.id in evidence}
    if wanted := wanted - {None}:
        sessions = _first_sessions(hits, loaded)
        if wanted.isdisjoint(sessions) and len(sessions) < _SESSIONS:
            sessions = _first_sessions(recall(scope, question, _HITS_FOR_SESSIONS), loaded)
        scores["session_recall_at_5"] = float(not wanted.isdisjoint(sessions))
    return scores


def _entry_ids(hits: Iterable[Hit], loaded: EntriesById) -> set[str]:
    return {entry.id for hit in hits for entry in loaded.get(hit.memory.id, ())}


def _first_sessions(hits: Hits, loaded: EntriesById) -> list[str | None]:
    sessions = (entry.session for hit in hits for entry in loaded.get(hit.memory.id, [])[:1])
    return list(dict.fromkeys(sessions))[:_SESSIONS]


def _first_rank(values: list[str], hits: list[Searchable]) -> int:
    """Return the index of the first hit that has any of the values, or the number of hits if none does."""
    return next((rank for rank, text in enumerate(hits) if any(value in text for value in values)), len(hits))
