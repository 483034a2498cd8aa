"""Summaries of sessions, and opinions on contradictions: by a language model if extraction is on."""

import logging
from collections import Counter
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, Field

from reticent.consolidation import asking, extractive
from reticent.core.escaping import indented, speaker_name, spoken, tagged
from reticent.core.fields import storable
from reticent.core.principal import Principal
from reticent.db.database import Row
from reticent.errors import DatabaseDown, InvalidInput, Unavailable
from reticent.jobs.runs import JobRun

log = logging.getLogger("reticent")

Shape = TypeVar("Shape", bound=BaseModel)

_VERBATIM = 10
_MOST_CHARACTERS = 10_000
_BLOCKS = 8
_SUMMARISING = (
    "Summarise the messages in at most five sentences, in their language. Keep names, dates and decisions."
)
_JUDGING = "Say whether the two notes contradict each other: whether they cannot both be true at one time."


class _Summary(BaseModel):
    summary: str = Field(pattern=r"\S")


class _Opinion(BaseModel):
    contradictory: bool


class Digests(NamedTuple):
    means: asking.Means
    run: JobRun
    counts: Counter[str]

    def summarise(self, sessions: list[Row]) -> None:
        for thread, space, is_running in sessions:
            messages = self.run.rows("session_texts", thread=thread, space=space)
            texts = [text for _, _, text, _ in ((is_running and messages[:-_VERBATIM]) or messages)]
            # A model's summary rests on all that it was shown, and an extractive one on what it quotes.
            quoted = _to_show(texts) if self._has_model else []
            shown = "\n".join(
                f"- {speaker_name(messages[index][1])} said: {spoken(words)}" for index, words in quoted
            )
            if quoted and (written := self._asked(_SUMMARISING, tagged("messages", shown), _Summary)):
                text = storable(written.summary).strip()
            else:
                quoted = extractive.extract(texts)
                text = "\n".join(
                    f"{_plain_name(messages[index][1])}: {sentence}" for index, sentence in quoted
                )
            if quoted:
                self.counts["summaries"] += self.run.count(
                    "add_summary",
                    sources=list(dict.fromkeys(messages[index][0] for index, _ in quoted)),
                    text=self.means.redacted(self.run.tenant, [{"text": text}])[0]["text"],
                    facts={"messages": len(messages), "read_at": messages[0][3]},
                )

    def judge(self) -> None:
        for id, texts in self.run.rows("unjudged") if self._has_model else ():
            notes = "\n".join(tagged("note", indented(text)) for text in texts)
            if judged := self._asked(_JUDGING, notes, _Opinion):
                self.run.rows(
                    "set_opinion", id=id, opinion="contradictory" if judged.contradictory else "compatible"
                )
                self.counts["opinions"] += 1

    @property
    def _has_model(self) -> bool:
        return self.means.settings.extract_facts and not self.run.is_dry

    def _asked(self, instructions: str, data: str, shape: type[Shape]) -> Shape | None:
        self.run.go_on()
        try:
            with self.means.access_log.background_work(Principal.of_tenant(self.run.tenant), "consolidate"):
                return asking.asked(self.means, instructions, data, shape)
        except DatabaseDown:
            raise
        except (Unavailable, InvalidInput) as error:
            log.warning("Consolidation went without the model. %s", error)
            self.counts["model_failures"] += 1
            return None


def _plain_name(name: str) -> str:
    """A stored summary is not escaped, so a name must lose whatever could start another speaker's line."""
    return " ".join(name.split()).replace(": ", " ")


def _to_show(texts: list[str]) -> list[tuple[int, str]]:
    """Return all, or for a long session the most telling sentences of each part of it."""
    if sum(map(len, texts)) <= _MOST_CHARACTERS:
        return [(index, text) for index, text in enumerate(texts) if text.strip()]
    step = -(-len(texts) // _BLOCKS)
    starts = range(0, len(texts), step)
    return [
        (start + index, words)
        for start in starts
        for index, words in extractive.extract(texts[start : start + step])
    ]
