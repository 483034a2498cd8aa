"""Brings an export into a scope. The whole file is read once before any of it is stored."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from reticent.access import directory
from reticent.core.principal import Principal
from reticent.documents import storage
from reticent.documents.means import Means, moved
from reticent.embeddings.pipeline import Pipeline, embed_all
from reticent.errors import Forbidden, InvalidInput
from reticent.files import paths
from reticent.files.paths import Progress
from reticent.files.source import Source, opened
from reticent.imports import replays
from reticent.imports import storage as imports
from reticent.imports.models import ImportFormat, ImportOptions, ImportReport
from reticent.imports.readers import formats, own_export
from reticent.imports.readers.drafting import NO_OWNER, Drafter
from reticent.imports.readers.overlap import Overlap
from reticent.imports.readers.records import Said, Skipped
from reticent.imports.readers.reimport import Reimport, file_digest, import_id
from reticent.memories import storage as memories
from reticent.memories.drafts import Draft

_AT_ONCE = 1_000
# The write leaves out an imported draft that was forgotten or erased, and raises no error for it.
_IMPORTED = {"is_imported": True}

# A note's owner and agent, where the file names them.
_Place = tuple[str | None, str | None]
_OWN: _Place = (None, None)


def import_file(
    means: Means,
    principal: Principal,
    file: paths.File,
    name: str,
    options: ImportOptions,
    progress: Progress,
) -> ImportReport:
    means.embedding.prepare()
    with (
        paths.naming(name),
        opened(file, name, options.encoding) as whole,
        formats.unpacked(whole) as parts,
    ):
        if (form := formats.format_of(parts[0], options)) != "reticent":
            id, reimport = (
                import_id(principal, [file_digest(part) for part in parts]),
                Reimport(means, principal, options),
            )
            return _Import(means, principal, parts, form, options, id, reimport).run(progress)

        def redacted(drafts: list[Draft]) -> list[Draft]:
            return means.redacted(principal.tenant, drafts, principal.named("user"))

        report = own_export.restore(means.database, principal, parts[0], options, redacted, progress)
    if not options.dry_run:
        embed_all(means.embedding, means.queue(principal.tenant))
    return report


@dataclass
class _Survey:
    found: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    speakers: Counter[str] = field(default_factory=Counter)
    sessions: set[str] = field(default_factory=set)
    span: tuple[datetime, datetime] | None = None
    warnings: list[str] = field(default_factory=list)
    # One draft for each way of writing that the file needs.
    trials: dict[tuple[_Place, str | None], Draft] = field(default_factory=dict)

    def see(self, place: _Place, draft: Draft) -> None:
        self.found += 1
        self.trials.setdefault((place, draft.get("user")), draft)
        if speaker := draft.get("speaker") or draft.get("role") or place[0]:
            self.speakers[speaker] += 1
        if "session" in draft:
            self.sessions.add(draft["session"])
        if at := draft.get("valid_from"):
            first, last = self.span or (at, at)
            self.span = (min(first, at), max(last, at))


@dataclass
class _Import:
    means: Means
    principal: Principal
    parts: list[Source]
    format: ImportFormat
    options: ImportOptions
    id: str
    reimport: Reimport
    counts: Counter[str] = field(default_factory=Counter)
    # A later export may begin in the middle of a session, which then has another name in the store.
    stored_as: dict[str, str] = field(default_factory=dict)

    def run(self, progress: Progress) -> ImportReport:
        survey = self._surveyed()
        overlap = self._overlap() if self.format == "whatsapp" else None
        drafts, done = self._drafts(self._drafter(), Counter()), 0
        while batch := list(islice(drafts, _AT_ONCE)):
            by_place = defaultdict(list)
            for place, draft in batch:
                by_place[place].append(draft)
            for place, some in by_place.items():
                self._write(self._asker_in(place), overlap.told_apart(some) if overlap else some)
            progress(done := done + len(batch), survey.found)
        if self.counts["restored"] and not self.options.dry_run:
            embed_all(self.means.embedding, self.means.queue(self.principal.tenant))
        left_out = self.reimport.skipped + Counter(
            {reason: self.counts[reason] for reason in ("forgotten", "erased")}
        )
        survey.found -= left_out.total()
        survey.skipped.update(left_out)
        self.counts["added"] += self.counts["restored"]
        added, updated = self.counts["added"], self.counts["updated"] + len(self.reimport.updated)
        first_at, last_at = survey.span or (None, None)
        return ImportReport(
            self.format,
            survey.found,
            added,
            updated,
            survey.found - added - updated,
            dict(survey.skipped),
            dict(survey.speakers.most_common()),
            len(survey.sessions),
            first_at,
            last_at,
            self.options.timezone,
            self.options.dry_run,
            [
                *sorted(self.parts[0].doubts),
                *survey.warnings,
                *(overlap.doubts() if overlap else ()),
                *self.reimport.warnings(),
            ],
            self.reimport.counts["narrowed"],
            self.id,
        )

    def _surveyed(self) -> _Survey:
        survey, drafter = _Survey(), self._drafter()
        for place, draft in self._drafts(drafter, survey.skipped):
            survey.see(place, draft)
        if not survey.found and not survey.skipped:
            raise InvalidInput(f"Read as {self.format}, it has no message and no note. Check its format.")
        if unknown := self.options.users.keys() - drafter.matched:
            raise InvalidInput(
                f"{min(unknown)!r} is mapped to a user, and is not in it. --dry-run shows who is."
            )
        if ownerless := survey.skipped[NO_OWNER]:
            survey.warnings.append(drafter.how_to_name_owners(ownerless))
            if not survey.found and not self.options.dry_run:
                raise InvalidInput(survey.warnings[-1])
        for (place, _), draft in survey.trials.items():
            principal = self._asker_in(place)
            trial = self.means.redacted(principal.tenant, [draft | _IMPORTED], principal.named("user"))
            memories.write(self.means.database, principal, trial, None, dry_run=True)
        return survey

    def _overlap(self) -> Overlap:
        overlap = Overlap(self.means.database, self.principal)
        drafts = (draft for _, draft in self._drafts(self._drafter(), Counter()))
        while batch := list(islice(drafts, _AT_ONCE)):
            overlap.see(batch)
        return overlap

    def _drafter(self) -> Drafter:
        return Drafter(
            self.format, self.options, not (self.principal.named("user") or self.principal.named("chat"))
        )

    def _drafts(self, drafter: Drafter, skipped: Counter[str]) -> Iterator[tuple[_Place, Draft]]:
        for part in self.parts:
            for record in formats.READERS[self.format](part, self.options):
                if isinstance(record, Skipped):
                    skipped[record.reason] += 1
                    continue
                if isinstance(record, Said):
                    place, draft = _OWN, drafter.message(record)
                else:
                    place, draft = (drafter.owner_of(record), record.agent), drafter.note(record)
                if drafter.lacks_owner(record, place[0] or draft.get("user")):
                    skipped[NO_OWNER] += 1
                else:
                    yield place, draft

    def _asker_in(self, place: _Place) -> Principal:
        owner, agent = place
        if owner is not None and (user := self.principal.named("user")) not in (None, owner):
            ids = {
                directory.user_named(self.means.database, self.principal.tenant, one)
                for one in (owner, user or "")
            }
            if len(ids) > 1:
                raise Forbidden(
                    f"This export has memories of {owner!r}, and the scope's user may not act as them. Import it with "
                    "no user, or say whose they are with --map OWNER=USER (users)."
                )
        return moved(self.principal, user=owner, agent=None if self.principal.named("agent") else agent)

    def _screened(self, principal: Principal, drafts: list[Draft]) -> list[Draft]:
        """Count what was forgotten or erased, update what is stored, and return what may need writing."""
        means, options = self.means, self.options
        drafts = [
            draft | _IMPORTED for draft in means.redacted(principal.tenant, drafts, principal.named("user"))
        ]
        verdicts = replays.screen(
            means.database, principal, drafts, options.bring_back, dry_run=options.dry_run
        )
        self.counts.update(filter(None, verdicts))
        matched = self.reimport.match(principal, list(zip(drafts, verdicts, strict=True)))
        self._record(matched.ids)
        return matched.drafts

    def _write(self, principal: Principal, drafts: list[Draft]) -> None:
        drafts = self._screened(principal, drafts)
        means, edits = self.means, 0
        messages = [draft for draft in drafts if draft["kind"] == "message"]
        if messages:
            drafts, edits = self._unknown(
                principal, drafts, storage.imported(means.database, principal, messages)
            )
        if not drafts or (messages and self.options.dry_run):
            self.counts.update(added=len(drafts) - edits, updated=edits)
            return
        if self.options.dry_run:
            written = memories.write(means.database, principal, drafts, None, dry_run=True)
        else:
            with Pipeline(means.embedding, means.queue(principal.tenant)) as pipeline:
                written = memories.write(means.database, principal, drafts, None, pipeline.start)
                self._record([memory.id for memory in written.memories])
                pipeline.finish(written.unembedded)
        new = {text.entry for text in written.unembedded}
        updated = min(edits, len(new))
        self.counts.update(added=len(new) - updated, updated=updated)

    def _record(self, memory_ids: list[str]) -> None:
        if not self.options.dry_run:
            imports.add(self.means.database, self.principal, self.id, self.format, memory_ids)

    def _unknown(
        self, principal: Principal, drafts: list[Draft], known: dict[str, storage.Imported]
    ) -> tuple[list[Draft], int]:
        """Return those to write, and how many of them are edits. An older export undoes no edit."""
        for draft in drafts:
            if old := known.get(draft.get("ref", "")):
                self.stored_as[draft["session"]] = old.session
        wanted, edits = [], 0
        for draft in drafts:
            if (old := known.get(draft.get("ref", ""))) is None:
                wanted.append(
                    draft | ({"session": s} if (s := self.stored_as.get(draft.get("session", ""))) else {})
                )
            elif _moment(draft["metadata"].get("edited_at")) > _moment(old.edited_at):
                wanted.append(draft | {"session": old.session})
                self.reimport.updated.discard(draft["ref"])
                edits += 1
        return wanted, edits


def _moment(text: str | None) -> float:
    try:
        return datetime.fromisoformat(text or "").timestamp()
    except ValueError:
        return 0
