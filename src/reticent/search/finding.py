"""TRANSITIONAL: use `Searcher`."""

from typing import Protocol


class Means(Protocol):
    pass
