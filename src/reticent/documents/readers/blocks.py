"""The blocks that a reader yields for a document, in reading order."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Title:
    """The document's own title, from its properties. It comes first, if at all."""

    text: str


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True, slots=True)
class Passage:
    """A paragraph, a list item or a block of code. A slide's number is its `page`."""

    text: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """A table's row, as pairs of a column's name and a cell. Only a spreadsheet's has a `number`."""

    cells: list[tuple[str, str]]
    page: int | None = None
    sheet: str | None = None
    number: int | None = None
    # The title of its table, for a format in which that is no heading.
    caption: str = ""


@dataclass(frozen=True, slots=True)
class Omission:
    """A sentence for the report, on content that could not be read, such as a scanned page among others."""

    text: str


Block = Title | Heading | Passage | Row | Omission
