"""Erasure, legal holds and exports: `store.privacy`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypedDict, Unpack

from reticent.access import directory
from reticent.core.caller import Caller
from reticent.core.fields import Flag, Framework, MemoryId, Right
from reticent.core.paging import Page
from reticent.core.validation import checked, own_arguments
from reticent.errors import Conflict, Forbidden, Unavailable
from reticent.jobs.runs import Interrupted, JobRun
from reticent.privacy import export_files, links, purging, subjects
from reticent.privacy.erasures import Erasures
from reticent.privacy.export import Export
from reticent.privacy.models import (
    Erasure,
    ErasurePreview,
    ErasureQuery,
    ErasureRequest,
    ErasureStatus,
    ExportFormat,
    ExportLink,
    ExportRequest,
    Hold,
    HoldRequest,
    MentionErasure,
    OneStepErasure,
    Receipt,
    Selection,
    Subject,
)

_List = list


class SubjectArguments(TypedDict, total=False):
    """Exactly one of these."""

    user: str | None
    agent: str | None
    project: str | None
    chat: str | None


class SelectionArguments(SubjectArguments, total=False):
    types: Sequence[str] | None
    older_than_days: int | None
    confidence_below: float | None
    other_names: Sequence[str] | None


class ErasureArguments(SelectionArguments, total=False):
    reason: str | None
    legal_basis: str | None
    framework: Framework | None


class ExportArguments(SubjectArguments, total=False):
    format: ExportFormat
    with_access: bool


class Privacy:
    """A user may preview and request their own erasure, and export their own. The rest needs the right `compliance`."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._credential = caller.credential

    def preview(self, **selection: Unpack[SelectionArguments]) -> ErasurePreview:
        """Count what an erasure would take."""
        with self._caller.doing("privacy.preview", "write", "compliance"):
            self._check_may_ask(wanted := Selection.of(selection, named="The erasure"))
            preview = self._erasures.preview(wanted, with_mentions=self._is_officer)
            return preview if self._is_officer else replace(preview, hold=None)

    def request(self, **request: Unpack[ErasureArguments]) -> Erasure:
        """Ask for an erasure, with a `reason` and a `legal_basis`. Nothing goes until it is approved and executed."""
        with self._caller.doing("privacy.request", "write", "compliance") as access:
            self._check_may_ask(wanted := ErasureRequest.of(request))
            erasure = self._erasures.request(wanted)
            access.subject = erasure.id
            return erasure

    def approve(self, id: str) -> Erasure:
        """Approve a request that another credential made."""
        with self._handling("approve", id) as id:
            return self._erasures.step("decide", id, approving=True, alone=False)

    def reject(self, id: str) -> Erasure:
        """Turn down a request that has not been executed."""
        with self._handling("reject", id) as id:
            return self._erasures.step("decide", id, approving=False, alone=False)

    def execute(self, id: str, *, immediately: bool = False) -> Erasure:
        """Hide all that an approved request takes. It is purged after 30 days, or `immediately`."""
        with self._handling("execute", id) as id:
            self._erasures.step("execute", id, immediately=checked(Flag, immediately, "immediately"))
            return self._carried_on(id, immediately)

    def restore(self, id: str) -> Erasure:
        """Undo `execute`, before the purge."""
        with self._handling("restore", id) as id:
            erasure = self._erasures.step("restore", id)
        self._caller.runtime.catch_up(self._credential.tenant)
        return erasure

    def erase(self, *, immediately: bool = False, **request: Unpack[ErasureArguments]) -> Erasure:
        """Request, approve and execute in one step. Only the database's own credentials may."""
        with self._caller.doing("privacy.erase", "compliance") as access:
            self._credential.require_database()
            self._check_exists(wanted := OneStepErasure.of(request, named="The erasure"))
            access.subject = id = self._erasures.all_steps(
                wanted, checked(Flag, immediately, "immediately")
            ).id
            return self._carried_on(id, immediately)

    def erase_mentions(self, id: str, memories: Sequence[str], *, immediately: bool = False) -> Erasure:
        """Erase these of an executed erasure's `mentions`. Returns a new erasure, with its own restore and receipt."""
        with self._handling("erase_mentions", id) as id:
            wanted = MentionErasure.of({"memories": memories, "immediately": immediately})
            return self._carried_on(self._erasures.erase_mentions(id, wanted).id, wanted.immediately)

    def get(self, id: str) -> Erasure:
        """Return a request."""
        with self._caller.doing("privacy.get", "read", "compliance"):
            return self._shown(self._erasures.get(checked(MemoryId, id, "id"), self._whose(None)))

    def list(
        self,
        *,
        status: ErasureStatus | None = None,
        user: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[Erasure]:
        """Return a page of the requests, newest first. Without the right `compliance`, only one user's."""
        given = own_arguments(locals())
        with self._caller.doing("privacy.list", "read", "compliance"):
            query = ErasureQuery.of(given)
            page = self._erasures.page(query.model_copy(update={"user": self._whose(query.user)}))
            return Page([self._shown(erasure) for erasure in page.items], page.next)

    def receipt(self, id: str) -> Receipt:
        """Return the proof of a purge."""
        with self._handling("receipt", id) as id:
            if (receipt := self._erasures.receipt(id)) is None:
                status = self._erasures.get(id).status
                raise Conflict(f"This erasure is {status}, and only a purged one has a receipt.")
            return receipt

    def hold(self, *, reason: str, **subject: Unpack[SubjectArguments]) -> Hold:
        """Place a legal hold. Until it is released, nothing of the subject expires or is purged."""
        with self._handling("hold"):
            self._check_exists(wanted := HoldRequest.of({**subject, "reason": reason}))
            return self._erasures.hold(wanted)

    def release(self, id: str) -> Hold:
        """End a legal hold."""
        with self._handling("release", id) as id:
            return self._erasures.release(id)

    def holds(self) -> _List[Hold]:
        """Return the legal holds, oldest first."""
        with self._handling("holds"):
            return self._erasures.holds()

    def export(self, **wanted: Unpack[ExportArguments]) -> Iterator[bytes]:
        """Return a subject's profile and memories, in all their versions, as the pieces of a file.

        `format` is "json", "jsonl" or "csv". `with_access` adds the access history.
        """
        with self._caller.doing("privacy.export", "read", "compliance") as access:
            request = self._exportable(wanted)
            export = Export(self._caller.runtime.database, self._credential, request)
            access.subject, access.subject_kind, access.is_telling = (
                export.subject,
                request.subject_kind,
                True,
            )
            access.memory_ids, access.owners = export.memory_ids, set(export.owners)
            return export_files.written(export.records(), request.format)

    def export_link(self, **wanted: Unpack[ExportArguments]) -> ExportLink:
        """Return a signed link to that export. It lasts 7 days, and ends with an erasure of its subject."""
        with self._caller.doing("privacy.export_link", "read", "compliance"):
            return links.made(self._caller.runtime.database, self._credential, self._exportable(wanted))

    @property
    def _erasures(self) -> Erasures:
        return Erasures(self._caller.runtime.database, self._credential)

    @property
    def _is_officer(self) -> bool:
        return "compliance" in self._credential.rights and self._credential.bound.keys() <= {"user"}

    @contextmanager
    def _handling(self, verb: str, *id: str) -> Iterator[str]:
        with self._caller.doing(f"privacy.{verb}", "compliance") as access:
            self._credential.require_unbound("agent", "project")
            access.subject = checked(MemoryId, id[0], "id") if id else None
            yield access.subject or ""

    def _carried_on(self, id: str, immediately: bool) -> Erasure:
        runtime, tenant = self._caller.runtime, self._credential.tenant
        runtime.drop_caches()
        run = JobRun(runtime.database, tenant, "erase now", runtime.stopping)
        try:
            if immediately:
                purging.purge(runtime, run, self._credential, id)
            else:
                purging.clear_away(runtime, run, id)
        except Interrupted:
            raise Unavailable(
                "The store was closed. The job erase will finish this: reticent jobs run erase"
            ) from None
        return self._erasures.get(id)

    def _check_may_ask(self, wanted: Subject) -> None:
        if not self._is_officer:
            self._check_is_own(wanted, "write")
            # Without a user of its own, a key that is tied to one place may not speak for all that a user has.
            if "user" not in self._credential.bound:
                self._credential.require_unbound("agent", "project")
        self._check_exists(wanted)

    def _check_exists(self, wanted: Subject) -> None:
        """A key's own user counts even before their first write. Only the right `compliance` is told of similar ids."""
        if wanted.user is None or wanted.user != self._credential.bound.get("user"):
            database, tenant = self._caller.runtime.database, self._credential.tenant
            subjects.require(database, tenant, wanted, suggest=self._is_officer)

    def _exportable(self, given: object) -> ExportRequest:
        """An export holds private text, so a credential that is one person's gets no one else's."""
        wanted = ExportRequest.of(given, named="The export")
        if not self._is_officer or "user" in self._credential.bound:
            self._check_is_own(wanted, "read", "compliance")
        self._check_exists(wanted)
        return wanted

    def _check_is_own(self, wanted: Subject, *rights: Right) -> None:
        self._credential.require(*rights)
        own = self._credential.bound.get("user")
        fix = "Use one with the right compliance that is bound to nothing."
        if wanted.user is None:
            raise Forbidden(f"This credential may do this only for a user. {fix}")
        if own is not None and self._named(own) != self._named(wanted.user):
            raise Forbidden(
                f"This credential is bound to the user {own!r}, and may do this for no other. {fix}"
            )

    def _whose(self, user: str | None) -> str | None:
        """Return the one user whose requests the credential is to be told of, or None for all."""
        if self._is_officer:
            return user
        if (user := user or self._credential.bound.get("user")) is None:
            raise Forbidden(
                "Only the right compliance is told of everyone's requests. Name a user in privacy.list."
            )
        self._check_is_own(Subject(user=user), "read")
        return user

    def _named(self, user: str) -> str:
        return directory.user_named(self._caller.runtime.database, self._credential.tenant, user)

    def _shown(self, erasure: Erasure) -> Erasure:
        return erasure if self._is_officer else replace(erasure, mentions=None)
