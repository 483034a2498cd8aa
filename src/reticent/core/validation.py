"""Turns input into checked values, or into one error that names the field and the fix."""

import difflib
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema

from reticent.core.fields import LIMIT_ERROR, Id, make_storable
from reticent.errors import InvalidInput, LimitExceeded, ReticentError

_SHOWN_CHARACTERS = 60


def _stop_at_first_mistake(schema: Any) -> None:
    """Only the first error is reported, and describing one for each item of a 16 MB list would take gigabytes."""
    if isinstance(schema, list | tuple):
        for choice in schema:
            _stop_at_first_mistake(choice)
    elif isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "dict"):
            schema["fail_fast"] = True
        for part in ("schema", "items_schema", "values_schema", "choices"):
            _stop_at_first_mistake(schema.get(part))
        _stop_at_first_mistake(list(schema.get("fields", {}).values()))


class FailingFast(BaseModel):
    """Its lists and dicts are checked only as far as their first mistake."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler, /) -> CoreSchema:
        schema = handler(source)
        _stop_at_first_mistake(handler.resolve_ref_schema(schema))
        return schema


class Input(FailingFast):
    """What a caller gives. An unknown field is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)

    @classmethod
    def of(cls, fields: object, *, named: str = "") -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise input_error(error.errors(), named) from None

    @model_validator(mode="before")
    @classmethod
    def _only_known_fields(cls, fields: object) -> object:
        if isinstance(fields, Mapping) and not fields.keys() <= cls.__pydantic_fields__.keys():
            unknown = next(name for name in fields if name not in cls.__pydantic_fields__)
            raise ValueError(unknown_name("field", unknown, cls.__pydantic_fields__))
        return fields

    def set_fields(self) -> dict[str, Any]:
        """Return the fields that the caller set."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    known = sorted(known)
    close = difflib.get_close_matches(_shorten(name), known, n=1)
    fix = f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(known)}."
    return f"has the unknown {kind} {_shorten(name)!r}. {fix if known else 'It takes none.'}"


def validate(kind: Any, value: object, named: str) -> Any:
    try:
        return adapter(kind).validate_python(value)
    except ValidationError as error:
        raise input_error(error.errors(), named) from None


def validate_id(value: object, named: str) -> str:
    id: str = validate(Id, value, named)
    return id


def parse_json(text: str | None, named: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{named} is not valid JSON: {error}.") from None


def without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def batch_items(batch: object) -> list[object]:
    """Validates a list field that takes any iterable, but no lone string or dict."""
    if isinstance(batch, str | bytes | Mapping) or not isinstance(batch, Iterable):
        raise ValueError(f"must be a list, not {type(batch).__name__}. Put a single one in a list")
    return list(batch)


def input_error(errors: Sequence[Mapping[str, Any]], named: str = "") -> ReticentError:
    """Describe the first of pydantic's errors. The value is left out, since it may be private."""
    error = errors[0]
    what: str = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        what = "is required"
    elif error["type"] in ("model_type", "model_attributes_type", "dict_type"):
        what = "must be a dict (in JSON, an object)"
    elif what.startswith("Input should"):
        what = what.replace("Input should", "must", 1)
    elif error["type"] not in ("value_error", LIMIT_ERROR):
        what = f"is not valid: {what}"
    path = (named, *error["loc"]) if named else tuple(error["loc"])
    problem = what if what.endswith((".", "?")) else f"{what}."
    kind = LimitExceeded if error["type"] == LIMIT_ERROR else InvalidInput
    invalid = kind(f"{format_path(path, named) or 'The input'} {problem}")
    invalid.field_path, invalid.field_problem = path, problem
    return invalid


def format_path(path: Sequence[str | int], root: str = "") -> str:
    """Return a field's path as text, such as notes[2].tags. `root` replaces its first part."""
    parts = [f"[{part}]" if isinstance(part, int) else f".{_shorten(part)}" for part in path]
    return root + "".join(parts[1:]) if root else "".join(parts).removeprefix(".")


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _shorten(name: object) -> str:
    text = make_storable(str(name))
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
