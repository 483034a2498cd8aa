"""Documents: what is asked of `ingest`, and what is told of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import Annotated, Any, Literal
from unicodedata import normalize

from pydantic import AfterValidator

from reticent.core.fields import Flag, Id, Label, Metadata, Tags, Visibility
from reticent.core.validation import Input
from reticent.files.paths import Walk
from reticent.memories.models import Memory


@dataclass(frozen=True, slots=True)
class Chunk:
    """`text` is a line that says where it stands, and then its words."""

    text: str
    metadata: dict[str, Any]


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("must be a text encoding, such as utf-8 or cp1252") from None
    return name


Encoding = Annotated[Label, AfterValidator(_encoding)]
# What to store again: what was forgotten, or also what an erasure has purged.
BringBack = Literal["forgotten", "all"]


class Rule(Input):
    path: Label
    project: Id | None = None
    visibility: Visibility | None = None
    tags: Tags = []  # noqa: RUF012 - pydantic copies it
    skip: Flag = False

    def covers(self, path: str) -> bool:
        """A rule that missed by a letter's case would leave its files open to more people."""
        pattern, name = (normalize("NFC", one).casefold() for one in (self.path.replace("\\", "/"), path))
        pattern = pattern.removeprefix("./").strip("/")
        forms = {pattern, pattern.replace("**/", "")}
        return f"{name}/".startswith(f"{pattern}/") or any(
            fnmatchcase(name, form) or fnmatchcase(name, f"{form}/*") for form in forms
        )


@dataclass(frozen=True)
class Ruling:
    """What the rules say of one file."""

    project: str | None
    visibility: Visibility | None
    tags: list[str]
    skip: bool


class FileOptions(Input):
    name: Id | None = None
    visibility: Visibility | None = None
    tags: Tags | None = None
    type: Label | None = None
    source: Label | None = None
    metadata: Metadata | None = None
    encoding: Encoding | None = None
    bring_back: BringBack | None = None
    replace: Flag = False


class IngestOptions(FileOptions):
    rules: list[Rule] = []  # noqa: RUF012 - pydantic copies it
    prune: Flag = False

    def ruling(self, path: str, project: str | None) -> Ruling:
        """`project` is the scope's. Later rules win, and tags add up."""
        visibility, tags, skip = self.visibility, self.tags or [], False
        for rule in self.rules:
            if rule.covers(path):
                project, visibility = rule.project or project, rule.visibility or visibility
                tags, skip = list(dict.fromkeys(tags + rule.tags)), skip or rule.skip
        return Ruling(project, visibility, tags, skip)


@dataclass(frozen=True)
class IngestReport:
    """`added` counts the chunks of the documents that are `new` or `changed`, and `embedded` those that needed it.

    `failed` has the cause for each file that could not be read. `warnings` tell what else was left out,
    guessed or forgotten. `skipped` counts each document's chunks that stayed out, as forgotten or erased.
    """

    added: int = 0
    embedded: int = 0
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)


def report_of(walk: Walk, prefix: str) -> IngestReport:
    """Return what there is to tell of a folder before any file is read."""
    return IngestReport(
        failed={prefix + path: cause for path, cause in walk.failed.items()},
        warnings=[f"{prefix}{path} is a link, and was not followed." for path in walk.links],
    )


def joined(report: IngestReport, more: IngestReport) -> IngestReport:
    sums: dict[str, Any] = {
        name: getattr(report, name) | value if isinstance(value, dict) else getattr(report, name) + value
        for name, value in vars(more).items()
    }
    return IngestReport(**sums)


@dataclass(frozen=True)
class Document:
    """One version of a document. `valid_from` is when it was ingested."""

    name: str
    title: str | None
    chunks: int
    visibility: Visibility
    tags: list[str]
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    valid_from: datetime


def is_part_of(chunk: Memory, document: Document) -> bool:
    shared = ("user", "agent", "project", "chat", "valid_from")
    return all(getattr(document, name) == getattr(chunk, name) for name in shared)


def as_text(chunks: Iterable[Memory]) -> str:
    """Put a document's chunks together again, under Markdown headings."""
    parts: list[str] = []
    above: list[str] = []
    for chunk in chunks:
        if not isinstance(headings := chunk.metadata.get("headings"), list):
            parts.append(chunk.text)  # It came through SQL, already cut.
            continue
        kept = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(above, headings, strict=False))))
        parts += [f"{'#' * level} {words}" for level, words in enumerate(headings[kept:], kept + 1)]
        parts.append(chunk.text.partition("\n")[2])
        above = headings
    return "\n\n".join(filter(None, parts))


def citation(chunk: Memory) -> str | None:
    """Say where in which document a memory stands."""
    places = (f"{name} {chunk.metadata[name]}" for name in ("page", "sheet", "row") if name in chunk.metadata)
    return chunk.document and ", ".join([chunk.document, *places])
