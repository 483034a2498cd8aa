"""Imports the messages and notes that a reader finds in another program's export."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from reticent.access import directory
from reticent.core.call import Call
from reticent.core.principal import Principal
from reticent.db.database import Json, run
from reticent.embeddings.service import Embeddings
from reticent.errors import Forbidden, InvalidInput
from reticent.files.source import Source
from reticent.imports.drafting import NO_OWNER, PRIVATE, Drafter
from reticent.imports.models import ImportFormat, ImportReport, ImportRequest
from reticent.imports.readers import formats
from reticent.imports.readers.records import MessageRecord, People, Skipped
from reticent.imports.reimport import Reimport, Verdict, import_id, parse_time
from reticent.imports.whatsapp_overlap import ChatMatcher
from reticent.memories import storage as memories
from reticent.memories.drafts import Draft
from reticent.redaction.service import Redaction

_BATCH_DRAFTS = 1_000
_BATCH_CHARACTERS = 2_000_000


class _Owner(NamedTuple):
    """A note's user and agent, where the file names them."""

    user: str | None = None
    agent: str | None = None


@dataclass
class _Summary:
    """What the first pass over the file found."""

    found: int = 0
    undated: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    speakers: Counter[str] = field(default_factory=Counter)
    sessions: set[str] = field(default_factory=set)
    span: tuple[datetime, datetime] | None = None
    warnings: list[str] = field(default_factory=list)
    # One draft for each owner, speaker and audience, with which to check that the scope may write for them.
    samples: dict[tuple[_Owner, str | None, str], Draft] = field(default_factory=dict)

    def add(self, owner: _Owner, draft: Draft) -> None:
        self.found += 1
        self.samples.setdefault((owner, draft.get("user"), str(draft.get("audience"))), draft)
        if speaker := draft.get("speaker") or draft.get("role") or owner.user:
            self.speakers[speaker] += 1
        if "session" in draft:
            self.sessions.add(draft["session"])
        if at := draft.get("valid_from"):
            first, last = self.span or (at, at)
            self.span = (min(first, at), max(last, at))
        elif draft["kind"] == "message":
            self.undated += 1


@dataclass
class RecordImport:
    """One import. `check` makes it."""

    call: Call
    request: ImportRequest
    parts: list[Source]
    format: ImportFormat
    embeddings: Embeddings
    redaction: Redaction
    id: str
    reimport: Reimport
    summary: _Summary = field(default_factory=_Summary)
    counts: Counter[str] = field(default_factory=Counter)
    # A later export may begin in the middle of a session, which then has another name in the store.
    stored_sessions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def check(
        cls,
        call: Call,
        request: ImportRequest,
        parts: list[Source],
        file_format: ImportFormat,
        embeddings: Embeddings,
        redaction: Redaction,
    ) -> Self:
        """Read the whole file, and raise for any record that could not be stored."""
        id = import_id(call.principal, [part.sha256() for part in parts])
        reimport = Reimport(call, request, embeddings)
        checked = cls(call, request, parts, file_format, embeddings, redaction, id, reimport)
        checked._summarize()
        for (owner, *_), draft in checked.summary.samples.items():
            writer = checked._writer_for(owner)
            memories.write(call.database, writer, checked._prepare(writer, [draft]), None, dry_run=True)
        return checked

    @property
    def left_unembedded(self) -> bool:
        return self.counts["restored"] > 0

    def store(self) -> ImportReport:
        chats = None
        if self.format == "whatsapp":
            chats = ChatMatcher.compare(
                self.call, ([draft for _, draft in batch] for batch in self._batches())
            )
        done = 0
        for batch in self._batches():
            by_owner = defaultdict(list)
            for owner, draft in batch:
                by_owner[owner].append(draft)
            for owner, drafts in by_owner.items():
                self._write(self._writer_for(owner), chats.assign(drafts) if chats else drafts)
            self.request.progress(done := done + len(batch), self.summary.found)
        return self._report(chats.warnings() if chats else [])

    def _summarize(self) -> None:
        summary, drafter = self.summary, self._new_drafter()
        for owner, draft in self._drafts(drafter, summary.skipped):
            summary.add(owner, draft)
        if not summary.found and not summary.skipped:
            raise InvalidInput(f"Read as {self.format}, it has no message and no note. Check its format.")
        if unknown := self.request.users.keys() - drafter.mapped_names:
            raise InvalidInput(
                f"{min(unknown)!r} is mapped to a user, but is not in the file. A dry run shows who is."
            )
        if drafter.kept_private:
            summary.warnings.append(
                f"{drafter.kept_private:,} of its records name an owner, and stay private to them. "
                "To share one, its owner can revise it."
            )
        if summary.undated:
            summary.warnings.append(
                f"{summary.undated:,} of its messages have no time, and are dated at the import."
                + " If a column has it, choose that for the field at."
                * (self.format in ("csv", "excel", "jsonl"))
            )
        left_out = []
        if private := summary.skipped[PRIVATE]:
            left_out.append(
                f"{private:,} of its messages are in private channels or direct messages, and were not imported. "
                "Only their members may read them, so map those people to users."
            )
        if ownerless := summary.skipped[NO_OWNER]:
            left_out.append(drafter.ownerless_warning(ownerless))
        if left_out and not summary.found and not self.request.dry_run:
            raise InvalidInput(" ".join(left_out))
        summary.warnings += left_out

    def _new_drafter(self) -> Drafter:
        user, chat = map(self.call.principal.scope_value, ("user", "chat"))
        return Drafter(self.format, self.request, not (user or chat), user)

    def _batches(self) -> Iterator[list[tuple[_Owner, Draft]]]:
        batch, characters = [], 0
        for owner, draft in self._drafts(self._new_drafter(), Counter()):
            batch.append((owner, draft))
            characters += len(draft["text"])
            if len(batch) == _BATCH_DRAFTS or characters > _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch

    def _drafts(self, drafter: Drafter, skipped: Counter[str]) -> Iterator[tuple[_Owner, Draft]]:
        for part in self.parts:
            for record in formats.READERS[self.format](part, self.request):
                if isinstance(record, Skipped):
                    skipped[record.reason] += 1
                    continue
                if isinstance(record, People):
                    drafter.note_people(record)
                    continue
                if isinstance(record, MessageRecord):
                    owner, draft = _Owner(), drafter.message(record)
                    if drafter.is_withheld(record, draft):
                        skipped[PRIVATE] += 1
                        continue
                else:
                    owner, draft = _Owner(drafter.owner_of(record), record.agent), drafter.note(record)
                if drafter.lacks_owner(record, owner.user or draft.get("user")):
                    skipped[NO_OWNER] += 1
                else:
                    yield owner, draft

    def _writer_for(self, owner: _Owner) -> Principal:
        call, user = self.call, self.call.principal.scope_value("user")
        if owner.user is not None and user is not None and user != owner.user:
            ids = {directory.user_named(call.database, call.tenant, name) for name in (owner.user, user)}
            if len(ids) > 1:
                raise Forbidden(
                    f"This export has memories of {owner.user!r}, and the scope's user may not act as them. "
                    "Import it with no user, or map each owner to a user."
                )
        agent = None if call.principal.scope_value("agent") else owner.agent
        return call.principal.with_fields(user=owner.user, agent=agent)

    def _prepare(self, writer: Principal, drafts: list[Draft]) -> list[Draft]:
        redacted = self.redaction.apply(self.call.database, writer.tenant, drafts, writer.scope_value("user"))
        # With this flag, the write leaves out a draft that was forgotten or erased, and raises no error for it.
        return [draft | {"is_imported": True} for draft in redacted]

    def _write(self, writer: Principal, drafts: list[Draft]) -> None:
        database, drafts = self.call.database, self._prepare(writer, drafts)
        verdicts = self._screen(writer, drafts)
        self.counts.update(filter(None, verdicts))
        drafts, stored_ids = self.reimport.update_stored(writer, drafts, verdicts)
        self._add_to_import(stored_ids)
        has_messages, edits = any(draft["kind"] == "message" for draft in drafts), 0
        if has_messages:
            drafts, edits = self._new_or_edited(writer, drafts)
        if not drafts or (has_messages and self.request.dry_run):
            self.counts.update(added=len(drafts) - edits, updated=edits)
            return
        if self.request.dry_run:
            written = memories.write(database, writer, drafts, None, dry_run=True)
        else:
            with self.embeddings.pipeline(database, writer.tenant) as pipeline:
                written = memories.write(database, writer, drafts, pipeline=pipeline)
                self._add_to_import([memory.id for memory in written.memories])
                pipeline.finish(written.unembedded)
        new_versions = len({text.entry for text in written.unembedded})
        updated = min(edits, new_versions)
        self.counts.update(added=new_versions - updated, updated=updated)

    def _screen(self, writer: Principal, drafts: list[Draft]) -> list[Verdict]:
        """Check each draft against what was forgotten or erased. Only those with no verdict are to be written."""
        dry_run = self.request.dry_run
        scope = writer.to_sql() | {"bring_back": self.request.bring_back, "dry_run": dry_run}
        rows = self.call.database.transact(
            lambda connection: run(connection, "screen_import", scope=scope, drafts=Json(drafts)),
            dry_run=dry_run,
        )
        return rows[0][0] or [None] * len(drafts)

    def _add_to_import(self, memory_ids: list[str]) -> None:
        if memory_ids and not self.request.dry_run:
            self.call.rows("add_to_import", id=self.id, format=self.format, ids=memory_ids)

    def _new_or_edited(self, writer: Principal, drafts: list[Draft]) -> tuple[list[Draft], int]:
        """Return the drafts to write, and how many of them are edits. An older export undoes no edit."""
        messages = [draft for draft in drafts if draft["kind"] == "message"]
        refs, owners = ([draft.get(name) for draft in messages] for name in ("ref", "user"))
        rows = self.call.database.rows("imported_messages", scope=writer.to_sql(), refs=refs, owners=owners)
        stored = {ref: (session, edited_at) for ref, session, edited_at in rows}
        for draft in messages:
            if draft["ref"] in stored:
                self.stored_sessions[draft["session"]] = stored[draft["ref"]][0]
        to_write, edits = [], 0
        for draft in drafts:
            if draft.get("ref") not in stored:
                session = self.stored_sessions.get(draft.get("session", ""))
                to_write.append(draft | {"session": session} if session else draft)
                continue
            session, edited_at = stored[draft["ref"]]
            if parse_time(draft["metadata"].get("edited_at")) > parse_time(edited_at):
                to_write.append(draft | {"session": session})
                self.reimport.updated.discard(draft["ref"])
                edits += 1
        return to_write, edits

    def _report(self, chat_warnings: list[str]) -> ImportReport:
        summary, counts, reimport = self.summary, self.counts, self.reimport
        left_out = reimport.skipped + Counter({reason: counts[reason] for reason in ("forgotten", "erased")})
        found = summary.found - left_out.total()
        added, updated = counts["added"] + counts["restored"], counts["updated"] + len(reimport.updated)
        first_at, last_at = summary.span or (None, None)
        return ImportReport(
            format=self.format,
            found=found,
            added=added,
            updated=updated,
            unchanged=found - added - updated,
            skipped=dict(summary.skipped + left_out),
            speakers=dict(summary.speakers.most_common()),
            sessions=len(summary.sessions),
            first_at=first_at,
            last_at=last_at,
            timezone=self.request.timezone,
            dry_run=self.request.dry_run,
            warnings=[
                *sorted(self.parts[0].warnings),
                *summary.warnings,
                *chat_warnings,
                *reimport.warnings(),
            ],
            narrowed=reimport.outcomes["narrowed"],
            id=self.id,
        )
