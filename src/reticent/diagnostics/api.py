"""`store.debug`. It needs the right `debug`."""

# mypy: disable-error-code="empty-body"

import builtins
from typing import Unpack

from reticent.core.client import Client, calls
from reticent.core.fields import Kind, Timestamp
from reticent.core.paging import Page
from reticent.diagnostics import operations
from reticent.diagnostics.health_models import SAMPLE, Check, Drift
from reticent.diagnostics.inspection_models import (
    Explanation,
    Inspected,
    Inspection,
    MemoryStatus,
)
from reticent.diagnostics.statistics_models import AccessReport, Cohort, Stats
from reticent.memories.filters import FilterArguments


class Debug(Client):
    """Text is shown only where the credential itself may read it: as its bound user, or else as a service."""

    @calls(operations.debug_list)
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

    @calls(operations.debug_inspect)
    def inspect(self, id: str, *, limit: int = 50, cursor: str | None = None) -> Inspection:
        """Return a memory, and a page of its versions."""

    @calls(operations.debug_stats)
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

    @calls(operations.debug_decay)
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

    @calls(operations.debug_access_log)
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

    @calls(operations.debug_why)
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

    @calls(operations.debug_drift)
    def drift(self, *, sample: int = SAMPLE, full: bool = False) -> Drift:
        """Find derived data that disagrees with the memories, the access log or the embedding model.

        Vectors and terms are recomputed for `sample` texts, or with `full` for all. The other checks are complete.
        """

    @calls(operations.repair)
    def repair(self, *, sample: int = SAMPLE, full: bool = False, dry_run: bool = False) -> Drift:
        """Repair what `drift` finds, and return that. It needs the right `admin`, in place of `debug`."""

    @calls(operations.debug_doctor)
    def doctor(self) -> builtins.list[Check]:
        """Check the database, pgvector, the schema, row-level security, the model, the jobs and the disk."""
