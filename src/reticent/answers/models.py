"""Prompts and answers: requests and results."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, Field

from reticent.core.escaping import PROMPT_TAGS
from reticent.core.fields import Amount, Count, Flag, Id, JsonValue, Label, Prose, QueryText, Timestamp
from reticent.memories.drafts import Draft
from reticent.memories.filters import FilterArguments
from reticent.requests.models import RequestOutcome
from reticent.search.hits import Degraded, Hit, Skipped
from reticent.search.requests import HitOptions


def _not_reserved(name: str) -> str:
    if name in (*PROMPT_TAGS, "system", "assistant", "user"):
        raise ValueError("is one of the prompt's own tags. Choose another name")
    return name


LayerName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$"), AfterValidator(_not_reserved)]
Preset = Literal["default", "brief", "compact", "planning"]
Question = Annotated[QueryText, Field(pattern=r"\S")]


class PromptOptions(HitOptions):
    session: Id | None = Field(
        None, description="The conversation to continue. Its latest messages go into the prompt."
    )
    max_tokens: Amount | None = Field(None, description="The most tokens that the prompt may have.")
    preset: Preset = Field("default", description="How many memories to take, and from which layers.")
    limit: Count | None = Field(None, description="How many memories, in place of the preset's number.")
    template: Id = Field("default", description="The template's name.")
    chained: JsonValue = Field(None, description="An earlier step's output.")
    extra: dict[LayerName, Prose] | None = Field(
        None, description="More texts for the prompt, each by the name of its tag."
    )


class ContextRequest(PromptOptions):
    query: QueryText = Field(description="What the model will be asked.")


class AskRequest(PromptOptions):
    prompt: Question = Field(description="What to ask the model.")
    model: Label | None = Field(None, description="The model to try first.")
    max_output_tokens: Amount | None = Field(None, description="The most tokens that the answer may have.")
    store: Flag = Field(True, description="Whether to store the question and the answer.")
    follow_requests: Flag | None = Field(
        None,
        description='Whether to carry out a request such as "forget that". By default, as the agent is set.',
    )
    stream: Flag = Field(False, description="Return the answer piece by piece, as the model writes it.")


class StoredQuestion(PromptOptions):
    prompt: Question = Field(description="The question's text.")
    question_id: str | None = Field(None, description="The question's memory.")
    ref: str = Field(description="The ref to store the answer under.")
    requests: list[RequestOutcome] = Field([], description="What was done about the question's requests.")


@dataclass(frozen=True)
class ModelRequest:
    """A chat completion's body, the model that the caller prefers, and the token counts that estimate its cost."""

    body: dict[str, Any]
    model: str | None
    prompt_tokens: int
    output_tokens: int
    # The proxy's client gets all that the model sends: its reasoning, and an empty answer with its finish reason.
    is_proxied: bool = False


@dataclass(frozen=True)
class Turn:
    """How a reply is to be stored: in which session, and after which new messages."""

    session: str
    messages: list[Draft]
    # The memories that the reply derives from, beside the prompt's.
    extra_sources: Sequence[str] = ()
    # A question that is stored already. By default, the reply answers its asker's last message.
    question_id: str | None = None
    reply_ref: str | None = None
    # If given, the reply's ref is a hash of this and the reply, so that the same reply is not stored twice.
    conversation_digest: str | None = None
    # Whether the model may have been sent messages that the room may not read. The reply is then the asker's alone.
    has_withheld_history: bool = False
    # The values that the question had forgotten. The reply is stored without them.
    forgotten_values: Sequence[str] = ()


class Said(NamedTuple):
    """A message of the conversation so far."""

    role: str
    text: str


@dataclass(frozen=True)
class OwnHistory:
    """The conversation of a caller that sends its messages to the model itself, as the proxy's clients do."""

    # The messages before the query.
    turns: Sequence[Said]
    # The texts of all its messages, as they were sent and as they would be stored.
    texts: Collection[str]
    has_instructions: bool


@dataclass(frozen=True)
class LayerRequest:
    """The argument of the function for your own section. Everyone in the room may learn what it returns."""

    query: str
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    session: str | None
    is_alone: bool


LayerFunction = Callable[[LayerRequest], str | None]


@dataclass(frozen=True)
class Cut:
    """Something that did not fit: left out, or shown only by an excerpt. `layer` names its section."""

    layer: str
    memory_id: str | None
    how: Literal["dropped", "excerpted"] = "dropped"


@dataclass(frozen=True)
class Context:
    """A prompt, as `messages` for a chat API and as one `text`. By `tokenizer`, neither has more than `tokens`.

    When you store your model's answer, pass `sources` as its `derived_from`.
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

    `id` is the stored answer's, and None if nothing was stored. `requests` is what was done on request.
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
    requests: list[RequestOutcome] = field(default_factory=list)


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
    follow_requests: bool | None
