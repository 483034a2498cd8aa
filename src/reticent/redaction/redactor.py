"""Replaces personal data and secrets with placeholders, such as [email]."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from numbers import Number
from typing import Any, Self, get_args
from uuid import UUID

from reticent.core.fields import SensitiveKind
from reticent.errors import InvalidInput
from reticent.redaction import accounts, contacts, secrets
from reticent.redaction.names import Names, names_in

KINDS: tuple[SensitiveKind, ...] = get_args(SensitiveKind)

# If two kinds match the same span, the earlier one names it.
_FINDERS = {
    "secret": secrets.secrets,
    "email": contacts.emails,
    "iban": accounts.ibans,
    "card": accounts.cards,
    "ssn": accounts.social_security_numbers,
    "phone": contacts.phones,
}
_NUMERIC = ("iban", "card", "ssn", "phone")
_DIGIT = re.compile(r"\d")
_PLACEHOLDER = re.compile(rf"\[(?:{'|'.join(KINDS)})\]")
_MAX_DEPTH = 64
_KEY_CHARACTERS = 40


class Redactor:
    """Hides these `kinds` of data, by default all. `names` are those of the people to hide."""

    def __init__(self, names: Iterable[str] = (), *, kinds: Iterable[SensitiveKind] = KINDS) -> None:
        if isinstance(names, str) or isinstance(kinds, str):
            raise InvalidInput("names and kinds must each be a list of strings, not one string.")
        self._kinds = frozenset(kinds)
        for kind in self._kinds.difference(KINDS):
            raise InvalidInput(f"There is no kind {kind!r} to redact. Use some of: {', '.join(KINDS)}.")
        self._name_sets = [Names(names)]

    @classmethod
    def from_name_sets(cls, name_sets: Iterable[Names], kinds: Iterable[SensitiveKind] = KINDS) -> Self:
        """Share sets of names that are hashed already, instead of copying them."""
        redactor = cls(kinds=kinds)
        redactor._name_sets = list(name_sets)
        return redactor

    def text(self, text: str) -> str:
        """Return the text with each match replaced by a placeholder, such as [email]."""
        if not isinstance(text, str):
            raise InvalidInput(
                f"text must be a string, not {type(text).__name__}. Use `value` for other types."
            )
        return self._redact("", text)

    def value(self, value: Any) -> Any:
        """Return a copy of nested dicts, lists, tuples and sets, with their keys redacted too.

        A dataclass becomes a dict. Exceptions and other objects become text, except times, UUIDs and numbers.
        """
        return _RedactedCopy(self._redact, "secret" in self._kinds).copy(value, "", 0)

    def _redact(self, context: str, text: str) -> str:
        """`context` precedes the text and is searched but not returned: "phone: " marks the digits after it."""
        whole, done = context + text, len(context)
        parts: list[str] = []
        for start, end, kind in self._find_spans(whole, len(context)):
            if start >= done or (end > done and not parts):
                parts += [whole[done:start], f"[{kind}]"]
            done = max(done, end)
        return "".join([*parts, whole[done:]])

    def _find_spans(self, text: str, offset: int) -> list[tuple[int, int, str]]:
        has_digits = _DIGIT.search(text) is not None
        found = [
            (start, end, kind)
            for kind, find in _FINDERS.items()
            if kind in self._kinds and (has_digits or kind not in _NUMERIC)
            for start, end in find(text)
        ]
        # In a URL, a password and the host after it look like an email address.
        passwords = {start for start, end, kind in found if kind == "secret" and text[end : end + 1] == "@"}
        urls = {start for start in passwords if text[start - 1] == ":"}
        found = [span for span in found if span[2] != "email" or span[0] not in urls]
        if "name" in self._kinds:
            found += [(offset + a, offset + b, "name") for a, b in names_in(text[offset:], self._name_sets)]
        # An existing placeholder stays as it is, even if a user is called "email".
        placeholders = {(match.start() + 1, match.end() - 1) for match in _PLACEHOLDER.finditer(text)}
        # The spans are in a few ordered runs, which the sort only merges.
        return sorted(
            (span for span in found if span[:2] not in placeholders), key=lambda span: (span[0], -span[1])
        )


class _RedactedCopy:
    """Copies one nested value, and redacts each leaf with its key as the context."""

    def __init__(self, redact: Callable[[str, str], str], hides_secrets: bool) -> None:
        self._redact = redact
        self._hides_secrets = hides_secrets
        # A shared part is copied once. Each original is kept alive, so that Python does not reuse its id.
        self._copies: dict[tuple[int, str], tuple[object, Any]] = {}

    def copy(self, value: Any, key: str, level: int) -> Any:
        if value is None or isinstance(value, bool | date | time | timedelta):
            return value
        if isinstance(value, Mapping | list | tuple | Set | BaseException) or _is_dataclass_instance(value):
            if level > _MAX_DEPTH:
                return "[too deep]"
            if (place := (id(value), key)) not in self._copies:
                self._copies[place] = (value, "[circular]")
                self._copies[place] = (value, self._copy_container(value, key, level + 1))
            return self._copies[place][1]
        text = _text_of(value)
        if text and self._hides_secrets and secrets.is_secret_label(key):
            return "[secret]"
        # Only a long whole number can be a card or an id. A short one is a count.
        if isinstance(value, Number) and not (isinstance(value, int) and len(text) >= 5):
            return value
        hidden = self._redact(f"{key}: " if key else "", text)
        return value if hidden == text and isinstance(value, int | UUID) else hidden

    def _copy_container(self, value: Any, key: str, level: int) -> Any:
        if isinstance(value, BaseException):
            return self._format_error(value, level)
        if _is_dataclass_instance(value):
            return {
                field.name: self.copy(getattr(value, field.name), field.name, level)
                for field in fields(value)
            }
        if isinstance(value, Mapping):
            return self._copy_mapping(value, key, level)
        items = [self.copy(item, key, level) for item in value]
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(items)
        return items

    def _copy_mapping(self, value: Mapping[Any, Any], outer: str, level: int) -> dict[Any, Any]:
        copy: dict[Any, Any] = {}
        repeats: Counter[str] = Counter()
        for key, item in value.items():
            name = hidden = self.copy(key if isinstance(key, str | int | None) else _text_of(key), "", level)
            # Two keys may redact to the same placeholder. Number them, so that no entry is lost.
            while name in copy:
                repeats[hidden] += 1
                name = f"{hidden} {repeats[hidden] + 1}"
            inner = key[-_KEY_CHARACTERS:] if isinstance(key, str) else ""
            copy[name] = self.copy(item, outer if secrets.is_secret_label(outer) else inner, level)
        return copy

    def _format_error(self, error: BaseException, level: int) -> str:
        words = " ".join([_text_of(error), *map(_text_of, getattr(error, "__notes__", ()))])
        text = f"{type(error).__name__}: {self._redact('', words)}"
        if isinstance(error, BaseExceptionGroup):
            text += f" [{'; '.join(self.copy(inner, '', level) for inner in error.exceptions)}]"
        return text if error.__cause__ is None else f"{text} (from {self.copy(error.__cause__, '', level)})"


def _is_dataclass_instance(value: object) -> bool:
    return is_dataclass(value) and not isinstance(value, type)


def _text_of(value: object) -> str:
    try:
        return value.decode(errors="replace") if isinstance(value, bytes | bytearray) else str(value)
    except Exception:  # noqa: BLE001 - one broken __str__ must not lose the whole record
        return f"[unprintable {type(value).__name__}]"
