"""The access log and the compliance log: `store.audit`. It needs the right `compliance`."""

from reticent.core import access_log
from reticent.core.caller import Caller
from reticent.core.fields import Framework, Timestamp
from reticent.core.paging import Page
from reticent.core.validation import checked, checked_id, own_arguments
from reticent.errors import NotFound
from reticent.privacy import chain, compliance
from reticent.privacy.audit_models import (
    AccessEntry,
    AuditReport,
    ComplianceEntry,
    ComplianceQuery,
    Head,
    LogQuery,
    ReportQuery,
    Verification,
)


class Audit:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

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
        """Return a page of the log, newest first. A user or a chat may be given by id or by pseudonym."""
        given, credential = own_arguments(locals()), self._caller.credential
        with self._caller.doing("audit.log", "compliance"):
            given |= credential.confined(agent=agent, project=project)
            return access_log.page(self._caller.runtime.database, credential.tenant, LogQuery.of(given))

    def identify(self, pseudonym: str) -> str:
        """Return the user, or the chat or the like, behind a pseudonym."""
        credential = self._caller.credential
        with self._caller.doing("audit.identify", "compliance") as access:
            credential.require_whole_tenant()
            id = access_log.identify(
                self._caller.runtime.database, credential.tenant, checked_id(pseudonym, "pseudonym")
            )
            if id is None:
                raise NotFound("That pseudonym names no one: it is mistyped, or they were erased.")
            access.subject = pseudonym
            return id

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
        given, credential = own_arguments(locals()), self._caller.credential
        with self._caller.doing("audit.compliance_log", "compliance"):
            credential.require_unbound("agent", "project")
            return compliance.page(
                self._caller.runtime.database, credential.tenant, ComplianceQuery.of(given)
            )

    def verify(self, head: str | None = None) -> Verification:
        """Check the compliance log's chain. Given a `head` from an earlier check, it must still pass through that."""
        credential = self._caller.credential
        with self._caller.doing("audit.verify", "compliance"):
            credential.require_unbound("agent", "project")
            return chain.verify(
                self._caller.runtime.database, credential.tenant, checked(Head | None, head, "head")
            )

    def report(
        self,
        *,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        framework: Framework | None = None,
    ) -> AuditReport:
        """Return what was done in a period, and what is open or late now."""
        given, credential = own_arguments(locals()), self._caller.credential
        with self._caller.doing("audit.report", "compliance"):
            credential.require_unbound("agent", "project")
            return compliance.report(self._caller.runtime.database, credential.tenant, ReportQuery.of(given))
