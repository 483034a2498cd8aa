"""The requests and results of statistics on storage, calls, and the ageing of memories."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from reticent.core.fields import Id, Label, MemoryId
from reticent.privacy.audit_models import AccessEntry, Period


@dataclass(frozen=True)
class Activity:
    """The calls of one agent or workflow, of those without one, or of all. An attempt is a search for memories."""

    name: str | None
    calls: int = 0
    failed_calls: int = 0
    attempts: int = 0
    failures: int = 0
    degraded: int = 0
    cache_hits: int = 0
    runs: int = 0
    runs_with_memory: int = 0
    mean_score: float | None = None
    median_ms: float | None = None
    p95_ms: float | None = None
    tokens: int = 0
    cost: float = 0
    unpriced_calls: int = 0
    memory_share: float | None = None
    # The agent's number of memories. It is None for a workflow.
    memories: int | None = None


@dataclass(frozen=True)
class Storage:
    """The versions that are stored, and how much of them the index holds."""

    versions: int
    text_bytes: int
    model: str | None
    dimensions: int | None
    vectors: int
    vector_bytes: int
    searchable: int
    unindexed: int
    waiting_for_vectors: int


@dataclass(frozen=True)
class TableHealth:
    """A table, which all tenants share. The rows are PostgreSQL's estimates."""

    name: str
    rows: int
    dead_rows: int
    table_bytes: int
    index_bytes: int
    invalid_indexes: int
    vacuumed_at: datetime | None


@dataclass(frozen=True)
class Stats:
    """`agents` and `workflows` are the busiest, and `more_agents` and `more_workflows` count the rest."""

    since: datetime
    until: datetime | None
    memories: int
    kinds: dict[str, int]
    statuses: dict[str, int]
    storage: Storage
    tables: list[TableHealth]
    total: Activity
    agents: list[Activity]
    workflows: list[Activity]
    more_agents: int
    more_workflows: int


@dataclass(frozen=True)
class Cohort:
    """Memories of about one age. One is at risk if it has faded or is expiring."""

    first_day: int
    last_day: int | None
    memories: int = 0
    mean_original_confidence: float | None = None
    mean_current_confidence: float | None = None
    unused: int = 0
    faded: int = 0
    expiring: int = 0
    at_risk: int = 0


@dataclass(frozen=True)
class MostRead:
    id: str
    reads: int
    uses: int


@dataclass(frozen=True)
class AccessReport:
    """The totals are those of all calls that match, and `items` is one page of them, newest first."""

    calls: int
    operations: dict[str, int]
    failures: int
    reads: int
    uses: int
    most_read: list[MostRead]
    items: list[AccessEntry]
    next: str | None


class StatsQuery(Period):
    agent: Id | None = Field(None, description="Only this agent's.")
    project: Id | None = Field(None, description="Only this project's.")
    workflow: Label | None = Field(None, description="Only this workflow's calls.")


class AccessQuery(StatsQuery):
    user: Id | None = Field(None, description="Calls of this user, by id or pseudonym.")
    memory: MemoryId | None = Field(None, description="Calls that touched this memory.")
    operation: Label | None = Field(None, description="Such as recall or debug.why.")
    cursor: Id | None = Field(None, description="Continue after an earlier page.")
