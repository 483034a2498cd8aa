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
    from reticent.model.imports import Import, ImportReport
    from reticent.model.inspection import Explanation, Hidden, Inspected, InspectedVersion, Inspection, Reason
    from reticent.model.jobs import Job
    from reticent.model.memory import ForgetReport, Hit, Hits, Memory, Page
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
    "ForgetReport",
    "Hidden",
    "Hit",
    "Hits",
    "Hold",
    "Import",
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
_MODULES = {
    "client.aio.scope": "AsyncAnswerStream AsyncScope",
    "client.aio.store": "AsyncReticent",
    "client.exchange": "AnswerStream",
    "client.scope": "Scope",
    "client.store": "Reticent",
    "model.access": "AccessEntry Reading",
    "model.answers": "Answer Context Cut Fact LayerRequest Template",
    "model.compliance": "AgentStatus AuditReport ComplianceEntry Verification",
    "model.credentials": "Key NewKey",
    "model.directory": "Agent Chat Move Project Tag User",
    "model.documents": "Document IngestReport",
    "model.embedder": "Embedder Reranker",
    "model.health": "Check Drift Finding",
    "model.imports": "Import ImportReport",
    "model.inspection": "Explanation Hidden Inspected InspectedVersion Inspection Reason",
    "model.jobs": "Job",
    "model.memory": "ForgetReport Hit Hits Memory Page",
    "model.policy": "Policy PolicyRequest",
    "model.prices": "Cost Price",
    "model.privacy": "Erasure ErasurePreview ExportLink Hold Receipt",
    "model.redaction": "Redactor",
    "model.second_source": "OutsideMemory SecondSource",
    "model.setup": "Applied",
    "model.statistics": "AccessReport Activity Cohort MostRead Stats Storage TableHealth",
    "model.timeline": "Branch Difference Event Events Link Merge Review",
    "model.tokens": "Tokenizer",
    "model.window": "window",
    "monitoring.redacting": "RedactingFilter",
    "remote.scope": "RemoteScope",
    "remote.store": "RemoteReticent connect",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                found = globals()[name] = getattr(import_module(f"reticent.{module}"), name)
                return found
        raise AttributeError(f"module 'reticent' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
