"""A temporary tenant for an evaluation."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reticent.core.client import invoke
from reticent.evaluation.operations import drop_scratch_tenant
from reticent.store import Reticent


@contextmanager
def scratch_store(settings: dict[str, Any]) -> Iterator[Reticent]:
    """Open a store in a new tenant, and delete that tenant afterwards."""
    with Reticent(**{**settings, "tenant": f"scratch-{uuid.uuid4()}"}) as store:
        try:
            yield store
        finally:
            invoke(store, drop_scratch_tenant)
