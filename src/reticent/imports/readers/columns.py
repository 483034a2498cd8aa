"""Matches a table's columns to the fields of a note or a message."""

from collections.abc import Iterable, Mapping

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
        "speaker": "speaker sender author from user sender_name author_name user_name username",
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
