"""Scope checks and bulk forgetting for the framework adapters. They work with local and remote scopes."""

import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING

from reticent.errors import Forbidden, InvalidInput, NotFound
from reticent.memories.models import Memory

if TYPE_CHECKING:
    from reticent.scope import Scope


def checked_scope(scope: "Scope") -> "Scope":
    remember = getattr(scope, "remember", None)
    if remember is None or inspect.iscoroutinefunction(remember):
        raise InvalidInput(
            f"scope must be a scope of Reticent or of reticent.connect, not {type(scope).__name__}. "
            "Pass a synchronous scope in async code too: its calls run in a thread."
        )
    return scope


def forget_all(scope: "Scope", memories: Iterable[Memory]) -> None:
    """Forget every memory that the scope may forget. If any was refused, raise Forbidden at the end."""
    refusal = None
    for memory in memories:
        try:
            scope.forget(memory.id)
        except NotFound:
            continue  # Another caller has already forgotten it.
        except Forbidden as error:
            refusal = error
    if refusal is not None:
        raise refusal
