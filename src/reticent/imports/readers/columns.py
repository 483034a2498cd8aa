"""Matches a table's columns to the fields of a note or a message."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from reticent.errors import InvalidInput
from reticent.imports.readers.entries import normalize_name

NO_COLUMN = "-"

# The likelier name comes first.
USUAL_NAMES = {
    field: names.split()
    for field, names in {
        "text": "text content message note body message_text memory notes comment msg",
        "at": "at timestamp datetime date_time created_at sent_at valid_from date created sent ts when day",
        "time": "time time_of_day",
        "speaker": "speaker sender author from user sender_name author_name user_name username "
        "speaker_name sender_display_name from_name sent_by",
        "role": "role",
        "session": "session session_id",
        "conversation": "conversation conversation_id chat chat_id thread thread_id channel",
        "id": "id message_id ref",
        "type": "type",
        "tags": "tags tag labels categories",
        "key": "key",
        "source": "source",
        "confidence": "confidence",
        "valid_until": "valid_until",
        "expires_at": "expires_at",
        "metadata": "metadata",
    }.items()
}
_TIME_NAME = re.compile(
    r"((message|msg|creat(e|ed|ion)|sen[dt]|post(ed)?|received|written|inserted|recorded|logged|event|compose"
    r"|origin_server|unix|epoch|utc|iso|local)_?(at|on|time|timestamp|ts|date|datetime|utc)"
    r"|(timestamp|time|ts|date|datetime)|posted|received|epoch|unixtime)"
    r"(_?(ms|millis|s|us|usec|ns|utc|gmt|iso|unix|unixtime|epoch|local|sent|created|posted|received))*"
)
_NOT_WHEN_SAID = re.compile("edit|updat|modif|delet|expir|birth|due|until|last|join|(?<!s)end|(?<!th)read")
_UNIX_TIME = re.compile(r"\d{9,19}(\.\d+)?")
_DATE_AND_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{2,4})[T, ]+\d\d?:\d\d.{0,24}")


class Columns:
    """Matches by usual names, except for the fields that the caller has `chosen` a column for."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._chosen = {_field(field): column for field, column in chosen.items()}
        taken = set(map(normalize_name, self._chosen.values()))
        self._names = {field: [n for n in names if n not in taken] for field, names in USUAL_NAMES.items()}
        for field, column in self._chosen.items():
            self._names[field] = [] if column == NO_COLUMN else [normalize_name(column)]

    def is_text(self, column: str) -> bool:
        return normalize_name(column) in self._names["text"]

    def match(self, columns: Iterable[str]) -> dict[str, list[str]]:
        """Return the columns that may hold each field, the likeliest first."""
        pairs = [(normalize_name(column), column) for column in columns]
        found = {
            field: [column for name in names for fold, column in pairs if fold == name]
            for field, names in self._names.items()
        }
        for field, column in self._chosen.items():
            found[field].sort(key=column.__ne__)
        if not found["at"] and self._chosen.get("at") != NO_COLUMN:
            found["at"] = found.pop("time")
        return {field: matched for field, matched in found.items() if matched}

    def other_time(self, row: Mapping[str, Any], *, is_message: bool) -> str | None:
        """Return a column with the row's time under an unusual name. A message's is also known by its value alone."""
        if "at" in self._chosen:
            return None
        values = {name: str(value) for name, value in row.items() if isinstance(value, str | int | float)}
        for name, value in values.items():
            if _TIME_NAME.fullmatch(normalize_name(name)) and (
                _UNIX_TIME.fullmatch(value) or re.search(r"\b(19|20)\d\d\b\D+\d|\d\D+(19|20)\d\d\b", value)
            ):
                return name
        for name, value in values.items() if is_message else ():
            if _DATE_AND_CLOCK.fullmatch(value) and not _NOT_WHEN_SAID.search(name.lower()):
                return name
        return None

    def check(self, columns: list[str]) -> None:
        """Refuse a file whose columns, in all its sheets, lack the text or one that was chosen."""
        listed = ", ".join(repr(column[:40]) for column in columns[:30]) + (" and more" * (len(columns) > 30))
        present = set(map(normalize_name, columns))
        for field, column in self._chosen.items():
            if column != NO_COLUMN and normalize_name(column) not in present:
                raise InvalidInput(
                    f"It has no column {column!r}. For the field {field}, choose one of the columns {listed}."
                )
        if not any(map(self.is_text, columns)):
            raise InvalidInput(
                f"No column has a usual name for the text. For the field text, choose one of the columns {listed}."
            )


def _field(name: str) -> str:
    for field, names in USUAL_NAMES.items():
        if normalize_name(name) in names:
            return field
    raise InvalidInput(f"{name!r} is not a field. Choose a column for one of {', '.join(USUAL_NAMES)}.")
