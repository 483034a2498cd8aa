"""What a reader may ask for."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from reticent.model.checking import Input
from reticent.model.fields import Count, Fraction, Id, Kind, Label, Layer, Metadata, QueryText, Time


def _projects(value: object, handler: ValidatorFunctionWrapHandler) -> object:
    if isinstance(value, str) and value != "*":
        raise ValueError('must be a list of project ids, or "*" for all')
    return handler(value)


Projects = Annotated[list[Id] | Literal["*"], WrapValidator(_projects)]


class Filters(Input):
    types: list[Label] | None = None
    kinds: list[Kind] | None = None
    layers: list[Layer] | None = None
    sources: list[Label] | None = None
    session: Id | None = None
    tags: list[Label] | None = None
    where: Metadata | None = None
    since: Time | None = None
    until: Time | None = None
    projects: Projects | None = None

    def narrowing(self) -> dict[str, Any]:
        """Return the filters in force. `projects` is none of them: it widens the scope."""
        return {name: value for name in _NARROWING if (value := getattr(self, name)) is not None}


_NARROWING = [name for name in Filters.__annotations__ if name != "projects"]


class Listing(Filters):
    limit: Count = 50
    cursor: Id | None = None


class Search(Filters):
    query: QueryText
    limit: Annotated[Count, Field(strict=True)] = 10
    min_score: Fraction | None = None
    now: Time | None = None
