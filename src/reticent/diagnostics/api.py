"""Looking into a store without reading it: `store.debug`. It needs the right `debug`."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Unpack

from reticent.core.caller import Caller
from reticent.core.fields import Kind, Right, Timestamp
from reticent.core.paging import Page
from reticent.core.validation import own_arguments
from reticent.diagnostics import statistics
from reticent.diagnostics.doctor import Doctor
from reticent.diagnostics.drift import Survey
from reticent.diagnostics.health_models import SAMPLE, Check, Drift, DriftQuery, RepairRequest
from reticent.diagnostics.inspection import Inspector
from reticent.diagnostics.inspection_models import (
    Explanation,
    Inspected,
    Inspection,
    InspectionQuery,
    MemoryStatus,
    Paging,
    Selection,
)
from reticent.diagnostics.statistics_models import AccessQuery, AccessReport, Cohort, Stats, StatsQuery
from reticent.diagnostics.why import why
from reticent.errors import Forbidden, ReticentError
from reticent.memories.filters import FilterArguments
from reticent.memories.models import checked_memory_id
from reticent.redaction import Redactor
from reticent.search.requests import Search

_SCOPE = ("user", "agent", "project", "chat", "area", "branch")


class Debug:
    """Text is shown only where the credential itself may read it: as its bound user, or else as a service."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def list(
        self,
        *,
        user: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        chat: str | None = None,
        kind: Kind | None = None,
        type: str | None = None,
        status: MemoryStatus | None = None,
        at_risk: bool = False,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[Inspected]:
        """Return a page of memories, newest first, hidden ones too. A user or a chat may be given by pseudonym."""
        given = own_arguments(locals())
        with self._looking("debug.list", agent=agent, project=project) as inspector:
            return inspector.page(InspectionQuery.of(given))

    def inspect(self, id: str, *, limit: int = 50, cursor: str | None = None) -> Inspection:
        """Return a memory, and a page of its versions."""
        with self._looking("debug.inspect") as inspector:
            return inspector.inspection(checked_memory_id(id), Paging.of({"limit": limit, "cursor": cursor}))

    def stats(
        self,
        *,
        agent: str | None = None,
        project: str | None = None,
        workflow: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        limit: int = 50,
    ) -> Stats:
        """Return what is stored now, and the calls of a period by agent and workflow. By default it is 30 days."""
        given = own_arguments(locals())
        with self._looking("debug.stats", agent=agent, project=project) as inspector:
            return statistics.stats(inspector, StatsQuery.of(given))

    def decay(
        self,
        *,
        user: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        chat: str | None = None,
        kind: Kind | None = None,
        type: str | None = None,
    ) -> builtins.list[Cohort]:
        """Return five cohorts by age. `list(at_risk=True)` has the memories that they count as at risk."""
        given = own_arguments(locals())
        with self._looking("debug.decay", agent=agent, project=project) as inspector:
            return statistics.decay(inspector, Selection.of(given))

    def access_log(
        self,
        *,
        user: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        memory: str | None = None,
        operation: str | None = None,
        workflow: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> AccessReport:
        """Return the totals of the calls that match, their most read memories, and a page of them."""
        given = own_arguments(locals())
        with self._looking("debug.access_log", agent=agent, project=project) as inspector:
            return inspector.access_report(AccessQuery.of(given))

    def why(
        self,
        id: str,
        query: str,
        *,
        user: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        chat: str | None = None,
        area: str | None = None,
        branch: str | None = None,
        limit: int = 10,
        min_score: float | None = None,
        now: Timestamp | None = None,
        recency: float = 0,
        policy: str | None = None,
        task: str | None = None,
        source: str | None = None,
        budget: float | None = None,
        **filters: Unpack[FilterArguments],
    ) -> Explanation:
        """Say why a recall in this scope, with these arguments, does or does not return the memory."""
        given = own_arguments(locals())
        with self._looking("debug.why") as inspector:
            id = checked_memory_id(given.pop("id"))
            principal = self._caller.principal(**{name: given.pop(name) for name in _SCOPE})
            inspector.access.subject, inspector.access.subject_kind = principal.fields.user, "user"
            explanation = why(self._caller.runtime, inspector, principal, id, Search.of(given))
            inspector.access.memory_ids = [id]
            return explanation

    def drift(self, *, sample: int = SAMPLE, full: bool = False) -> Drift:
        """Return what disagrees with the memories, the log or the model.

        Vectors and terms are made again for `sample` texts, or with `full` for all. The other checks cover all.
        """
        given = own_arguments(locals())
        with self._looking("debug.drift") as inspector:
            self._require_unbound()
            return Survey(inspector, self._caller.runtime.embedding).find(DriftQuery.of(given))

    def repair(self, *, sample: int = SAMPLE, full: bool = False, dry_run: bool = False) -> Drift:
        """Repair what `drift` finds, and return that. It needs the right `admin`, in place of `debug`."""
        given = own_arguments(locals())
        with self._looking("repair.preview" if dry_run else "repair", "admin") as inspector:
            self._require_unbound()
            request, survey = RepairRequest.of(given), Survey(inspector, self._caller.runtime.embedding)
            found = survey.find(request)
            if dry_run:
                return found
            # A change is made by now, and its caller must hear so even if the log is down.
            inspector.access.is_telling = False
            repaired = survey.repair(found)
            self._caller.runtime.drop_caches()
            return repaired

    def doctor(self) -> builtins.list[Check]:
        """Check the database, pgvector, the schema, row-level security, the model, the jobs and the disk."""
        runtime, credential = self._caller.runtime, self._caller.credential
        with self._caller.doing("debug.doctor", "debug") as access:
            self._require_unbound()
            # Opening the store would migrate it, or fail.
            doctor = Doctor(runtime._database, runtime.settings, runtime.embedding, credential)
            checks, redactor = doctor.checks(), Redactor()
            access.is_offline = not doctor.is_migrated
            if doctor.is_migrated:
                with suppress(ReticentError):
                    self._caller.attest("debug.doctor", self._caller.principal())
                    redactor = runtime.redactor(credential.tenant)
            return [replace(check, finding=redactor.text(check.finding)) for check in checks]

    @contextmanager
    def _looking(
        self, operation: str, right: Right = "debug", /, **filters: str | None
    ) -> Iterator[Inspector]:
        caller = self._caller
        with caller.doing(operation, right) as access:
            caller.credential.confined(**filters)
            redactor = caller.runtime.redactor(caller.credential.tenant)
            access.is_telling = True
            try:
                yield Inspector(caller.runtime.database, caller.principal(), redactor, access)
            except ReticentError as error:
                error.args = (redactor.text(str(error)),)
                raise

    def _require_unbound(self) -> None:
        if bound := self._caller.credential.bound:
            raise Forbidden(
                f"This credential is bound to one {next(iter(bound))}, and this covers the whole tenant. "
                "Use one that is not."
            )
