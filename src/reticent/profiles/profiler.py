"""Classifies users' texts as they are written or first needed, and reads profiles."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from reticent.core.call import Call
from reticent.db.database import Database, Json
from reticent.embeddings.service import Embeddings
from reticent.errors import Unavailable
from reticent.jobs.models import Counts
from reticent.jobs.runs import ALWAYS, JobDefinition, JobRun
from reticent.memories.drafts import Draft
from reticent.memories.models import Memory
from reticent.profiles.classifier import load_weights
from reticent.profiles.english import facet_patterns
from reticent.profiles.models import CORRECTED, FACETS, Facet, ProfileEntry
from reticent.profiles.statements import Spans, Utterance, find_spans, whole_text_span

# The types of note that suggest a facet. Others, such as work, often mean something else.
_HINTING_TYPES = ("allergy", "diet", "instruction", "preference")
# Other operations store notes that a model wrote.
_DIRECT_OPERATIONS = ("remember", "remember_many", "revise", "correct_profile")
# How often a read tries again to classify rows that a writer has locked, and how long it waits.
_ATTEMPTS, _PAUSE_SECONDS = 3, 0.05


@dataclass(frozen=True)
class Standing:
    """What is in every prompt: the profile's entries, newest first, with the memories they quote, and pinned notes."""

    entries: dict[str, tuple[ProfileEntry, list[Memory]]] = field(default_factory=dict)
    pinned: list[Memory] = field(default_factory=list)


@dataclass(frozen=True)
class Profiler:
    embeddings: Embeddings

    def annotate(self, call: Call, drafts: list[Draft]) -> list[Draft]:
        """Add their spans to redacted drafts or revisions, so that storing those takes no further round trip."""
        # A model may have been told what to store by a document.
        is_direct = call.operation.name in _DIRECT_OPERATIONS and call.caller.interface != "mcp"
        utterances, user = {}, call.principal.scope_value("user")
        for index, draft in enumerate(drafts):
            if not (draft.get("user") or user) or "text" not in draft:
                continue
            if draft.get("kind", "note") == "note":
                utterances[index] = Utterance(
                    draft["text"],
                    is_direct
                    and (draft.get("pinned") or draft.get("type") in (None, "instruction", "preference")),
                    [user or ""],
                    _hint(draft.get("type")),
                )
            elif draft.get("role") == "user":
                utterances[index] = Utterance(draft["text"])
        found = dict(zip(utterances, self._classify(list(utterances.values())), strict=True))
        for index in found:
            if is_direct and drafts[index].get("source") == CORRECTED and drafts[index].get("type") in FACETS:
                found[index] = whole_text_span(drafts[index]["type"], drafts[index]["text"])
        return [
            draft | {"profile_spans": found[i]} if i in found else draft for i, draft in enumerate(drafts)
        ]

    def read(
        self,
        call: Call,
        *,
        filters: dict[str, Any] | None = None,
        projects: list[str] | str | None = None,
        most: int | None = None,
        with_pinned: bool = False,
    ) -> Standing:
        """One query, unless SQL, an import or an earlier release stored texts that are not classified yet."""
        arguments = {"filters": filters or {}, "most": most, "with_pinned": with_pinned}
        rows = call.rows("read_profile", projects=projects, **arguments)
        for attempt in range(_ATTEMPTS):
            if not rows or rows[0][0]["facet"] != "behind":
                break
            time.sleep(attempt * _PAUSE_SECONDS)
            self._catch_up(call.database, call.tenant, call.rows("profile_user")[0][0])
            rows = call.rows("read_profile", projects=projects, **arguments)
        standing = Standing()
        for item, *columns in rows:
            if item["facet"] == "pinned":
                standing.pinned.append(Memory(*columns))
            elif item["facet"] != "behind":
                memory = Memory(*columns)
                sources = list(dict.fromkeys(item["sources"]))
                entry = ProfileEntry(item["id"], item["facet"], item["text"], memory.valid_from, sources)
                standing.entries.setdefault(entry.id, (entry, []))[1].append(memory)
        return standing

    def job(self) -> JobDefinition:
        def classify(run: JobRun) -> Counts:
            waiting = run.rows("users_unprofiled")
            if run.is_dry:
                return {"classified": sum(count for _, count in waiting)}
            done = (self._catch_up(run.database, run.tenant, user, run.heartbeat) for user, _ in waiting)
            return {"classified": sum(done)}

        def tenants_waiting(database: Database) -> list[str]:
            return [tenant for (tenant,) in database.rows("tenants_unprofiled")]

        return JobDefinition("profile", ALWAYS, classify, tenants_waiting)

    def _catch_up(
        self, database: Database, tenant: str, user: str, heartbeat: Callable[[], None] = lambda: None
    ) -> int:
        after = count = 0
        while rows := database.rows("unprofiled", tenant=tenant, user=user, after=after):
            heartbeat()
            utterances = [
                # It is not known who wrote such a note, so only one that is marked as lasting can instruct.
                Utterance(
                    text,
                    is_pinned or type == "instruction",
                    _with_first_names(names),
                    _hint(type, key, names),
                )
                if kind == "note"
                else Utterance(text)
                for _, text, _, kind, type, key, is_pinned, names in rows
            ]
            results = {
                str(row[0]): {"digest": row[2], "spans": spans}
                for row, spans in zip(rows, self._classify(utterances), strict=True)
            }
            count += database.value("store_profile_spans", tenant=tenant, results=Json(results))
            after = rows[-1][0]
        return count

    def _classify(self, utterances: list[Utterance]) -> list[Spans]:
        model = self.embeddings.model
        if not utterances:
            return []
        try:
            return find_spans(utterances, model if model.is_local else None, load_weights())
        except Unavailable:
            return find_spans(utterances, None, load_weights())


def _with_first_names(names: Sequence[str]) -> list[str]:
    return [*names, *(name.split(" ")[0] for name in names)]


def _hint(type: str | None, extracted_key: str | None = None, names: Sequence[str] = ()) -> Facet | None:
    """An extracted fact's key, such as ana.home_city, is in English whatever the language of its text."""
    subject, _, topic = (extracted_key or "").partition(".")
    if subject in ("user", "speaker", *(name.lower().replace(" ", "_") for name in _with_first_names(names))):
        return next(
            (
                facet
                for facet in FACETS
                if facet in facet_patterns.KEY_FACETS and facet_patterns.KEY_FACETS[facet].search(topic)
            ),
            None,
        )
    return next((facet for facet in FACETS if facet == type and type in _HINTING_TYPES), None)
