"""Policies decide whether to search, how to word the query, what to keep and how to order it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from reticent.core.fields import Fraction, Label, Positive
from reticent.core.validation import validate, validate_id
from reticent.errors import InvalidInput
from reticent.search.hits import Hit
from reticent.search.requests import Search

_MIN_BUDGET = 0.01


@dataclass(frozen=True, kw_only=True)
class PolicyRequest:
    """The recall that a policy decides on. `query` is empty when a vector was given, and `budget` is in USD."""

    query: str
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    task: str | None
    source: str | None
    budget: float | None
    is_paid: bool
    now: datetime


class Policy:
    """Give thresholds, or override the methods. A policy sees only what the room may hear.

    A hit stays if its score and its confidence are above the thresholds, it is at most `max_age_days` old,
    and it has one of the `types`.
    """

    min_score: float | None = None
    min_confidence: float | None = None
    max_age_days: float | None = None
    types: Sequence[str] | None = None

    def __init__(
        self,
        *,
        min_score: float | None = None,
        min_confidence: float | None = None,
        max_age_days: float | None = None,
        types: Sequence[str] | None = None,
    ) -> None:
        for name, kind, value in (
            ("min_score", Fraction, min_score),
            ("min_confidence", Fraction, min_confidence),
            ("max_age_days", Positive, max_age_days),
            ("types", list[Label], types),
        ):
            if value is not None:
                setattr(self, name, validate(kind, value, name))

    def should_search(self, request: PolicyRequest) -> bool:
        return True

    def rewrite(self, request: PolicyRequest) -> str:
        """Return the text to search for."""
        return request.query

    def keep(self, hit: Hit, request: PolicyRequest) -> bool:
        return True

    def order(self, hits: list[Hit], request: PolicyRequest) -> list[Hit]:
        """The hits arrive best first. The limit is applied afterwards."""
        return hits


class _BudgetConstrained(Policy):
    min_score = 0.7
    min_confidence = 0.8

    def should_search(self, request: PolicyRequest) -> bool:
        return not (request.is_paid and request.budget is not None and request.budget < _MIN_BUDGET)

    def order(self, hits: list[Hit], request: PolicyRequest) -> list[Hit]:
        return sorted(hits, key=_utility, reverse=True)


class _QualityFocused(Policy):
    min_score = 0.6
    min_confidence = 0.85
    max_age_days = 30

    def order(self, hits: list[Hit], request: PolicyRequest) -> list[Hit]:
        # Scores are estimates, so those that agree to two decimal places count as equal.
        return sorted(hits, key=lambda hit: (round(_utility(hit), 2), hit.memory.valid_from), reverse=True)


def _utility(hit: Hit) -> float:
    return hit.score * hit.memory.current_confidence


def filters_of(search: Search, policy: Policy, task_types: list[str] | None, now: datetime) -> dict[str, Any]:
    """Combine the search's filters with the policy's thresholds, so that all of them apply before the limit."""
    filters = search.active_filters()
    for types in (policy.types, task_types):
        if types is not None:
            filters["types"] = [name for name in filters.get("types", types) if name in types]
    if policy.min_confidence is not None:
        filters["confidence_above"] = policy.min_confidence
    if policy.max_age_days is not None and policy.max_age_days < now.toordinal() - 2:
        filters["known_since"] = now - timedelta(days=policy.max_age_days)
    return filters


def apply_policy(policy: Policy, hits: list[Hit], request: PolicyRequest) -> list[Hit]:
    """Run the policy's `keep` and `order`."""
    if not inspects_hits(policy):
        return hits
    ordered = policy.order([hit for hit in hits if policy.keep(hit, request)], request)
    memories = {hit.memory for hit in hits}
    if not (
        isinstance(ordered, list) and all(isinstance(hit, Hit) and hit.memory in memories for hit in ordered)
    ):
        raise InvalidInput("A policy's `order` must return a list of hits from those that it was given.")
    return ordered


def inspects_hits(policy: Policy) -> bool:
    """Return whether the policy overrides `keep` or `order`."""
    return any(
        getattr(getattr(policy, name), "__func__", None) is not getattr(Policy, name)
        for name in ("keep", "order")
    )


class Policies:
    """The policies that `recall` knows by name: `store.policies`. They live in this process."""

    def __init__(self, task_types: Mapping[str, Sequence[str]]) -> None:
        self._policies: dict[str, Policy] = {
            **{task: Policy(types=types) for task, types in task_types.items()},
            "default": Policy(min_score=0.5),
            "budget-constrained": _BudgetConstrained(),
            "quality-focused": _QualityFocused(),
        }

    def register(self, name: str, policy: Policy) -> None:
        """Add a policy, or replace the one of this name."""
        if not isinstance(policy, Policy):
            raise InvalidInput(
                "policy must be an instance of reticent.Policy, or of a class derived from it."
            )
        self._policies[validate_id(name, "name")] = policy

    def get(self, name: str) -> Policy:
        if name not in self._policies:
            raise InvalidInput(f"There is no policy {name!r}. Use one of: {', '.join(self.list())}.")
        return self._policies[name]

    def list(self) -> list[str]:
        """Return the names."""
        return sorted(self._policies)
