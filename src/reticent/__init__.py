"""Long-term memory for AI agents that says only what everyone in the room may hear.

The names here are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from reticent.model.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    NotFound,
    ReticentError,
    Unavailable,
)

if TYPE_CHECKING:
    from reticent.client.aio.scope import AsyncAnswerStream, AsyncScope
    from reticent.client.aio.store import AsyncReticent
    from reticent.client.exchange import AnswerStream
    from reticent.client.scope import Scope
    from reticent.client.store import Reticent
    from reticent.model.access import AccessEntry, Reading
    from reticent.model.answers import Answer, Context, Cut, Fact, LayerRequest, Template
    from reticent.model.compliance import AgentStatus, AuditReport, ComplianceEntry, Verification
    from reticent.model.credentials import Key, NewKey
    from reticent.model.directory import Agent, Chat, Move, Project, Tag, User
    from reticent.model.documents import Document, IngestReport
    from reticent.model.embedder import Embedder, Reranker
    from reticent.model.health import Check, Drift, Finding
    from reticent.model.imports import ImportReport
    from reticent.model.inspection import Explanation, Hidden, Inspected, InspectedVersion, Inspection, Reason
    from reticent.model.jobs import Job
    from reticent.model.memory import Hit, Hits, Memory, Page
    from reticent.model.policy import Policy, PolicyRequest
    from reticent.model.prices import Cost, Price
    from reticent.model.privacy import Erasure, ErasurePreview, ExportLink, Hold, Receipt
    from reticent.model.redaction import Redactor
    from reticent.model.second_source import OutsideMemory, SecondSource
    from reticent.model.setup import Applied
    from reticent.model.statistics import (
        AccessReport,
        Activity,
        Cohort,
        MostRead,
        Stats,
        Storage,
        TableHealth,
    )
    from reticent.model.timeline import Branch, Difference, Event, Events, Link, Merge, Review
    from reticent.model.tokens import Tokenizer
    from reticent.model.window import window
    from reticent.monitoring.redacting import RedactingFilter
    from reticent.remote.scope import RemoteScope
    from reticent.remote.store import RemoteReticent, connect

__all__ = [
    "AccessEntry",
    "AccessReport",
    "Activity",
    "Agent",
    "AgentStatus",
    "Answer",
    "AnswerStream",
    "Applied",
    "AsyncAnswerStream",
    "AsyncReticent",
    "AsyncScope",
    "AuditReport",
    "Branch",
    "Chat",
    "Check",
    "Cohort",
    "ComplianceEntry",
    "Conflict",
    "Context",
    "Cost",
    "Cut",
    "Difference",
    "Document",
    "Drift",
    "Embedder",
    "Erasure",
    "ErasurePreview",
    "Event",
    "Events",
    "Explanation",
    "ExportLink",
    "Fact",
    "Finding",
    "Forbidden",
    "Hidden",
    "Hit",
    "Hits",
    "Hold",
    "ImportReport",
    "IngestReport",
    "Inspected",
    "InspectedVersion",
    "Inspection",
    "InvalidInput",
    "Job",
    "Key",
    "LayerRequest",
    "LimitExceeded",
    "Link",
    "Memory",
    "Merge",
    "MostRead",
    "Move",
    "NewKey",
    "NotFound",
    "OutsideMemory",
    "Page",
    "Policy",
    "PolicyRequest",
    "Price",
    "Project",
    "Reading",
    "Reason",
    "Receipt",
    "RedactingFilter",
    "Redactor",
    "RemoteReticent",
    "RemoteScope",
    "Reranker",
    "Reticent",
    "ReticentError",
    "Review",
    "Scope",
    "SecondSource",
    "Stats",
    "Storage",
    "TableHealth",
    "Tag",
    "Template",
    "Tokenizer",
    "Unavailable",
    "User",
    "Verification",
    "connect",
    "window",
]

# Imported on first use, so that `reticent --help` loads no driver and no model.
_MODULES = (
    "model.memory",
    "model.directory",
    "model.embedder",
    "model.policy",
    "model.access",
    "model.credentials",
    "model.setup",
    "model.answers",
    "model.prices",
    "model.second_source",
    "model.tokens",
    "model.window",
    "model.timeline",
    "model.jobs",
    "model.documents",
    "model.imports",
    "model.privacy",
    "model.compliance",
    "model.health",
    "model.inspection",
    "model.statistics",
    "model.redaction",
    "monitoring.redacting",
    "remote.store",
    "client.store",
    "client.exchange",
    "client.aio.scope",
    "client.aio.store",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in _MODULES:
                if found := getattr(import_module(f"reticent.{module}"), name, None):
                    globals()[name] = found
                    return found
        raise AttributeError(f"module 'reticent' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
