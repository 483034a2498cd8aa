"""What an evaluation needs beyond the public library: a tenant to throw away, and a judge."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reticent.consolidation import asking
from reticent.store import Reticent


@contextmanager
def scratch_store(arguments: dict[str, Any]) -> Iterator[Reticent]:
    """Open a tenant of its own, and remove all of it afterwards."""
    with Reticent(**{**arguments, "tenant": f"scratch-{uuid.uuid4()}"}) as store:
        try:
            yield store
        finally:
            store._runtime.background.close()
            store._runtime.database.rows("drop_tenant", tenant=store.tenant)


def check_model(store: Reticent) -> None:
    store._runtime.models.check_configured()


def judged(store: Reticent, instructions: str, data: str, shape: type[asking.Shape]) -> asking.Shape:
    """Ask the configured model for a verdict, with no memory in the prompt."""
    with store._caller.doing("judge", "admin"):
        return asking.asked(store._runtime, instructions, data, shape)
