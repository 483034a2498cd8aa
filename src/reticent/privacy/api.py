"""`store.privacy` and `store.audit`."""

# mypy: disable-error-code="empty-body"

import builtins
from collections.abc import Iterator, Sequence
from typing import TypedDict, Unpack

from reticent.core.client import Client, calls, invoke
from reticent.core.fields import Framework, Timestamp
from reticent.core.paging import Page
from reticent.privacy import audit, erasure, exports
from reticent.privacy.audit_models import AccessEntry, AuditReport, ComplianceEntry, Verification
from reticent.privacy.holds import list_holds, place_hold, release_hold
from reticent.privacy.models import (
    Erasure,
    ErasurePreview,
    ErasureStatus,
    ExportFormat,
    ExportLink,
    Hold,
    Receipt,
)


class SubjectArguments(TypedDict, total=False):
    """Give exactly one of these."""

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


class Privacy(Client):
    """Users may preview and request their own erasure, and export their own data. The rest needs `compliance`."""

    @calls(erasure.preview_erasure)
    def preview(self, **selection: Unpack[SelectionArguments]) -> ErasurePreview:
        """Count what an erasure would remove."""

    @calls(erasure.request_erasure)
    def request(self, **request: Unpack[ErasureArguments]) -> Erasure:
        """Request an erasure, with a reason and a legal basis. It must then be approved and executed."""

    @calls(erasure.approve_erasure)
    def approve(self, id: str) -> Erasure:
        """Approve a request that another credential made."""

    @calls(erasure.reject_erasure)
    def reject(self, id: str) -> Erasure:
        """Reject a request that has not been executed."""

    @calls(erasure.execute_erasure)
    def execute(self, id: str, *, immediately: bool = False) -> Erasure:
        """Hide all that an approved request covers. It can be restored for 30 days, and is then purged."""

    @calls(erasure.restore_erasure)
    def restore(self, id: str) -> Erasure:
        """Undo an execution, before its purge."""

    @calls(erasure.erase)
    def erase(self, *, immediately: bool = False, **request: Unpack[ErasureArguments]) -> Erasure:
        """Request, approve and execute in one step. It needs the database's own credentials."""

    @calls(erasure.erase_mentions)
    def erase_mentions(self, id: str, memories: Sequence[str], *, immediately: bool = False) -> Erasure:
        """Erase some of an executed erasure's mentions. This is a new erasure, with its own restore and receipt."""

    @calls(erasure.get_erasure)
    def get(self, id: str) -> Erasure:
        """Return an erasure request."""

    @calls(erasure.list_erasures)
    def list(
        self,
        *,
        status: ErasureStatus | None = None,
        user: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[Erasure]:
        """Return a page of the requests, newest first. Without the right `compliance`, only one user's."""

    @calls(erasure.erasure_receipt)
    def receipt(self, id: str) -> Receipt:
        """Return the proof of a purge."""

    @calls(place_hold)
    def hold(self, *, reason: str, group: str | None = None, **subject: Unpack[SubjectArguments]) -> Hold:
        """Place a legal hold. Until it is released, none of the subject's data expires or is purged."""

    @calls(release_hold)
    def release(self, id: str) -> Hold:
        """End a legal hold."""

    @calls(list_holds)
    def holds(self) -> builtins.list[Hold]:
        """Return the legal holds, oldest first."""

    def export(self, **options: Unpack[ExportArguments]) -> Iterator[bytes]:
        """Return a subject's profile and memories, in all their versions, as the chunks of a file.

        `format` is "json", "jsonl" or "csv". `with_access` adds the access history.
        """
        return invoke(self, exports.export_subject, **options)

    @calls(exports.make_export_link)
    def export_link(self, **options: Unpack[ExportArguments]) -> ExportLink:
        """Return a signed link to an export. It needs no key, and lasts 7 days or until its subject is erased."""


class Audit(Client):
    """The access log and the compliance log. It needs the right `compliance`."""

    @calls(audit.read_log)
    def log(
        self,
        *,
        user: str | None = None,
        viewed_as: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        chat: str | None = None,
        memory: str | None = None,
        operation: str | None = None,
        outcome: str | None = None,
        request_id: str | None = None,
        workflow: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[AccessEntry]:
        """Return a page of the access log, newest first. A user or a chat may be given by id or by pseudonym."""

    @calls(audit.identify)
    def identify(self, pseudonym: str) -> str:
        """Return the id of the user, chat or other subject behind a pseudonym."""

    @calls(audit.read_compliance_log)
    def compliance_log(
        self,
        *,
        action: str | None = None,
        user: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[ComplianceEntry]:
        """Return a page of the compliance log, newest first. `action` may be a group, such as "erasure"."""

    @calls(audit.verify_log)
    def verify(self, head: str | None = None) -> Verification:
        """Check the compliance log's hash chain, and that it still contains the `head` of an earlier check."""

    @calls(audit.audit_report)
    def report(
        self,
        *,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        framework: Framework | None = None,
    ) -> AuditReport:
        """Return what was done in a period, and what is open or late now."""
