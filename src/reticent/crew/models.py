"""The crew routes' requests and responses. Existing n8n workflows depend on these field names."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from reticent.answers.ages import age_in_words
from reticent.core.call_record import CallRecord
from reticent.core.escaping import escape_line, escape_list_item, wrap_in_tag
from reticent.core.fields import Count, Id, Label, QueryText, Tags, Text
from reticent.core.validation import Input
from reticent.errors import InvalidInput, Unavailable
from reticent.memories.drafts import Draft, Note
from reticent.memories.models import Memory
from reticent.search.hits import Hit, Hits
from reticent.search.requests import Vector


class TimedOut(Unavailable):
    """A read took longer than its caller allowed."""


def _is_absent(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _reject_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _int_as_text(value: object) -> object:
    """An id from another system, such as a project's, may arrive as a number."""
    return str(value) if type(value) is int else value


def _parse_list(value: object) -> object:
    """In a text field, n8n sends a list as JSON or as comma-separated values."""
    if not isinstance(value, str):
        return value
    if not value.lstrip().startswith("["):
        return [part.strip() for part in value.split(",")]
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        raise ValueError('must be a list, such as ["a", "b"]') from None


def _parse_labels(value: object) -> object:
    value = _parse_list(value)
    return (
        [_int_as_text(item) for item in value if not _is_absent(item)] if isinstance(value, list) else value
    )


def _parse_vector(value: object) -> object:
    value = _parse_list(value)
    if not isinstance(value, list):
        return value
    try:
        return [float(item) if isinstance(item, str) else item for item in value] or None
    except ValueError:
        raise ValueError("must be a list of numbers") from None


_Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_reject_bool)]
_Fraction = Annotated[_Number, Field(ge=0, le=1)]
_Days = Annotated[_Number, Field(gt=0, le=365_000)]
_Count = Annotated[Count, BeforeValidator(_reject_bool)]
_Id = Annotated[Id, BeforeValidator(_int_as_text)]
_Label = Annotated[Label, BeforeValidator(_int_as_text)]
_Labels = Annotated[Tags, BeforeValidator(_parse_labels)]
_Cost = Annotated[float | None, Field(description="In USD. Null if the embedder's price is unknown.")]


class _Lenient(Input):
    """n8n sends unset fields as null, "" or [], so those count as missing."""

    @model_validator(mode="before")
    @classmethod
    def _without_absent_values(cls, fields: object) -> object:
        if not isinstance(fields, Mapping):
            return fields
        return {name: value for name, value in fields.items() if not _is_absent(value)}


class CrewWrite(_Lenient):
    crewId: _Id
    content: Text
    memoryType: Literal["interaction", "task", "insight", "preference", "error"] = "interaction"
    sourceDomain: _Label | None = None
    confidence: _Fraction | None = None
    projectId: _Id | None = None
    tags: _Labels | None = None
    expirationDays: _Days | None = None

    def draft(self) -> Draft:
        return Note(
            text=self.content,
            type=self.memoryType,
            source=self.sourceDomain,
            confidence=self.confidence,
            tags=self.tags,
        ).draft()


class CrewRead(_Lenient):
    crewId: _Id
    query: QueryText
    taskType: _Label | None = None
    policy: _Id | None = None
    projectId: _Id | None = None
    limit: _Count = 5
    minSimilarity: _Fraction = 0.5
    timeoutMs: Annotated[_Number, Field(gt=0, le=3_600_000)] = 3000
    fallbackBehavior: Label = "continue"
    sourceDomain: _Label | None = None


class CrewSearch(_Lenient):
    crewId: _Id
    embedding: Annotated[Vector | None, BeforeValidator(_parse_vector)] = None
    query: QueryText | None = None
    limit: _Count = 10
    minSimilarity: Annotated[_Number, Field(ge=-1, le=1)] | None = None
    memoryTypes: _Labels | None = None
    sourceDomain: _Labels | None = None
    maxAgeDays: _Days | None = None
    projectId: _Id | None = None

    @model_validator(mode="after")
    def _has_query(self) -> Self:
        if self.embedding is None and self.query is None:
            raise ValueError("needs an embedding or a query")
        return self


class CrewClear(_Lenient):
    """Each field may come in the body or in the query string."""

    crewId: _Id | None = None
    maxAgeDays: _Days | None = None
    dryRun: bool | None = None

    def merged_with(self, other: "CrewClear") -> "CrewClear":
        ours, theirs = self.set_fields(), other.set_fields()
        for name in ours.keys() & theirs.keys():
            if ours[name] != theirs[name]:
                raise InvalidInput(f"The body and the query string disagree on {name}. Give it once.")
        if "crewId" not in ours | theirs:
            raise InvalidInput("crewId is required.")
        return self.model_copy(update=theirs)


class WriteResult(NamedTuple):
    memory: Memory
    is_new: bool
    is_embedded: bool
    record: CallRecord


class SearchResult(NamedTuple):
    hits: Hits
    record: CallRecord


class _Success(BaseModel):
    success: Literal[True] = True


class CrewWritten(_Success):
    memoryId: str
    content: str
    stored: Literal[True] = True
    embeddingGenerated: bool
    storedAt: datetime
    storageTimeMs: int
    estimatedCost: _Cost
    message: str

    @classmethod
    def of(cls, result: WriteResult) -> Self:
        message = "The memory was stored." if result.is_new else "The memory was stored already."
        return cls(
            memoryId=result.memory.id,
            content=result.memory.text,
            embeddingGenerated=result.is_embedded,
            storedAt=result.memory.recorded_at,
            storageTimeMs=round(result.record.duration_ms),
            estimatedCost=result.record.cost,
            message=message if result.is_embedded else f"{message} It waits for the embedder.",
        )


class CrewMemory(BaseModel):
    id: str
    content: str
    type: str | None
    similarity: float
    source: str | None
    age: str
    confidence: float

    @classmethod
    def of(cls, hit: Hit, now: datetime) -> Self:
        memory = hit.memory
        return cls(
            id=memory.id,
            content=memory.text,
            type=memory.type,
            similarity=hit.score,
            source=memory.source,
            age=age_in_words(memory.valid_from, now),
            confidence=memory.confidence,
        )


def _format_for_prompt(memories: Sequence[CrewMemory]) -> str:
    lines = []
    for memory in memories:
        facts = (memory.type, memory.source, memory.age, f"confidence {memory.confidence:.2f}")
        lines.append(f"- ({escape_line(', '.join(filter(None, facts)))}) {escape_list_item(memory.content)}")
    return wrap_in_tag("memories", "\n".join(lines)) if lines else ""


class CrewRecalled(_Success):
    memoriesCount: int
    memories: list[CrewMemory]
    memoryContext: str
    retrievalTimeMs: int
    estimatedCost: _Cost
    cacheHit: bool

    @classmethod
    def of(cls, result: SearchResult) -> Self:
        now = datetime.now(UTC)
        memories = [CrewMemory.of(hit, now) for hit in result.hits]
        return cls(
            memoriesCount=len(memories),
            memories=memories,
            memoryContext=_format_for_prompt(memories),
            retrievalTimeMs=round(result.record.duration_ms),
            estimatedCost=result.record.cost,
            cacheHit=result.hits.cached,
        )


class CrewResult(BaseModel):
    id: str
    similarity: float
    content: str
    type: str | None
    source: str | None
    usageCount: int
    lastAccessedAt: datetime | None

    @classmethod
    def of(cls, hit: Hit) -> Self:
        memory = hit.memory
        return cls(
            id=memory.id,
            similarity=hit.score,
            content=memory.text,
            type=memory.type,
            source=memory.source,
            usageCount=memory.uses,
            lastAccessedAt=memory.last_used_at,
        )


class CrewFound(_Success):
    query: Literal["vector_similarity_search"] = "vector_similarity_search"
    resultsCount: int
    results: list[CrewResult]
    searchTimeMs: int
    estimatedCost: _Cost

    @classmethod
    def of(cls, result: SearchResult) -> Self:
        return cls(
            resultsCount=len(result.hits),
            results=[CrewResult.of(hit) for hit in result.hits],
            searchTimeMs=round(result.record.duration_ms),
            estimatedCost=result.record.cost,
        )


class CrewCleared(_Success):
    deletedCount: int
    spaceBytesFreed: int
    estimatedCostSaved: _Cost
    dryRun: bool


class CrewFailure(BaseModel):
    """A failure's body also has the fields of the route's empty result."""

    success: Literal[False] = False
    error: str
    message: str
