"""Imports Reticent's own export, with its ids, versions and times."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from reticent.core.call import Call
from reticent.errors import InvalidInput
from reticent.files.source import Source
from reticent.imports.models import ImportReport, ImportRequest
from reticent.imports.own_export.models import Item, Profile, Version, parse_profile
from reticent.imports.own_export.parsing import records
from reticent.imports.own_export.spool import Spool
from reticent.imports.own_export.storage import ExportStorage, Outcome
from reticent.imports.reimport import import_id
from reticent.memories.drafts import Draft
from reticent.redaction.service import Redaction

_REDACTION_BATCH = 100
_KEPT_PRIVATE = (
    "{:,} of its memories are private to their owner, who has left their chat or project, lacks the role or "
    "clearance to write them, or may not name their audience. To share them as before, give the owner that access "
    "and import the file again."
)
_LACKING_READERS = (
    "{:,} of its chat memories had readers who are not in that chat here. Anyone who is added later counts as a "
    "newcomer. To let them read as before, add them to the chat and import the file again."
)


@dataclass
class _Counts:
    """What one pass over the memories did, or would do."""

    imported: set[str] = field(default_factory=set)
    found: int = 0
    added: int = 0
    updated: int = 0
    narrowed: int = 0
    kept_private: int = 0
    lacking_readers: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    speakers: Counter[str] = field(default_factory=Counter)
    quota_by_agent: Counter[str] = field(default_factory=Counter)
    sessions: set[tuple[str | None, str | None, str]] = field(default_factory=set)
    span: list[datetime] = field(default_factory=list)

    @property
    def versions(self) -> int:
        return self.found + self.skipped.total()

    def add(self, batch: list[Item], outcomes: list[Outcome]) -> None:
        for item, outcome in zip(batch, outcomes, strict=True):
            if outcome.refusal is None:
                self._add_memory(item["versions"], outcome)
            else:
                self.skipped[outcome.refusal] += len(item["versions"])

    def _add_memory(self, versions: list[Item], outcome: Outcome) -> None:
        latest = versions[-1]
        self.imported.add(latest["id"])
        self.found += len(versions)
        self.added += outcome.added
        self.updated += outcome.updated
        self.narrowed += outcome.is_narrowed
        self.kept_private += outcome.is_kept_private
        self.lacking_readers += outcome.lacks_readers
        times = self.span + [datetime.fromisoformat(version["valid_from"]) for version in versions]
        self.span = [min(times), max(times)]
        if "speaker" in latest:
            self.speakers[latest["speaker"]] += 1
        if latest["kind"] == "message":
            chat = latest.get("chat")
            self.sessions.add((chat, None if chat else latest.get("user"), latest["session"]))
        is_gone = "forgotten_at" in latest or (latest["kind"] == "chunk" and latest["endings"])
        if outcome.added and "agent" in latest and not is_gone:
            self.quota_by_agent[latest["agent"]] += 1


@dataclass(frozen=True)
class ExportImport:
    """One import. `check` makes it. The report and the progress count versions, not memories."""

    call: Call
    request: ImportRequest
    spool: Spool
    storage: ExportStorage
    skipped: Counter[str]
    expected: _Counts
    warnings: list[str]
    left_unembedded = True

    @classmethod
    def check(
        cls, call: Call, request: ImportRequest, source: Source, spool: Spool, redaction: Redaction
    ) -> Self:
        """Read the whole file into the spool, and raise for any memory that could not be stored."""
        if request.visibility is not None:
            raise InvalidInput("An export says who may read each memory. Leave out the visibility.")
        if call.principal.fields.branch is not None:
            raise InvalidInput("An export cannot be imported into a branch. Use a scope with none.")
        profile, skipped = _fill_spool(call, request, source, spool, redaction)
        storage, expected = ExportStorage(call, request, profile), _Counts()
        for batch in spool.batches():
            expected.add(batch, storage.check_memories(batch, expected.imported))
        storage.check_quotas(expected.quota_by_agent)
        return cls(call, request, spool, storage, skipped, expected, sorted(source.warnings))

    def store(self) -> ImportReport:
        id, dry_run = import_id(self.call.principal, sorted(self.expected.imported)), self.request.dry_run
        # Creating the profile would bring back an erased subject.
        is_erased = self.expected.skipped["erased"] + self.expected.skipped["forgotten"] > 0
        has_profile = self.storage.put_profile(dry_run=dry_run, may_create=not is_erased)
        counts = self.expected if dry_run else self._store_memories(id)
        return ImportReport(
            format="reticent",
            found=counts.found,
            added=counts.added,
            updated=counts.updated,
            unchanged=counts.found - counts.added - counts.updated,
            skipped=dict(self.skipped + Counter(profile=int(not has_profile)) + counts.skipped),
            speakers=dict(counts.speakers),
            sessions=len(counts.sessions),
            first_at=min(counts.span, default=None),
            last_at=max(counts.span, default=None),
            timezone="UTC",
            dry_run=dry_run,
            warnings=self.warnings
            + ([_KEPT_PRIVATE.format(counts.kept_private)] if counts.kept_private else [])
            + ([_LACKING_READERS.format(counts.lacking_readers)] if counts.lacking_readers else []),
            narrowed=counts.narrowed,
            id=id,
        )

    def _store_memories(self, id: str) -> _Counts:
        counts = _Counts()
        # Entry numbers are reserved first so that versions keep the file's order, though sources are stored first.
        for batch in self.spool.batches(self.call.database.value("reserve_entries", count=len(self.spool))):
            counts.add(batch, self.storage.store_memories(batch, counts.imported))
            self.request.progress(counts.versions, self.expected.versions)
        for batch in self.spool.events_and_links(counts.imported):
            counts.skipped["link"] += self.storage.store_events_and_links(batch, counts.imported)
        if counts.imported:
            self.call.rows("add_to_import", id=id, format="reticent", ids=list(counts.imported))
        return counts


def _fill_spool(
    call: Call, request: ImportRequest, source: Source, spool: Spool, redaction: Redaction
) -> tuple[Profile | None, Counter[str]]:
    """Validate, redact and spool each version. Return the export's profile, and counts of what was skipped."""
    headers: dict[str, dict[str, Any]] = {}
    skipped: Counter[str] = Counter()
    pending: list[Draft] = []
    count = 0

    def redact(drafts: list[Draft]) -> list[Draft]:
        return redaction.apply(call.database, call.tenant, drafts, call.principal.scope_value("user"))

    def flush() -> None:
        for version in redact(pending):
            spool.add(version | {"links": redact(version["links"])} if version["links"] else version)
        pending.clear()

    for kind, fields in records(source):
        if kind != "memory":
            headers[kind] = fields
            continue
        version = Version.of(fields, named=f"memories[{count}]")
        count += 1
        if version.branch is not None:
            skipped["branch"] += 1
            continue
        skipped["withheld"] += version.withheld
        pending.append(_to_draft(version, request))
        if len(pending) == _REDACTION_BATCH:
            flush()
    flush()
    skipped["withheld"] += spool.drop_withheld_memories()
    if "profile" not in headers:
        return None, skipped
    return parse_profile(headers["export"].get("subject"), headers["profile"], request.users), skipped


def _to_draft(version: Version, request: ImportRequest) -> Draft:
    draft = version.model_dump(exclude_none=True)
    draft.setdefault("text", "")
    draft["tags"] = list(dict.fromkeys([*version.tags, *(request.tags or ())]))
    # Every version must appear in the change feed, even if the file has no event for it. A document's first
    # chunk has the event for all of its chunks.
    if not version.events and version.kind != "chunk":
        change = "created" if version.version == 1 else "modified"
        draft["events"] = [{"at": version.recorded_at, "change": change, "user": version.user}]
    for part in (draft, *draft["events"]):
        if part.get("user") in request.users:
            part["user"] = request.users[part["user"]]
    for part in (draft, *draft.get("source_audiences", ())):
        for people in (part.get("audience", {}), part.get("readers", {})):
            if "users" in people:
                people["users"] = [request.users.get(user, user) for user in people["users"]]
    return draft
