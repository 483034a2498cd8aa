"""Draws facts from messages with a language model, and stores them as keyed notes."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from reticent.answers.models import Fact
from reticent.consolidation import asking
from reticent.core import limits
from reticent.core.credentials import Credential
from reticent.core.escaping import indented, one_line, tagged
from reticent.core.fields import storable
from reticent.core.principal import Principal, ScopeFields
from reticent.db.database import Database
from reticent.embeddings.queue import Queue
from reticent.errors import DatabaseDown, Forbidden, InvalidInput, LimitExceeded, NotFound, Unavailable
from reticent.jobs.runs import Counts, JobRun
from reticent.memories import storage
from reticent.memories.drafts import Note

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


class _Said(NamedTuple):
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
    visibility: str
    space: int


class Means(asking.Means, Protocol):
    @property
    def database(self) -> Database: ...

    def queue(self, tenant: str) -> Queue: ...

    def catch_up(self, tenant: str) -> bool: ...


def drawn(
    means: asking.Means, speaker: str | None, texts: Sequence[str], keys: list[str], worth: str | None
) -> list[Fact]:
    numbered = "\n".join(f"[{number}] {indented(text)}" for number, text in enumerate(texts, 1))
    parts = {
        "speaker": one_line(speaker or ""),
        "known_keys": one_line(", ".join(keys)),
        "messages": numbered,
    }
    instructions = _INSTRUCTIONS.format(worth=worth or means.settings.extract_instructions or _WORTH_KEEPING)
    found = asking.asked(
        means, instructions, "\n".join(tagged(*part) for part in parts.items() if part[1]), _Facts
    )
    facts = []
    for fact in found.facts:
        text, key = storable(fact.text).strip(), re.sub(r"\s+", "_", storable(fact.key).strip().lower())
        if not (0 < len(text) <= limits.TEXT_CHARACTERS and 0 < len(key) <= limits.ID_CHARACTERS):
            raise Unavailable("The model gave a fact with no text or no key, or with one that is too long.")
        # A fact whose sources are in doubt rests on all, so that it is never read where one of them may not be.
        is_sourced = fact.sources and all(0 < number <= len(texts) for number in fact.sources)
        facts.append(
            Fact(text, key, sorted({n - 1 for n in fact.sources}) if is_sourced else list(range(len(texts))))
        )
    return facts


def extract(means: Means, run: JobRun) -> Counts:
    """A failure leaves its messages in the queue, and fails the job once the others have had their turn."""
    if not means.settings.extract_facts or run.is_dry:
        return {"waiting": run.count("count_unextracted")}
    counts, failure = Counter(messages=0, facts=0, refused=0), None
    while messages := [_Said(*row) for row in run.rows("take_unextracted")]:
        entries = [message.entry for message in messages]
        try:
            counts.update(facts=_extract(means, run, messages), messages=len(messages))
        except (Forbidden, NotFound) as error:
            # Their writer has left the room, or they were forgotten meanwhile.
            log.warning("Facts were drawn from messages, and could not be stored (%s).", type(error).__name__)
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


def _extract(means: Means, run: JobRun, messages: list[_Said]) -> int:
    first = messages[0]
    place = {name: getattr(first, name) for name in ("user", "agent", "project", "chat", "branch")}
    principal = Principal(
        Credential(run.tenant), ScopeFields.of(place | ({"project": None} if first.chat else {})), False
    )
    keys = [key for (key,) in run.rows("fact_keys", space=first.space, user=first.user)]
    with means.access_log.background_work(principal, "extract") as access:
        drafts = [
            Note.of(
                {
                    "text": fact.text,
                    "key": fact.key,
                    "type": "fact",
                    "source": "extraction",
                    "visibility": first.visibility,
                }
                | {
                    "valid_from": messages[fact.sources[-1]].at,
                    "derived_from": [messages[n].id for n in fact.sources],
                }
            ).draft()
            for fact in drawn(means, first.speaker, [message.text for message in messages], keys, None)
        ]
        if drafts:
            written = storage.write(means.database, principal, means.redacted(run.tenant, drafts), None)
            access.wrote(written.memories)
            means.queue(run.tenant).release(written.unembedded)
    means.catch_up(run.tenant)
    return len(drafts)
