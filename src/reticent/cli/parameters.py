"""Derives a command's arguments and flags from the fields of an operation's request model."""

import inspect
import io
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from reticent.cli import audiences
from reticent.cli.times import parse_time
from reticent.core import limits
from reticent.core.fields import IS_UUID
from reticent.core.operations import Operation
from reticent.core.validation import parse_json

# In any other field, "friday" is the last Friday.
_FUTURE_TIMES = ("valid_until", "expires_at")
# A list's flag is singular, as --tag is, except for these.
_PLURAL_FLAGS = ("projects", "chats", "rights", "supersedes")

Kind = Literal["flag", "integer", "number", "time", "text", "json"]
_KINDS: dict[object, Kind] = {bool: "flag", int: "integer", float: "number", datetime: "time", str: "text"}
_PARSED_BY_TYPER = {"flag": bool, "integer": int, "number": float}
_METAVARS = {"integer": "N", "number": "NUMBER", "time": "TIME", "text": "TEXT", "json": "JSON"}


@dataclass(frozen=True)
class FieldParameter:
    """One field of a request, as a positional argument or a flag."""

    operation: Operation[Any]
    name: str
    field: FieldInfo
    is_positional: bool
    # A flag such as --map, or a positional argument's placeholder. By default it follows from the name.
    spelling: str | None
    # Whether an empty value clears what is stored.
    is_clearable: bool

    @cached_property
    def is_repeatable(self) -> bool:
        base = _base_type(self.field.annotation)
        return get_origin(base) is list and _kind_of(get_args(base)[0]) != "json"

    @cached_property
    def kind(self) -> Kind:
        base = _base_type(self.field.annotation)
        return _kind_of(get_args(base)[0] if self.is_repeatable else base)

    @property
    def takes_uuids(self) -> bool:
        return self.kind == "text" and any(part is IS_UUID for part in self._annotations)

    @cached_property
    def _annotations(self) -> list[Any]:
        return [self.field, *self.field.metadata, *_nested_parts(self.field.annotation)]

    @cached_property
    def label(self) -> str:
        if self.spelling or self.is_positional:
            return self.spelling or self.name.upper()
        is_singular = self.is_repeatable and self.name not in _PLURAL_FLAGS
        return "--" + (_singular(self.name) if is_singular else self.name).replace("_", "-")

    def declaration(self) -> inspect.Parameter:
        """Return the parameter from which Typer builds the argument or the flag. Left out, it is None."""
        # Typer would refuse the empty value that clears a number.
        may_be_empty = self.is_clearable and self.kind != "flag"
        hint: Any = str if may_be_empty else _PARSED_BY_TYPER.get(self.kind, str)
        hint = list[hint] if self.is_repeatable else hint
        if self.is_positional:
            source = typer.Argument(metavar=self.label, help=self._help(), show_default=False)
        else:
            has_negation = self.kind == "flag" and self.field.default is not False
            names = f"{self.label}/--no-{self.label[2:]}" if has_negation else self.label
            source = typer.Option(
                names, metavar=_METAVARS.get(self.kind), help=self._help(), show_default=False
            )
        return inspect.Parameter(
            self.name,
            inspect.Parameter.KEYWORD_ONLY,
            annotation=Annotated[hint | None, source],
            default=inspect.Parameter.empty if self.is_positional and self._needs_value else None,
        )

    def parse(self, value: Any) -> Any:
        """Turn what was typed into the field's value. The request model validates it afterwards."""
        if self.is_clearable and value in ("", [""]):
            return self._cleared_value()
        if not self.is_repeatable:
            return self._parse_item(value)
        if self.name in ("projects", "chats") and value == ["*"]:
            return "*"
        if self._takes_commas:
            return [item.strip() for items in value for item in items.split(",")]
        return [self._parse_item(item) for item in value]

    def _parse_item(self, value: Any) -> Any:
        if value == "-" and self._reads_stdin:
            value = read_stdin()
        if value and self.kind == "time":
            return parse_time(value, prefer_future=self.name in _FUTURE_TIMES)
        return parse_json(value, self.label) if self.kind == "json" else value

    def _cleared_value(self) -> list[str] | None:
        """Where the stored list can be null, null lifts a limit, and an empty list would allow nothing."""
        stored = inspect.get_annotations(self.operation.result_type).get(self.name)
        return [] if self.is_repeatable and NoneType not in get_args(stored) else None

    @property
    def _needs_value(self) -> bool:
        return self.field.is_required() and NoneType not in get_args(self.field.annotation)

    @cached_property
    def _max_length(self) -> int:
        """The limit on a text, which tells an id or a label from prose."""
        fields = [part for part in self._annotations if isinstance(part, FieldInfo)]
        schemas: list[Any] = [field.json_schema_extra or {} for field in fields]
        return next((schema["maxLength"] for schema in schemas if "maxLength" in schema), 0)

    @property
    def _takes_commas(self) -> bool:
        """A plural flag with fixed choices, as in --rights read,write."""
        return self.name in _PLURAL_FLAGS and bool(self._choices)

    @property
    def _reads_stdin(self) -> bool:
        is_prose = self._max_length > limits.ID_CHARACTERS and not self.is_repeatable
        return self.kind == "json" or (self.is_positional and is_prose)

    @property
    def _choices(self) -> list[str]:
        base = _base_type(self.field.annotation)
        item = _base_type(get_args(base)[0]) if self.is_repeatable else base
        return list(map(str, get_args(item))) if get_origin(item) is Literal else []

    def _help(self) -> str:
        description, default = self.field.description or "", self.field.default
        sentences = [description]
        if not all(choice in description for choice in self._choices):
            sentences.append(f"Choices: {', '.join(self._choices)}.")
        if self.is_positional:
            sentences.append("Give - to read standard input." if self._reads_stdin else "")
        elif self._needs_value:
            sentences.append("Required.")
        elif self._takes_commas:
            sentences.append("Separate them with commas.")
        elif self.is_repeatable:
            sentences.append("Repeatable; '' clears the list." if self.is_clearable else "Repeatable.")
        elif default and isinstance(default, str | int | float) and self.kind != "flag":
            sentences.append(f"Default: {default}.")
        return " ".join(filter(None, sentences))


class _AudienceParameter(FieldParameter):
    def declaration(self) -> inspect.Parameter:
        source = typer.Option(self.label, metavar="WHO", help=audiences.HELP, show_default=False)
        return super().declaration().replace(annotation=Annotated[list[str] | None, source])

    def parse(self, value: Any) -> Any:
        return audiences.parse_audience(value)


def field_parameters(
    operation: Operation[Any],
    positional: Sequence[str],
    *,
    without: Collection[str] = (),
    spellings: Mapping[str, str] = {},
    clearable: Collection[str] | bool = (),
) -> list[FieldParameter]:
    """Return the `positional` fields in that order, and then a flag for each other field."""
    fields = operation.request_type.model_fields if operation.request_type else {}
    flags = [name for name in fields if name not in positional and name not in without]
    if isinstance(clearable, bool):
        clearable = flags if clearable else ()
    return [
        (_AudienceParameter if name == "audience" else FieldParameter)(
            operation, name, fields[name], name in positional, spellings.get(name), name in clearable
        )
        for name in (*positional, *flags)
    ]


def parse_arguments(parameters: Sequence[FieldParameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the request's fields. What was left out keeps the model's default."""
    arguments = {}
    for parameter in parameters:
        if (value := values[parameter.name]) is not None:
            arguments[parameter.name] = parameter.parse(value)
        elif parameter.is_positional and parameter.field.is_required():
            arguments[parameter.name] = None
    return arguments


def read_stdin() -> str:
    from reticent.files.decoding import read_lines

    return "".join(read_lines(io.BytesIO(sys.stdin.buffer.read()), "Standard input")).removesuffix("\n")


def _base_type(hint: Any) -> Any:
    """Strip `Annotated`, and take a union's first member."""
    while get_origin(hint) in (Annotated, Union, UnionType):
        hint = get_args(hint)[0]
    return hint


def _nested_parts(hint: Any) -> Iterator[Any]:
    for part in get_args(hint):
        yield part
        yield from _nested_parts(part)


def _kind_of(hint: Any) -> Kind:
    base = _base_type(hint)
    return _KINDS.get(type(get_args(base)[0]) if get_origin(base) is Literal else base, "json")


def _singular(name: str) -> str:
    return re.sub(r"(?<=[au]s)es$|s$", "", re.sub("ies$", "y", name))
