"""Policies decide whether to search, how to word the query, what to keep and how to order it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from reticent.core.fields import Fraction, Label, Positive
from reticent.core.validation import checked, checked_id
from reticent.errors import InvalidInput
from reticent.search.hits import Hit

TASK_TYPES = {
    "code-review": ["task", "error", "preference"],
    "story-generation": ["interaction", "insight", "preference"],
    "sprint-planning": ["task", "insight"],
    "optimization": ["error", "task", "insight"],
}
_LEAST_BUDGET = 0.01


@dataclass(frozen=True, kw_only=True)
class PolicyRequest:
    """What a policy is told of a recall. `query` is empty when a vector was given, and `budget` is in USD."""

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
                setattr(self, name, checked(kind, value, name))

    def should_search(self, request: PolicyRequest) -> bool:
        return True

    def rewrite(self, request: PolicyRequest) -> str:
        """Return the text to search for."""
        return request.query

    def keep(self, hit: Hit, request: PolicyRequest) -> bool:
        return True

    def order(self, hits: list[Hit], request: PolicyRequest) -> list[Hit]:
        """They come best first. The limit is applied afterwards."""
        return hits


class _BudgetConstrained(Policy):
    min_score = 0.7
    min_confidence = 0.8

    def should_search(self, request: PolicyRequest) -> bool:
        return not (request.is_paid and request.budget is not None and request.budget < _LEAST_BUDGET)

    def order(self, hits: list[Hit], request: PolicyRequest) -> list[Hit]:
        return sorted(hits, key=_worth, reverse=True)


class _QualityFocused(Policy):
    min_score = 0.6
    min_confidence = 0.85
    max_age_days = 30

    def order(self, hits: list[Hit], request: PolicyRequest) -> list[Hit]:
        # Scores are estimates, so those that agree to two places count as equal.
        return sorted(hits, key=lambda hit: (round(_worth(hit), 2), hit.memory.valid_from), reverse=True)


def _worth(hit: Hit) -> float:
    return hit.score * hit.memory.current_confidence


def looks_at_hits(policy: Policy) -> bool:
    """Such a policy needs more hits than the limit to choose from."""
    return any(
        getattr(getattr(policy, name), "__func__", None) is not getattr(Policy, name)
        for name in ("keep", "order")
    )


class Policies:
    """The policies that `recall` knows by name: `store.policies`. They live in this process."""

    def __init__(self, task_types: Mapping[str, Sequence[str]]) -> None:
        self._known: dict[str, Policy] = {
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
        self._known[checked_id(name, "name")] = policy

    def get(self, name: str) -> Policy:
        if name not in self._known:
            raise InvalidInput(f"There is no policy {name!r}. Use one of: {', '.join(self.list())}.")
        return self._known[name]

    def list(self) -> list[str]:
        """Return the names."""
        return sorted(self._known)
