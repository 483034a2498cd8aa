"""Applies a file to what earlier imports stored: it narrows audiences, and revises changed mem0 memories."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, cast
from uuid import UUID

from reticent.core.principal import Principal
from reticent.documents import storage
from reticent.documents.means import Means
from reticent.embeddings.pipeline import Pipeline
from reticent.files.source import Source
from reticent.imports import storage as imports
from reticent.imports.models import ImportOptions
from reticent.imports.replays import Verdict
from reticent.imports.storage import StoredCopy
from reticent.memories.drafts import Draft

_NEVER = datetime.min.replace(tzinfo=UTC)
_WARNINGS = {
    "narrower": "{} of its records were already here for fewer readers, and stay so. To share one, revise it.",
    "refused": "{} of its records were not narrowed, since this scope may not change them. Use a scope with no user.",
    "elsewhere": "{} of its records are also here from another import, for more readers. That import is unchanged: "
    "find it with `imports`, and narrow or forget it.",
}


def file_digest(source: Source) -> str:
    source.file.seek(0)
    return hashlib.file_digest(cast(Any, source.file), "sha256").hexdigest()


def import_id(principal: Principal, content: list[str]) -> str:
    """Return the same id whenever a scope imports the same content, so that a rerun continues the first import."""
    place = [principal.named(part) for part in ("user", "agent", "project", "chat")]
    digest = hashlib.sha256(
        json.dumps([principal.tenant, principal.fields.branch, *place, content]).encode()
    ).digest()
    return str(UUID(bytes=digest[:16], version=4))


@dataclass
class Matched:
    """The drafts that still have to be written, and the ids of the memories that already hold the file's records."""

    drafts: list[Draft] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)


@dataclass
class Reimport:
    """`counts` has the records that were `narrowed`, and `skipped` those that were left out."""

    means: Means
    principal: Principal
    options: ImportOptions
    counts: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    # Messages are named by their refs, since one may be both narrowed and edited.
    updated: set[str] = field(default_factory=set)

    def match(self, writer: Principal, screened: list[tuple[Draft, Verdict]]) -> Matched:
        """`writer` is the scope of the drafts' owner and agent. Forgotten copies are narrowed too."""
        screened = [(draft, verdict) for draft, verdict in screened if verdict != "erased"]
        place = {part: name for part in ("user", "agent") if (name := writer.named(part))}
        drafts = [place | draft for draft, _ in screened]
        found = imports.match(self.means.database, self.principal, drafts, narrowing=not self.options.dry_run)
        matched = Matched()
        for (draft, verdict), every_copy in zip(screened, found, strict=True):
            copies = [copy for copy in every_copy if copy.outcome != "elsewhere"]
            matched.ids += [copy.id for copy in copies]
            if verdict is not None:
                continue
            outcomes = {copy.outcome for copy in every_copy if copy.outcome and not copy.is_forgotten}
            self.counts.update(outcomes)
            if "narrowed" in outcomes:
                self.updated.add(draft.get("ref") or copies[0].id)
            if (remaining := self._remaining(writer, draft, copies) if copies else draft) is not None:
                matched.drafts.append(remaining)
        return matched

    def warnings(self) -> list[str]:
        return [
            text.format(f"{self.counts[name]:,}") for name, text in _WARNINGS.items() if self.counts[name]
        ]

    def _remaining(self, writer: Principal, draft: Draft, copies: list[StoredCopy]) -> Draft | None:
        if draft["kind"] == "message":
            # In a dry run it has not moved to its new owner, and would count as new.
            return None if self.options.dry_run and draft["ref"] in self.updated else draft
        kept = [copy for copy in copies if not copy.is_forgotten]
        if not kept and not self.options.bring_back:
            self.skipped["forgotten"] += 1
            return None
        if kept and draft.get("source") == "mem0" and "mem0_id" in draft.get("metadata", ()):
            self._revise(writer, draft, copies[0].id, kept)
            return None
        if any(copy.is_equal for copy in copies):
            return None
        # A row with new dates is stored again, but never for more readers than its earlier copy.
        return draft | {"visibility": copies[-1].visibility, "tags": copies[-1].tags}

    def _revise(self, writer: Principal, draft: Draft, name: str, copies: list[StoredCopy]) -> None:
        """Bring a mem0 memory up to date. Release 0.1.0 stored each of its texts as a memory of its own."""
        *outdated, newest = sorted(copies, key=lambda copy: _moment(copy.updated_at))
        updated_at, stored_at = _moment(draft["metadata"].get("updated_at")), _moment(newest.updated_at)
        # An older export undoes no change. Without times, a text that the memory once had is taken to be older.
        is_later = updated_at > stored_at or (updated_at == stored_at and not newest.had_text)
        changes = {field: draft[field] for field in ("text", "metadata") if is_later}
        if is_later and draft.get("valid_from", updated_at) < updated_at <= datetime.now(UTC):
            if newest.revised_at and newest.revised_at > updated_at:
                self.skipped["diverged"] += 1
                return
            changes["valid_from"] = updated_at
        if changes:
            self.updated.add(name)
        if self.options.dry_run or not (changes or outdated):
            return
        means, ids = self.means, [copy.id for copy in outdated]
        entry = imports.revise(means.database, writer, newest.id, changes, draft.get("expires_at"), ids)
        with Pipeline(means.embedding, means.queue(writer.tenant)) as pipeline:
            pipeline.finish(storage.awaiting_vectors(means.database, [entry]))


def _moment(text: object) -> datetime:
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        return _NEVER
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
