"""The request for a recall."""

import math
from numbers import Real
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from reticent.core import limits
from reticent.core.fields import (
    Count,
    Dollars,
    Flag,
    Fraction,
    Id,
    Label,
    QueryText,
    ZonedTime,
    limit_error,
    query_text,
)
from reticent.memories.filters import Filters


def _vector(numbers: list[float]) -> list[float]:
    if len(numbers) > limits.DIMENSIONS:
        raise limit_error(f"has {len(numbers):,} numbers, and the limit is {limits.DIMENSIONS:,}")
    if not (length := math.hypot(*numbers)) or math.isinf(length):
        raise ValueError("is a vector with no direction. Give text, or an embedding from the store's model")
    return [number / length for number in numbers]


Vector = Annotated[list[Annotated[float, Field(strict=True, allow_inf_nan=False)]], AfterValidator(_vector)]


def _query(value: object, handler: ValidatorFunctionWrapHandler) -> object:
    """Validate by hand, because a union's error would describe both of its alternatives."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        if not all(isinstance(number, Real) and math.isfinite(number) for number in value):
            raise ValueError("must be text, or a flat list of finite numbers")
        return _vector([float(number) for number in value])
    return query_text(value)


def _recency(value: object) -> object:
    return float(value) if isinstance(value, bool) else value


def _few_neighbours(count: int) -> int:
    if count > limits.NEIGHBOURS:
        raise limit_error(f"is past the limit of {limits.NEIGHBOURS}. For more, read the session's messages")
    return count


class HitOptions(Filters):
    """The options that choose hits. A recall and a prompt share them."""

    min_score: Fraction | None = Field(None, description="Leave out hits that score less, from 0 to 1.")
    now: ZonedTime | None = Field(
        None,
        description='The time from which "last week" is counted. Its zone wins, unless UTC.',
    )
    recency: Annotated[Fraction, BeforeValidator(_recency)] = Field(
        0, description="How much to favour newer memories, from 0 to 1."
    )
    policy: Id | None = Field(
        None, description="A policy: default, budget-constrained, quality-focused, or a task."
    )
    task: Label | None = Field(None, description="The task at hand. A known one keeps its types.")
    source: Label | None = Field(
        None, description="Where the request comes from, for the policy and the log."
    )
    budget: Dollars | None = Field(None, description="What the policy may spend, in USD.")

    @model_validator(mode="after")
    def _source_is_no_filter(self) -> Self:
        if self.source is not None and self.policy is None:
            raise ValueError("has a source, which is only passed to a policy. To filter, use sources")
        return self


class Search(HitOptions):
    query: Annotated[QueryText | Vector, WrapValidator(_query)] = Field(
        description="Any text, or an embedding."
    )
    limit: Annotated[Count, Field(strict=True)] = Field(10, description="The most hits to return.")
    use: Flag = Field(False, description="Count the hits as used.")
    explain: Flag = Field(False, description="Show each signal's part in a hit's score.")
    neighbours: Annotated[int, Field(ge=0, strict=True), AfterValidator(_few_neighbours)] = Field(
        0, description="Add this many messages on each side of a hit."
    )
