"""Field types for request models, each with its validation."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Annotated, Any, Literal, get_args
from uuid import UUID

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, with_config
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from reticent.core import limits
from reticent.core.timezones import parse_timestamp, zone_named

LIMIT_ERROR = "limit_exceeded"

Kind = Literal["note", "message", "chunk", "summary"]
Layer = Literal["session", "personal", "project", "ecosystem"]
Visibility = Literal["chat", "private", "shared", "team", "public"]
ChatHistory = Literal["from_join", "shared"]
Role = Literal["client", "employee", "admin"]
MessageRole = Literal["user", "assistant", "system", "developer", "tool"]
Right = Literal["read", "write", "admin", "debug", "compliance"]
Status = Literal["proposed", "accepted", "rejected", "deprecated"]
Tier = Literal["session", "temporary", "standard", "eternal"]
RetentionTier = Literal["auto", "session", "temporary", "standard", "eternal"]
ModelTier = Literal["premium", "standard", "budget", "ultra_budget"]
Framework = Literal["GDPR", "CCPA", "HIPAA"]
SensitiveKind = Literal["secret", "email", "iban", "card", "ssn", "phone", "name"]
Timestamp = datetime | date | str

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def make_storable(text: str) -> str:
    """Replace what PostgreSQL cannot hold: NUL, and surrogates that form no pair."""
    if not _UNSTORABLE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")


def parse_sensitive_kinds(value: object) -> object:
    """Accept a list, names separated by commas, or `all`."""
    if value in ("all", ["all"]):
        return list(get_args(SensitiveKind))
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def limit_error(message: str) -> PydanticCustomError:
    return PydanticCustomError(LIMIT_ERROR, "{message}", {"message": message})


def _text(value: object, most: int, fix: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"must be a string, not {type(value).__name__}")
    if len(value) > most:
        raise limit_error(f"has {len(value):,} characters, and the limit is {most:,}. {fix}")
    return make_storable(value)


def _label(value: object) -> str:
    label = _text(value, limits.ID_CHARACTERS, "Use a shorter one")
    if not label:
        raise ValueError("must not be empty. Give a value, or leave it out")
    return label


def _id(value: object) -> str:
    value = str(value) if isinstance(value, UUID) else value
    # Replacing characters could make two people's ids the same.
    if (cleaned := _label(value)) != value:
        raise ValueError("must not hold a NUL character or a lone surrogate")
    return cleaned


def _area(name: str) -> str:
    if name in ("private", "group"):
        raise ValueError("must not be 'private' or 'group', which name kinds of chat. Choose another name")
    return name


def _not_a_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _seconds(value: object) -> object:
    return value.total_seconds() if isinstance(value, timedelta) else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


class _JsonCopy:
    """Copies a value as storable JSON, and gives up as soon as it is past a limit."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = self._room = most_bytes

    def of(self, value: object) -> Any:
        copy = self._copy(value, 1)
        self._room = self._most_bytes
        self._spend(len(json.dumps(copy, ensure_ascii=False, separators=(",", ":")).encode()))
        return copy

    def _copy(self, value: object, level: int) -> Any:
        self._spend(len(value) + 1 if isinstance(value, str) else 1)
        if isinstance(value, str):
            return make_storable(value)
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError("holds NaN or infinity, which JSON cannot. Use null or a string")
        if value is None or isinstance(value, int | float):
            return value
        if not isinstance(value, Mapping | list | tuple):
            raise ValueError(f"holds a {type(value).__name__}, which is not JSON. Convert it first")
        if level > limits.METADATA_LEVELS:
            raise limit_error(f"is nested past the limit of {limits.METADATA_LEVELS} levels. Flatten it")
        if not isinstance(value, Mapping):
            return [self._copy(item, level + 1) for item in value]
        if not all(isinstance(key, str) for key in value):
            raise ValueError("has a key that is not a string")
        copy = {self._copy(key, level): self._copy(item, level + 1) for key, item in value.items()}
        if len(copy) < len(value):
            raise ValueError("has keys that differ only in NUL characters or lone surrogates")
        return copy

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise limit_error(f"is past the limit of {self._most_bytes // 1024} KB as JSON. Make it smaller")


def _at_most_results(count: int) -> int:
    if count > limits.RESULTS:
        raise limit_error(
            f"is past the limit of {limits.RESULTS}. Ask for fewer. A listing gives the rest by its cursor"
        )
    return count


def _schema(**schema: Any) -> Any:
    return Field(json_schema_extra=schema)


Id = Annotated[str, BeforeValidator(_id), _schema(minLength=1, maxLength=limits.ID_CHARACTERS)]
Label = Annotated[str, BeforeValidator(_label), _schema(minLength=1, maxLength=limits.ID_CHARACTERS)]
Prose = Annotated[
    str,
    BeforeValidator(partial(_text, most=limits.TEXT_CHARACTERS, fix="Store it in several parts")),
    _schema(maxLength=limits.TEXT_CHARACTERS),
]
Text = Annotated[Prose, AfterValidator(_not_blank)]
query_text = partial(_text, most=limits.QUERY_CHARACTERS, fix="Ask a shorter one")
QueryText = Annotated[str, BeforeValidator(query_text), _schema(maxLength=limits.QUERY_CHARACTERS)]
Area = Annotated[Id, AfterValidator(_area)]
Time = Annotated[datetime, BeforeValidator(lambda value: parse_timestamp(value).astimezone(UTC))]
ZonedTime = Annotated[datetime, BeforeValidator(parse_timestamp)]
Timezone = Annotated[Label, AfterValidator(lambda name: zone_named(name).key)]
Metadata = Annotated[
    dict[str, Any], BeforeValidator(lambda value: _JsonCopy(limits.METADATA_BYTES).of(value))
]
JsonValue = Annotated[Any, BeforeValidator(lambda value: _JsonCopy(16 * limits.METADATA_BYTES).of(value))]
# A call's arguments can be a whole file.
ToolCalls = Annotated[
    list[dict[str, Any]], BeforeValidator(lambda value: _JsonCopy(16 * limits.METADATA_BYTES).of(value))
]
Fraction = Annotated[float, Field(ge=0, le=1, strict=True, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, strict=True, allow_inf_nan=False)]
Dollars = Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False)]
Amount = Annotated[int, BeforeValidator(_not_a_bool), Field(ge=1, le=2**31 - 1)]
Version = Annotated[int, BeforeValidator(_not_a_bool), Field(ge=0, le=2**31 - 1)]
Days = Annotated[Amount, Field(le=365_000)]
Stars = Annotated[float, Field(ge=1, le=5, strict=True)]
TimeToLive = Annotated[float, BeforeValidator(_seconds), Field(gt=0, le=10**10, strict=True)]
Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(ge=1), AfterValidator(_at_most_results), _schema(maximum=limits.RESULTS)]


def _memory_id(id: str) -> str:
    try:
        return str(UUID(id))
    except ValueError:
        raise ValueError("must be an id, which is a UUID") from None


def _distinct(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))


Tags = Annotated[list[Label], AfterValidator(_distinct)]


# Marks a field that holds a UUID. On the command line, its first digits are enough.
IS_UUID = object()


MemoryId = Annotated[Id, AfterValidator(_memory_id), IS_UUID]


Sources = Annotated[list[MemoryId], AfterValidator(_distinct)]


_Names = Annotated[list[Id], Field(max_length=limits.AUDIENCE_NAMES)]


@with_config(ConfigDict(extra="forbid"))
class Audience(TypedDict, total=False):
    """Who may read a shared memory, beside its owner: anyone whom any of these names."""

    users: _Names
    groups: _Names
    staff: Flag
