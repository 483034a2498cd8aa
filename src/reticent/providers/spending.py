"""Adds the cost of a model request to the record of the current call."""

import math
from typing import Any

from reticent.core import stages
from reticent.core.call_record import ModelUsage


def spend(spent: ModelUsage) -> None:
    if (record := stages.current.get()) is not None:
        record.spending = [*(record.spending or ()), spent]


def stated_cost(usage: dict[str, Any]) -> float | None:
    """Return the cost that the provider reported, as OpenRouter does."""
    cost = usage.get("cost")
    return float(cost) if isinstance(cost, int | float) and math.isfinite(cost) and cost >= 0 else None
