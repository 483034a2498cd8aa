"""Extracts facts from messages with a language model, and stores them as keyed notes."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from reticent.consolidation.extraction import Fact
from reticent.consolidation.fact_prompts import Extracted, KnownFact, Turn, extract_facts, find_replaced
from reticent.consolidation.json_model import JsonModel
from reticent.core.access_log import AccessLog
from reticent.core.credentials import Credential
from reticent.core.principal import Principal, ScopeFields
from reticent.core.timezones import in_zone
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


class _QueuedMessage(NamedTuple):
    entry: int
    id: str
    at: datetime
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    branch: str | None
    space: int
    timezone: str | None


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

    def preview(
        self, speaker: str | None, texts: Sequence[str], now: datetime, instructions: str | None
    ) -> list[Fact]:
        """Ask the model for the facts in these messages. Nothing is stored."""
        turns = [Turn("", speaker, text, now, True) for text in texts]
        worth = instructions or self.settings.extract_instructions
        return [found.fact for found in extract_facts(self.model, turns, [], worth)]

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
        with self.access_log.background_work(principal, "extract") as record:
            notes, shown = self._notes_from(run, messages)
            if drafts := [note.draft() for note in notes]:
                drafts = [
                    {**draft, "shown": shown}
                    for draft in self.redaction.apply(run.database, run.tenant, drafts)
                ]
                record.add_writes([Memory(*row) for row in run.rows("add_facts", drafts=Json(drafts))])
        self.embeddings.embed_pending(run.tenant)
        return len(drafts)

    def _notes_from(self, run: JobRun, messages: list[_QueuedMessage]) -> tuple[list[Note], list[str]]:
        """Return the facts, and the ids of the context that the model saw. All their readers may read that."""
        first, entries = messages[0], [message.entry for message in messages]
        zone = ZoneInfo(first.timezone) if first.timezone else UTC
        turns = [
            Turn(id, speaker, text, in_zone(at, zone), is_new)
            for id, speaker, text, at, is_new in run.rows("turns_around", entries=entries)
        ]
        shared: list[KnownFact] = []
        withheld: list[KnownFact] = []
        for id, key, text, at, is_shared in run.rows("current_facts", space=first.space, entries=entries):
            (shared if is_shared else withheld).append(KnownFact(id, key, text, in_zone(at, zone)))
        extracted = extract_facts(self.model, turns, shared, self.settings.extract_instructions)

        # The model could not reuse the key of a fact from before someone joined, so it compares those afterwards.
        keys = {fact.key for fact in shared + withheld}
        unmatched = [found.fact for found in extracted if found.fact.key not in keys]
        replaced = {}
        if unmatched and withheld:
            found_ids = find_replaced(self.model, unmatched, withheld)
            replaced = {(fact.key, fact.text): ids for fact, ids in zip(unmatched, found_ids, strict=True)}
        notes = [
            _note(found, messages, replaced.get((found.fact.key, found.fact.text), [])) for found in extracted
        ]
        return notes, [turn.id for turn in turns if not turn.is_new] + [fact.id for fact in shared]


def _tenants_waiting(database: Database) -> list[str]:
    return [tenant for (tenant,) in database.rows("tenants_extracting")]


def _note(found: Extracted, messages: list[_QueuedMessage], replaced: list[str]) -> Note:
    fact = found.fact
    return Note.of(
        {
            "text": fact.text,
            "key": fact.key,
            "type": "fact",
            "source": "extraction",
            "valid_from": messages[fact.sources[-1]].at,
            # The first source gives the fact its owner and its readers.
            "derived_from": [*(messages[index].id for index in fact.sources), *found.context],
            "supersedes": replaced,
        }
    )
