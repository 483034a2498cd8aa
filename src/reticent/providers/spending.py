"""Notes what outside models were paid, on the call that is under way."""

import math
from typing import Any

from reticent.core import stages
from reticent.core.call_record import Spent


def spend(spent: Spent) -> None:
    if (access := stages.current.get()) is not None:
        access.spending = [*(access.spending or ()), spent]


def stated_cost(usage: dict[str, Any]) -> float | None:
    """OpenRouter says what a call really cost."""
    cost = usage.get("cost")
    return float(cost) if isinstance(cost, int | float) and math.isfinite(cost) and cost >= 0 else None
