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
    from reticent.client.aio import AsyncReticent, AsyncScope
    from reticent.client.scope import Scope
    from reticent.client.store import Reticent
    from reticent.model.access import AccessEntry, Reading
    from reticent.model.credentials import Key, NewKey
    from reticent.model.directory import Agent, Chat, Move, Project, Tag, User
    from reticent.model.embedder import Embedder, Reranker
    from reticent.model.jobs import Job
    from reticent.model.memory import Hit, Hits, Memory, Page
    from reticent.model.policy import Policy, PolicyRequest
    from reticent.model.setup import Applied
    from reticent.model.timeline import Branch, Difference, Event, Events, Link, Merge, Review

__all__ = [
    "AccessEntry",
    "Agent",
    "Applied",
    "AsyncReticent",
    "AsyncScope",
    "Branch",
    "Chat",
    "Conflict",
    "Difference",
    "Embedder",
    "Event",
    "Events",
    "Forbidden",
    "Hit",
    "Hits",
    "InvalidInput",
    "Job",
    "Key",
    "LimitExceeded",
    "Link",
    "Memory",
    "Merge",
    "Move",
    "NewKey",
    "NotFound",
    "Page",
    "Policy",
    "PolicyRequest",
    "Project",
    "Reading",
    "Reranker",
    "Reticent",
    "ReticentError",
    "Review",
    "Scope",
    "Tag",
    "Unavailable",
    "User",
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
    "model.timeline",
    "model.jobs",
    "client.store",
    "client.aio",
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
