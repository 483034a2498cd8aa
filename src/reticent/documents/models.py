"""The options and the report of `ingest`, and stored documents."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

from pydantic import AfterValidator, Field, model_validator

from reticent.core.credentials import Credential
from reticent.core.fields import Audience, Flag, Id, Label, Metadata, Tags, Visibility
from reticent.core.validation import Input, without_nulls
from reticent.files.paths import Walk, ignore_progress

# What to store again: what was forgotten, or also what an erasure has purged.
BringBack = Literal["forgotten", "all"]
# The request fields that refer to the caller's own machine, and are not part of an upload's form.
LOCAL_FIELDS = ("path", "progress", "rules", "prune")


@dataclass(frozen=True, slots=True)
class Chunk:
    """The first line of `text` gives the chunk's position in its document, and the rest is its content."""

    text: str
    metadata: dict[str, Any]


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("must be a text encoding, such as utf-8 or cp1252") from None
    return name


def audience_implies_shared(fields: object) -> object:
    """Validate a request's visibility and audience together. With an audience, the visibility is shared."""
    if not isinstance(fields, dict):
        return fields
    visibility, has_audience = fields.get("visibility"), fields.get("audience") is not None
    if has_audience and visibility not in (None, "shared"):
        raise ValueError("has an audience, so its visibility is shared. Leave out one of the two")
    if visibility == "shared" and not has_audience:
        raise ValueError('needs an audience for the visibility shared, such as {"groups": ["hr"]}')
    return fields | {"visibility": "shared"} if has_audience else fields


class FileRequest(Input):
    """The fields that ingesting and importing share."""

    path: Any = Field(None, description="A path, or a file that is open for reading bytes.")
    progress: Any = Field(ignore_progress, description="Called with the amount done and the total.")
    name: Id | None = Field(None, description="A name to use in place of the file's or the folder's own.")
    visibility: Visibility | None = Field(None, description="Who may read it: chat, private, team or public.")
    audience: Audience | None = Field(
        None,
        description='Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}.',
    )
    tags: Tags | None = Field(None, description="Tags for all that is stored.")
    encoding: Annotated[Label, AfterValidator(_check_encoding)] | None = Field(
        None, description="The text encoding, such as cp1250. By default it is detected."
    )
    bring_back: BringBack | None = Field(
        None, description="Store again what would be left out: forgotten, or all for erased data too."
    )

    _skip_nulls = model_validator(mode="before")(without_nulls)
    _check_readers = model_validator(mode="before")(audience_implies_shared)

    def check_rights(self, credential: Credential) -> None:
        if self.bring_back == "all":
            credential.require("compliance")


class Rule(Input):
    path: Label
    project: Id | None = None
    visibility: Visibility | None = None
    audience: Audience | None = None
    tags: Tags = Field([])
    skip: Flag = False

    _check_readers = model_validator(mode="before")(audience_implies_shared)

    def covers(self, path: str) -> bool:
        """Matching ignores case, because a rule that missed its files would leave them open to more people."""
        pattern, name = (normalize("NFC", text).casefold() for text in (self.path.replace("\\", "/"), path))
        pattern = pattern.removeprefix("./").strip("/")
        globs = {pattern, pattern.replace("**/", "")}
        return f"{name}/".startswith(f"{pattern}/") or any(
            fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}/*") for glob in globs
        )


@dataclass(frozen=True)
class Placement:
    """The combined effect of a folder's rules on one file."""

    project: str | None
    visibility: Visibility | None
    audience: Audience | None
    tags: list[str]
    skip: bool
    # Whether it replaces a colleague's document, or one for another audience.
    replace: bool


class IngestRequest(FileRequest):
    type: Label | None = Field(None, description="A label for its chunks.")
    source: Label | None = Field(None, description="Where it came from.")
    metadata: Metadata | None = Field(None, description="A JSON object for each chunk.")
    replace: Flag = Field(
        False,
        description="Replace a colleague's document of the same name, or your own for another audience.",
    )
    rules: list[Rule] = Field([], description="For a folder: each path's project, readers and tags.")
    prune: Flag = Field(False, description="For a folder: forget the documents whose files have vanished.")

    def placement(self, path: str, project: str | None) -> Placement:
        """Apply the rules to a path, starting from the scope's project. Later rules win, and tags add up."""
        visibility, tags, skip = self.visibility, self.tags or [], False
        audience, replace = self.audience, self.replace
        for rule in self.rules:
            if rule.covers(path):
                project = rule.project or project
                if rule.visibility:
                    visibility, audience = rule.visibility, rule.audience
                    # A rule that names an audience moves its files there. It never reaches a colleague's document.
                    replace = self.replace or audience is not None
                tags, skip = list(dict.fromkeys(tags + rule.tags)), skip or rule.skip
        return Placement(project, visibility, audience, tags, skip, replace)


@dataclass(frozen=True)
class IngestReport:
    """`added` counts the chunks of the documents that are `new` or `changed`, and `embedded` those that needed it.

    `failed` has the cause for each file that could not be read. `warnings` describe what else was left out,
    guessed or forgotten. `skipped` counts each document's chunks that were left out as forgotten or erased.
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

    @classmethod
    def of_walk(cls, walk: Walk, prefix: str) -> Self:
        """Report the problems that listing a folder found, before any file is read."""
        return cls(
            failed={prefix + path: cause for path, cause in walk.failed.items()},
            warnings=[f"{prefix}{path} is a link, and was not followed." for path in walk.links],
        )

    @classmethod
    def merge(cls, reports: Iterable["IngestReport"]) -> Self:
        totals = vars(cls())
        for report in reports:
            for name, value in vars(report).items():
                if isinstance(value, dict):
                    totals[name] |= value
                else:
                    totals[name] += value
        return cls(**totals)


@dataclass(frozen=True)
class DocumentPreview:
    """What `ingest` would store. The flags say whether the user, or a colleague, has a document of this name."""

    name: str
    chunks: int
    first_chunks: list[str]
    replaces_own: bool
    replaces_colleagues: bool
    warnings: list[str]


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
    audience: Audience | None
