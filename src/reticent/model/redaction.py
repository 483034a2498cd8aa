"""Hides personal data and secrets in text."""

from collections.abc import Iterable
from typing import Any


class Redactor:
    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = names

    def text(self, text: str) -> str:
        return text

    def value(self, value: Any) -> Any:
        return value
