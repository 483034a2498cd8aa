"""Validates the spans of a profile when they come back from outside the store."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reticent.core import limits
from reticent.core.fields import Id, MemoryId, Prose, Version
from reticent.core.validation import Input
from reticent.profiles.models import Facet

SpanFacet = Facet | Literal["correction", "retraction"]


class ProfileSpan(Input):
    start: Annotated[int, Field(ge=0, le=limits.TEXT_CHARACTERS)]
    end: Annotated[int, Field(ge=0, le=limits.TEXT_CHARACTERS)]
    keys: list[Prose]
    ends: dict[Prose, Annotated[int, Field(ge=0, le=36_500)]]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("ends before it starts")
        return self


class RemovedSpan(Input):
    id: MemoryId
    version: Version
    digest: Id
    facet: SpanFacet
    span: ProfileSpan
