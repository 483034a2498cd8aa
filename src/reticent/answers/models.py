"""Prompts and answers: what is asked for, and what is returned."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from reticent.core.fields import Amount, Count, Flag, Id, JsonValue, Label, Prose, QueryText, Timestamp
from reticent.memories.filters import FilterArguments
from reticent.search.hits import Degraded, Hit, Skipped
from reticent.search.requests import Choosing

_OWN_TAGS = (
    "recent_summary",
    "rag_snippets",
    "chained",
    "recent_messages",
    "message",
    "user_text",
    "user_goal",
    "chat_purpose",
)


def _free_tag(name: str) -> str:
    if name in (*_OWN_TAGS, "system", "assistant", "user"):
        raise ValueError("is one of the prompt's own tags. Choose another name")
    return name


LayerName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$"), AfterValidator(_free_tag)]
Preset = Literal["default", "compact", "planning"]


class Prompting(Choosing):
    """Here `session` is the conversation that goes on, and no filter."""

    max_tokens: Amount | None = None
    preset: Preset = "default"
    limit: Count | None = None
    template: Id = "default"
    chained: JsonValue = None
    extra: dict[LayerName, Prose] | None = None


class ContextRequest(Prompting):
    query: QueryText


class AskRequest(Prompting):
    prompt: Annotated[QueryText, Field(pattern=r"\S")]
    model: Label | None = None
    max_output_tokens: Amount | None = None
    store: Flag = True


@dataclass(frozen=True)
class LayerRequest:
    """What a layer of your own is told. What it returns is heard by everyone in the room."""

    query: str
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    session: str | None
    is_alone: bool


@dataclass(frozen=True)
class Cut:
    """Something that did not fit: left out, or shown only by an excerpt."""

    layer: str
    memory_id: str | None
    how: Literal["dropped", "excerpted"] = "dropped"


@dataclass(frozen=True)
class Context:
    """A prompt, as `messages` for a chat API and as one `text`. `tokens` is that of the larger, by `tokenizer`.

    Give `sources` as `derived_from` when you store what your model makes of it.
    """

    messages: list[dict[str, Any]]
    text: str
    tokens: int
    hits: list[Hit]
    cut: list[Cut]
    sources: list[str]
    memory_tokens: int
    tokenizer: str
    template: str
    template_version: int
    degraded: Degraded
    skipped: Skipped | None


@dataclass(frozen=True)
class Answer:
    """`tokens` counts the prompt and the answer. `cost` is in USD, and None if a price is unknown.

    `id` is the stored answer's, and None if nothing was stored.
    """

    text: str
    hits: list[Hit]
    model: str
    tokens: int
    cost: float | None
    prompt_tokens: int
    finish_reason: str | None
    id: str | None
    template: str
    template_version: int
    degraded: Degraded
    skipped: Skipped | None


@dataclass(frozen=True)
class Template:
    """A version of a template. Version 0 comes with Reticent."""

    name: str
    version: int
    text: str
    created_at: datetime | None
    in_use: bool
    pinned: bool


class PromptArguments(FilterArguments, total=False):
    max_tokens: int | None
    preset: Preset
    limit: int | None
    template: str
    chained: Any
    extra: Mapping[str, str] | None
    min_score: float | None
    now: Timestamp | None
    recency: float
    policy: str | None
    task: str | None
    source: str | None
    budget: float | None


class AskArguments(PromptArguments, total=False):
    model: str | None
    max_output_tokens: int | None
    store: bool
