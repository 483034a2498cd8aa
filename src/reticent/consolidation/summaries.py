"""Summarises sessions, and judges contradictions. A language model is used only if extraction is on."""

import logging
from collections import Counter
from dataclasses import dataclass

from pydantic import BaseModel, Field

from reticent.answers import extractive
from reticent.consolidation.json_model import JsonModel, Output
from reticent.core.access_log import AccessLog
from reticent.core.escaping import escape_list_item, escape_speaker, escape_turn, wrap_in_tag
from reticent.core.fields import make_storable
from reticent.core.principal import Principal
from reticent.db.database import Row
from reticent.errors import DatabaseDown, InvalidInput, Unavailable
from reticent.jobs.runs import JobRun
from reticent.redaction.service import Redaction

log = logging.getLogger("reticent")

# The latest messages of a running session stay out of its summary, because prompts quote them.
_VERBATIM = 10
_MAX_CHARACTERS = 10_000
_BLOCKS = 8
_SUMMARISING = (
    "Summarise the messages in at most five sentences, in their language. Keep names, dates and decisions."
)
_JUDGING = "Say whether the two notes contradict each other: whether they cannot both be true at one time."


class _Summary(BaseModel):
    summary: str = Field(pattern=r"\S")


class _Opinion(BaseModel):
    contradictory: bool


@dataclass(frozen=True)
class Summariser:
    """`model` is None if extraction is off. Without it, or when it fails, summaries are extractive."""

    model: JsonModel | None
    redaction: Redaction
    access_log: AccessLog

    def summarise(self, run: JobRun, sessions: list[Row]) -> Counter[str]:
        """Store a summary of each session, given as its thread, its space and whether it is still running."""
        counts: Counter[str] = Counter()
        for thread, space, is_running in sessions:
            messages = run.rows("session_texts", thread=thread, space=space)
            text, quoted = self._summary(run, (is_running and messages[:-_VERBATIM]) or messages, counts)
            if quoted:
                counts["summaries"] += run.count(
                    "add_summary",
                    sources=list(dict.fromkeys(messages[index][0] for index, _ in quoted)),
                    text=self.redaction.apply(run.database, run.tenant, [{"text": text}])[0]["text"],
                    facts={"messages": len(messages), "read_at": messages[0][3]},
                )
        return counts

    def judge_contradictions(self, run: JobRun) -> Counter[str]:
        """Add the model's opinion to each open review of a contradiction."""
        counts: Counter[str] = Counter()
        for id, texts in run.rows("unjudged") if self.model else ():
            notes = "\n".join(wrap_in_tag("note", escape_list_item(text)) for text in texts)
            if answer := self._ask(run, _JUDGING, notes, _Opinion, counts):
                run.rows(
                    "set_opinion", id=id, opinion="contradictory" if answer.contradictory else "compatible"
                )
                counts["opinions"] += 1
        return counts

    def _summary(
        self, run: JobRun, messages: list[Row], counts: Counter[str]
    ) -> tuple[str, list[tuple[int, str]]]:
        """Return a summary, and the passages that it is derived from: for a model's, all that the model was shown."""
        speakers, texts = [row[1] for row in messages], [row[2] for row in messages]
        if self.model and (quoted := _model_input(texts)):
            lines = (
                f"- {escape_speaker(speakers[index])} said: {escape_turn(words)}" for index, words in quoted
            )
            if answer := self._ask(
                run, _SUMMARISING, wrap_in_tag("messages", "\n".join(lines)), _Summary, counts
            ):
                return make_storable(answer.summary).strip(), quoted
        quoted = extractive.extract(texts)
        return "\n".join(f"{_plain_name(speakers[index])}: {sentence}" for index, sentence in quoted), quoted

    def _ask(
        self, run: JobRun, instructions: str, data: str, output: type[Output], counts: Counter[str]
    ) -> Output | None:
        if self.model is None or run.is_dry:
            return None
        run.heartbeat()
        try:
            with self.access_log.background_work(Principal.of_tenant(run.tenant), "consolidate"):
                return self.model.ask(instructions, data, output)
        except DatabaseDown:
            raise
        except (Unavailable, InvalidInput) as error:
            log.warning("Consolidation went without the model. %s", error)
            counts["model_failures"] += 1
            return None


def _plain_name(name: str) -> str:
    """A stored summary is not escaped, so a name must lose whatever could start another speaker's line."""
    return " ".join(name.split()).replace(": ", " ")


def _model_input(texts: list[str]) -> list[tuple[int, str]]:
    """Return all the texts with their indices. For a long session, return the key sentences of each part."""
    if sum(map(len, texts)) <= _MAX_CHARACTERS:
        return [(index, text) for index, text in enumerate(texts) if text.strip()]
    step = -(-len(texts) // _BLOCKS)
    starts = range(0, len(texts), step)
    return [
        (start + index, words)
        for start in starts
        for index, words in extractive.extract(texts[start : start + step])
    ]
