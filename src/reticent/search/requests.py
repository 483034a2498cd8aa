"""What a reader may ask for."""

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
    Time,
    past_limit,
    query_text,
)
from reticent.memories.filters import Filters


def _vector(numbers: list[float]) -> list[float]:
    if len(numbers) > limits.DIMENSIONS:
        raise past_limit(f"has {len(numbers):,} numbers, and the limit is {limits.DIMENSIONS:,}")
    if not (length := math.hypot(*numbers)) or math.isinf(length):
        raise ValueError("is a vector with no direction. Give text, or an embedding from the store's model")
    return [number / length for number in numbers]


Vector = Annotated[list[Annotated[float, Field(strict=True, allow_inf_nan=False)]], AfterValidator(_vector)]


def _query(value: object, handler: ValidatorFunctionWrapHandler) -> object:
    """A union's own error would name both of its sides."""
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
        raise past_limit(
            f"is past the limit of {limits.NEIGHBOURS}. For more, read the session with messages()"
        )
    return count


class Choosing(Filters):
    """How hits are chosen, for a recall and for a prompt alike."""

    min_score: Fraction | None = None
    now: Time | None = None
    recency: Annotated[Fraction, BeforeValidator(_recency)] = 0
    policy: Id | None = None
    task: Label | None = None
    source: Label | None = None
    budget: Dollars | None = None

    @model_validator(mode="after")
    def _source_is_no_filter(self) -> Self:
        if self.source is not None and self.policy is None:
            raise ValueError("has a source, which only a policy is told. To filter, use sources")
        return self


class Search(Choosing):
    query: Annotated[QueryText | Vector, WrapValidator(_query)]
    limit: Annotated[Count, Field(strict=True)] = 10
    use: Flag = False
    explain: Flag = False
    neighbours: Annotated[int, Field(ge=0, strict=True), AfterValidator(_few_neighbours)] = 0
