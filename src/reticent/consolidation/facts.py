"""Extracts facts from messages with a language model, and stores them as keyed notes."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel

from reticent.consolidation.extraction import Fact
from reticent.consolidation.json_model import JsonModel
from reticent.core import limits
from reticent.core.access_log import AccessLog
from reticent.core.credentials import Credential
from reticent.core.escaping import escape_line, escape_list_item, wrap_in_tag
from reticent.core.fields import make_storable
from reticent.core.principal import Principal, ScopeFields
from reticent.db.database import Database, Json
from reticent.embeddings.service import Embeddings
from reticent.errors import DatabaseDown, Forbidden, InvalidInput, LimitExceeded, NotFound, Unavailable
from reticent.jobs.models import Counts
from reticent.jobs.runs import ALWAYS, JobDefinition, JobRun
from reticent.memories.drafts import Note
from reticent.memories.models import Memory
from reticent.redaction.service import Redaction
from reticent.settings import Settings

log = logging.getLogger("reticent")

_WORTH_KEEPING = "lasting facts about people and things: preferences, circumstances, plans, decisions"
_INSTRUCTIONS = """\
You keep notes for an assistant. From the numbered messages, draw what is worth keeping: {worth}.
Write each fact as one sentence that stands alone, names its subject, and is in the language of its message.
Its key names what it is about and not its value, in lower case, such as ana.home_city. A later fact with the
same key replaces it, so take a known key only for the same matter. Its sources are the numbers of its messages.
Leave out questions, guesses and small talk. If there is nothing, give an empty list."""


class _Fact(BaseModel):
    text: str
    key: str
    sources: list[int] = []


class _Facts(BaseModel):
    facts: list[_Fact]


class _QueuedMessage(NamedTuple):
    entry: int
    id: str
    text: str
    speaker: str | None
    at: datetime
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    branch: str | None
    space: int


@dataclass(frozen=True)
class FactExtractor:
    settings: Settings
    model: JsonModel
    embeddings: Embeddings
    redaction: Redaction
    access_log: AccessLog

    def job(self) -> JobDefinition:
        tenants_waiting = _tenants_waiting if self.settings.extract_facts else None
        return JobDefinition(
            "extract", ALWAYS, self._drain_queue, tenants_waiting, retry_query="retry_extraction"
        )

    def extract(
        self,
        speaker: str | None,
        texts: Sequence[str],
        known_keys: list[str],
        instructions: str | None = None,
    ) -> list[Fact]:
        """Ask the model for the facts in these messages. Nothing is stored."""
        sections = {
            "speaker": escape_line(speaker or ""),
            "known_keys": escape_line(", ".join(known_keys)),
            "messages": "\n".join(
                f"[{number}] {escape_list_item(text)}" for number, text in enumerate(texts, 1)
            ),
        }
        worth = instructions or self.settings.extract_instructions or _WORTH_KEEPING
        data = "\n".join(wrap_in_tag(tag, text) for tag, text in sections.items() if text)
        answer = self.model.ask(_INSTRUCTIONS.format(worth=worth), data, _Facts)
        return [_validate(fact, len(texts)) for fact in answer.facts]

    def _drain_queue(self, run: JobRun) -> Counts:
        """A batch that fails stays in the queue, and fails the job after the other batches have run."""
        if not self.settings.extract_facts or run.is_dry:
            return {"waiting": run.count("count_unextracted")}
        counts, failure = Counter(messages=0, facts=0, refused=0), None
        while messages := [_QueuedMessage(*row) for row in run.rows("take_unextracted")]:
            entries = [message.entry for message in messages]
            try:
                counts.update(facts=self._extract_and_store(run, messages), messages=len(messages))
            except (Forbidden, NotFound) as error:
                # The messages were forgotten meanwhile, or their branch was closed.
                log.warning(
                    "Facts were extracted from messages, but could not be stored (%s).", type(error).__name__
                )
                counts.update(refused=len(messages))
            except DatabaseDown:
                raise
            except (Unavailable, InvalidInput, LimitExceeded) as error:
                failure = error
                run.rows("extraction_failed", entries=entries)
                continue
            run.rows("extracted", entries=entries)
        if failing := run.rows("count_unextracted")[0][1]:
            raise Unavailable(f"{failing:,} messages wait to be tried again. {failure or ''}".strip())
        return dict(counts)

    def _extract_and_store(self, run: JobRun, messages: list[_QueuedMessage]) -> int:
        """The messages share an author and an audience. The access log attributes the work to that author."""
        first = messages[0]
        scope = {name: getattr(first, name) for name in ("user", "agent", "project", "chat", "branch")}
        if first.chat:
            scope["project"] = None
        principal = Principal(Credential(run.tenant), ScopeFields.of(scope), False)
        keys = [key for (key,) in run.rows("fact_keys", space=first.space, user=first.user)]
        with self.access_log.background_work(principal, "extract") as record:
            facts = self.extract(first.speaker, [message.text for message in messages], keys)
            if drafts := [_note(fact, messages).draft() for fact in facts]:
                drafts = self.redaction.apply(run.database, run.tenant, drafts)
                record.add_writes([Memory(*row) for row in run.rows("add_facts", drafts=Json(drafts))])
        self.embeddings.embed_pending(run.tenant)
        return len(drafts)


def _tenants_waiting(database: Database) -> list[str]:
    return [tenant for (tenant,) in database.rows("tenants_extracting")]


def _validate(fact: _Fact, message_count: int) -> Fact:
    text, key = make_storable(fact.text).strip(), re.sub(r"\s+", "_", make_storable(fact.key).strip().lower())
    if not (0 < len(text) <= limits.TEXT_CHARACTERS and 0 < len(key) <= limits.ID_CHARACTERS):
        raise Unavailable("The model returned a fact whose text or key is empty or too long.")
    if fact.sources and all(0 < number <= message_count for number in fact.sources):
        return Fact(text, key, sorted({number - 1 for number in fact.sources}))
    # Without valid sources, the fact derives from every message, so only those who may read them all can read it.
    return Fact(text, key, list(range(message_count)))


def _note(fact: Fact, messages: list[_QueuedMessage]) -> Note:
    return Note.of(
        {
            "text": fact.text,
            "key": fact.key,
            "type": "fact",
            "source": "extraction",
            "valid_from": messages[fact.sources[-1]].at,
            "derived_from": [messages[index].id for index in fact.sources],
        }
    )
