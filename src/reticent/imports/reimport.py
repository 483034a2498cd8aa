"""Applies a file to what earlier imports stored: it narrows audiences, and revises changed mem0 memories."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple
from uuid import UUID, uuid4

from reticent.core.call import Call
from reticent.core.fields import Audience
from reticent.core.principal import Principal
from reticent.core.validation import without_nulls
from reticent.db.database import Json
from reticent.documents.ingestion import embed_entries
from reticent.embeddings.service import Embeddings
from reticent.imports.models import ImportRequest
from reticent.memories.drafts import Draft

# Whether a record was forgotten or erased earlier, or was just restored on request. None for any other.
Verdict = Literal["forgotten", "erased", "restored"] | None
# The copy was narrowed; could not be; was already narrower than asked; or is another import's, with more or other
# readers. With the last three, the copy is for another audience, from before a newcomer, or a colleague's for the
# same readers, and the record is not written.
Outcome = Literal["narrowed", "refused", "narrower", "elsewhere", "other_audience", "withheld", "colleagues"]
_NOT_THIS_IMPORTS = ("elsewhere", "other_audience", "withheld", "colleagues")

_WARNINGS = {
    "narrower": "{} of its records were already here for fewer readers, and stay so. To share one, revise it.",
    "refused": "{} of its records were not narrowed, since this scope may not change them. Use a scope with no user.",
    "elsewhere": "{} of its records are also here from another import, for more readers, or other ones. That import is "
    "unchanged: find it in the list of imports, and narrow or forget it.",
    "other_audience": "{} of its records were already here for other readers, and stay so. Narrow or forget that "
    "import, or revise its memories.",
    "withheld": "{} of its records were imported before someone joined this chat, and stay hidden from them.",
    "colleagues": "{} of its records were already imported by someone else for the same readers, and stay theirs.",
}


class StoredCopy(NamedTuple):
    """A memory that holds an imported record. `had_text` says that one of its versions has the record's text."""

    id: str
    outcome: Outcome | None
    session: str
    visibility: str
    audience: Audience | None
    tags: list[str]
    is_forgotten: bool
    is_equal: bool
    had_text: bool
    updated_at: str | None
    revised_at: datetime | None


def import_id(principal: Principal, content: list[str]) -> str:
    """Return the same id whenever a scope imports the same content, so that a rerun continues the first import."""
    scope = [principal.scope_value(part) for part in ("user", "agent", "project", "chat")]
    identity = json.dumps([principal.tenant, principal.fields.branch, *scope, content])
    return str(UUID(bytes=hashlib.sha256(identity.encode()).digest()[:16], version=4))


def match_stored(call: Call, drafts: list[Draft], step: str | None = None) -> list[list[StoredCopy]]:
    """Return each draft's stored copies. With a `step` to undo it by, those with a wider audience get the draft's."""
    copies: list[list[StoredCopy]] = [[] for _ in drafts]
    scope = call.principal.to_sql() | {"step": step}
    rows = call.database.rows("match_import", scope=scope, drafts=Json(drafts), storing=step is not None)
    for index, id, *columns in rows:
        copies[index].append(StoredCopy(str(id), *columns))
    return copies


def _for_readers_of(draft: Draft, copy: StoredCopy) -> Draft:
    return without_nulls(
        draft | {"visibility": copy.visibility, "audience": copy.audience, "tags": copy.tags}
    )


def parse_time(text: object) -> datetime:
    """Read a time from metadata. One that is missing or invalid sorts before all others."""
    try:
        time = datetime.fromisoformat(str(text))
    except ValueError:
        time = datetime.min  # noqa: DTZ901
    return time if time.tzinfo else time.replace(tzinfo=UTC)


@dataclass
class Reimport:
    """`outcomes` counts the records by `Outcome`, and `skipped` those that were left out, by reason."""

    call: Call
    request: ImportRequest
    embeddings: Embeddings
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    # Messages are named by their refs, so that one that is both narrowed and edited counts once.
    updated: set[str] = field(default_factory=set)
    step: str = field(default_factory=lambda: str(uuid4()))

    def update_stored(
        self, writer: Principal, drafts: list[Draft], verdicts: list[Verdict]
    ) -> tuple[list[Draft], list[str]]:
        """Narrow or revise the drafts' stored copies, forgotten ones too. `writer` is the scope of their owner.

        Return the drafts that still have to be written, and the ids of the copies.
        """
        screened = [pair for pair in zip(drafts, verdicts, strict=True) if pair[1] != "erased"]
        owner = {part: name for part in ("user", "agent") if (name := writer.scope_value(part))}
        found = match_stored(
            self.call, [owner | draft for draft, _ in screened], None if self.request.dry_run else self.step
        )
        to_write, stored_ids = [], []
        for (draft, verdict), all_copies in zip(screened, found, strict=True):
            copies = [copy for copy in all_copies if copy.outcome not in _NOT_THIS_IMPORTS]
            stored_ids += [copy.id for copy in copies]
            if verdict is not None:
                continue
            outcomes = {copy.outcome for copy in all_copies if copy.outcome and not copy.is_forgotten}
            self.outcomes.update(outcomes)
            if "narrowed" in outcomes:
                self.updated.add(draft.get("ref") or copies[0].id)
            if not copies and outcomes & {"other_audience", "withheld", "colleagues"}:
                self.skipped["other audience"] += "other_audience" in outcomes
            elif (remaining := self._reconcile(writer, draft, copies) if copies else draft) is not None:
                to_write.append(remaining)
        return to_write, stored_ids

    def warnings(self) -> list[str]:
        return [
            text.format(f"{self.outcomes[name]:,}") for name, text in _WARNINGS.items() if self.outcomes[name]
        ]

    def _reconcile(self, writer: Principal, draft: Draft, copies: list[StoredCopy]) -> Draft | None:
        """Return what is left to write of a draft that has stored copies."""
        if draft["kind"] == "message":
            # In a dry run it has not moved to its new owner, and would count as new.
            if self.request.dry_run and draft["ref"] in self.updated:
                return None
            # The write finds an unreadable message with no owner only by its readers, and would store an edit apart.
            return (
                draft if "user" in draft or writer.scope_value("user") else _for_readers_of(draft, copies[-1])
            )
        live = [copy for copy in copies if not copy.is_forgotten]
        if not live and not self.request.bring_back:
            self.skipped["forgotten"] += 1
            return None
        if live and draft.get("source") == "mem0" and "mem0_id" in draft.get("metadata", ()):
            self._revise_mem0(writer, draft, copies[0].id, live)
            return None
        if any(copy.is_equal for copy in copies):
            return None
        # A row with new dates is stored again, but never for more readers than its earlier copy.
        return _for_readers_of(draft, copies[-1])

    def _revise_mem0(
        self, writer: Principal, draft: Draft, counted_as: str, copies: list[StoredCopy]
    ) -> None:
        """There may be several copies, because release 0.1.0 stored each new text as a memory of its own."""
        *outdated, newest = sorted(copies, key=lambda copy: parse_time(copy.updated_at))
        updated_at, stored_at = parse_time(draft["metadata"].get("updated_at")), parse_time(newest.updated_at)
        # An older export undoes no change. Without times, a text that the memory once had is taken to be older.
        is_later = updated_at > stored_at or (updated_at == stored_at and not newest.had_text)
        changes = {name: draft[name] for name in ("text", "metadata") if is_later}
        if is_later and draft.get("valid_from", updated_at) < updated_at <= datetime.now(UTC):
            if newest.revised_at and newest.revised_at > updated_at:
                self.skipped["diverged"] += 1
                return
            changes["valid_from"] = updated_at
        if changes:
            self.updated.add(counted_as)
        if self.request.dry_run or not (changes or outdated):
            return
        entry = self.call.database.value(
            "revise_imported",
            scope=writer.to_sql(),
            id=newest.id,
            changes=changes,
            expiry=draft.get("expires_at"),
            outdated=[copy.id for copy in outdated],
        )
        embed_entries(self.call, self.embeddings, [entry])
