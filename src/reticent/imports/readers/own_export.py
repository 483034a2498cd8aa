"""Imports Reticent's own export, with its ids, versions and times."""

import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.errors import InvalidInput
from reticent.files.paths import Progress
from reticent.files.source import Source
from reticent.imports import storage
from reticent.imports.models import ImportOptions, ImportReport
from reticent.imports.readers.own_export_fields import Version, profile_of
from reticent.imports.readers.own_export_forms import recognises, records
from reticent.imports.readers.own_export_spool import Spool
from reticent.imports.readers.reimport import import_id
from reticent.imports.restoring import Item, Outcome, Profile, Restoring
from reticent.memories.drafts import Draft

__all__ = ["recognises", "restore"]

Redacted = Callable[[list[Draft]], list[Draft]]

_REDACTED_AT_ONCE = 100
_KEPT_PRIVATE = (
    "{:,} of its memories are private to their owner, who has left their chat or project, or lacks the role or "
    "clearance to write them. To share them as before, give the owner that access and import the file again."
)


@dataclass
class _Tally:
    """What one pass over the memories did, or would do. `coming` is what counts against each agent's quota."""

    imported: set[str] = field(default_factory=set)
    found: int = 0
    added: int = 0
    updated: int = 0
    narrowed: int = 0
    kept_private: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    speakers: Counter[str] = field(default_factory=Counter)
    coming: Counter[str] = field(default_factory=Counter)
    sessions: set[tuple[str | None, str | None, str]] = field(default_factory=set)
    span: list[datetime] = field(default_factory=list)

    def take(self, batch: list[Item], step: Callable[[list[Item], list[str]], list[Outcome]]) -> None:
        sources = {
            id
            for item in batch
            for version in item["versions"]
            for id in (*version["derived_from"], *version.get("tied_to", ()))
        }
        for item, outcome in zip(batch, step(batch, list(sources & self.imported)), strict=True):
            if outcome.refusal is None:
                self._count(item["versions"], outcome)
            else:
                self.skipped[outcome.refusal] += len(item["versions"])

    def _count(self, versions: list[Item], outcome: Outcome) -> None:
        latest = versions[-1]
        self.imported.add(latest["id"])
        self.found += len(versions)
        self.added += outcome.added
        self.updated += outcome.updated
        self.narrowed += outcome.is_narrowed
        self.kept_private += outcome.is_kept_private
        times = self.span + [datetime.fromisoformat(version["valid_from"]) for version in versions]
        self.span = [min(times), max(times)]
        if "speaker" in latest:
            self.speakers[latest["speaker"]] += 1
        if latest["kind"] == "message":
            chat = latest.get("chat")
            self.sessions.add((chat, None if chat else latest.get("user"), latest["session"]))
        is_gone = "forgotten_at" in latest or (latest["kind"] == "chunk" and latest["endings"])
        if outcome.added and "agent" in latest and not is_gone:
            self.coming[latest["agent"]] += 1


def restore(
    database: Database,
    principal: Principal,
    source: Source,
    options: ImportOptions,
    redacted: Redacted,
    progress: Progress,
) -> ImportReport:
    """Check all of the file, then store it in batches. The report and `progress` count versions."""
    if options.visibility is not None:
        raise InvalidInput("An export says who may read each memory. Leave out the visibility.")
    if principal.fields.branch is not None:
        raise InvalidInput("An export cannot be imported into a branch. Use a scope with none.")
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        profile, skipped = _read(source, spool, options, redacted)
        restoring = Restoring(database, principal, profile, options.tags or [], options.bring_back)
        tally = _Tally()
        for batch in spool.batches():
            tally.take(batch, restoring.check)
        id = import_id(principal, sorted(tally.imported))
        restoring.check_room(tally.coming)
        # Storing the profile would bring back an erased subject.
        is_erased = tally.skipped["erased"] + tally.skipped["forgotten"] > 0
        skipped["profile"] += not restoring.put_profile(dry_run=options.dry_run, may_create=not is_erased)
        if not options.dry_run:
            tally = _store(restoring, spool, tally.found + tally.skipped.total(), progress)
            storage.add(database, principal, id, "reticent", tally.imported)
    return ImportReport(
        format="reticent",
        found=tally.found,
        added=tally.added,
        updated=tally.updated,
        unchanged=tally.found - tally.added - tally.updated,
        skipped=dict(skipped + tally.skipped),
        speakers=dict(tally.speakers),
        sessions=len(tally.sessions),
        first_at=min(tally.span, default=None),
        last_at=max(tally.span, default=None),
        timezone="UTC",
        dry_run=options.dry_run,
        warnings=[_KEPT_PRIVATE.format(tally.kept_private)] if tally.kept_private else [],
        narrowed=tally.narrowed,
        id=id,
    )


def _read(
    source: Source, spool: Spool, options: ImportOptions, redacted: Redacted
) -> tuple[Profile | None, Counter[str]]:
    others: dict[str, dict[str, Any]] = {}
    skipped: Counter[str] = Counter()
    waiting: list[Draft] = []
    count = 0

    def set_aside() -> None:
        for version in redacted(waiting):
            spool.add(version | {"links": redacted(version["links"])} if version["links"] else version)
        waiting.clear()

    for kind, fields in records(source):
        if kind != "memory":
            others[kind] = fields
            continue
        version = Version.of(fields, named=f"memories[{count}]")
        count += 1
        if version.branch is not None:
            skipped["branch"] += 1
            continue
        skipped["withheld"] += version.withheld
        waiting.append(_draft(version, options))
        if len(waiting) == _REDACTED_AT_ONCE:
            set_aside()
    set_aside()
    skipped["withheld"] += spool.drop_headless()
    if "profile" not in others:
        return None, skipped
    return profile_of(others["export"].get("subject"), others["profile"], options.users), skipped


def _draft(version: Version, options: ImportOptions) -> Draft:
    draft = version.model_dump(exclude_none=True)
    draft.setdefault("text", "")
    draft["tags"] = list(dict.fromkeys([*version.tags, *(options.tags or ())]))
    # Whatever the file leaves out, nothing arrives unheard of. A document's first chunk stands for it.
    if not version.events and version.kind != "chunk":
        change = "created" if version.version == 1 else "modified"
        draft["events"] = [{"at": version.recorded_at, "change": change, "user": version.user}]
    for part in (draft, *draft["events"]):
        if part.get("user") in options.users:
            part["user"] = options.users[part["user"]]
    return draft


def _store(restoring: Restoring, spool: Spool, total: int, progress: Progress) -> _Tally:
    tally = _Tally()
    for batch in spool.batches(restoring.reserve_entries(len(spool))):
        tally.take(batch, restoring.store)
        progress(tally.found + tally.skipped.total(), total)
    for batch in spool.ties(tally.imported):
        named = {item["link"].get("to") if "link" in item else item["event"].get("other") for item in batch}
        tally.skipped["link"] += restoring.tie(batch, list(named & tally.imported))
    return tally
