"""Adds memory to a conversation as the proxy does, for a program that calls the model itself."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from reticent.answers import proxy, resent
from reticent.answers.answerer import is_private_reply
from reticent.answers.completions import ChatMessage, Completion, Origin
from reticent.answers.late_turns import refusing_erased
from reticent.answers.models import Preset, Turn
from reticent.core.call import Call
from reticent.core.fields import Flag, Id, Time
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.memories.drafts import DEFAULT_SESSION
from reticent.requests.models import RequestOutcome
from reticent.search.hits import Degraded, Skipped

if TYPE_CHECKING:
    from reticent.answers.prompt_builder import BuiltPrompt, PromptBuilder
    from reticent.memories.writer import MemoryWriter
    from reticent.redaction.service import Redaction
    from reticent.requests.conductor import Conductor


class TurnRequest(Input):
    messages: list[ChatMessage] = Field(
        min_length=1, description="The conversation so far, as OpenAI's chat messages."
    )
    session: Id = Field(DEFAULT_SESSION, description="The session to store the new messages in.")
    store: Flag = Field(True, description="Whether to store the new messages.")
    preset: Preset = Field("default", description="How many memories to take, and from which layers.")
    template: Id = Field("default", description="The template's name.")
    at: Time | None = Field(
        None,
        description="When it was said; by default now. A turn from before its user's or its chat's erasure is refused.",
    )
    ref: Id | None = Field(None, description="Your own id for it. A turn that is sent again is stored once.")


@dataclass(frozen=True)
class ReplyFields:
    """Add the model's answer as `content`, and store it as a message in the same scope."""

    role: Literal["assistant"]
    session: str
    speaker: str | None
    derived_from: list[str]
    visibility: Literal["private"] | None


@dataclass(frozen=True)
class PreparedTurn:
    """`messages` are those that were sent, in order, after a new system message if they began with none.

    `reply` is null if the answer must not be stored. Withhold from the model any earlier tool call or result that
    you did not send, if it holds one of `forgotten_words`.
    """

    messages: list[dict[str, Any]]
    reply: ReplyFields | None
    requests: list[RequestOutcome]
    degraded: Degraded
    skipped: Skipped | None
    forgotten_words: list[str]


@operation(right="read", logged_as="context", writes=True, commit="manual", clears_cache=False)
def prepare_turn(
    call: Call,
    request: TurnRequest,
    prompts: "PromptBuilder",
    redaction: "Redaction",
    conductor: "Conductor",
    writer: "MemoryWriter",
) -> PreparedTurn:
    """Follow the requests in the new messages, store those, and return the conversation with memory added."""
    if request.store:
        call.credential.require("write")
    # The messages' refs keep a retry from storing them twice, and a retry needs the prompt again.
    call = replace(call, idempotency_key=None)
    if request.at:
        call = refusing_erased(call, request.at)
    proxied = proxy.ProxyRequest.model_construct(
        completion=Completion.model_construct(messages=request.messages),
        options=proxy.ProxyOptions.of(request.model_dump(exclude={"messages", "at", "ref"})),
        origin=Origin(request.at, request.ref),
    )
    followed = proxy.follow_requests(call, proxied, redaction, conductor)
    with followed.reported_on_failure():
        completion, built, turn = proxy.build_turn(call, proxied, followed, prompts, redaction)
        messages = completion.upstream_body(built.prompt)["messages"]
        will_store = (
            request.store and followed.may_store and built.settings.has_memory and not built.is_offline
        )
        if will_store and turn.messages:
            writer.store(call, turn.messages, "messages")
    # The answer to a request to forget is likely to name what was forgotten.
    has_forgotten = any((one.kind, one.status) == ("forget", "done") for one in followed.outcomes)
    reply = _reply_fields(call, built, turn) if will_store and not has_forgotten else None
    words, context = resent.forgotten_words(proxied.completion, completion), built.context
    return PreparedTurn(messages, reply, followed.outcomes, context.degraded, context.skipped, words)


def _reply_fields(call: Call, built: "BuiltPrompt", turn: Turn) -> ReplyFields | None:
    is_private = is_private_reply(call, built, turn)
    if is_private and call.principal.scope_value("user") is None:
        return None
    sources = list(dict.fromkeys([*built.context.sources, *turn.extra_sources]))
    return ReplyFields(
        "assistant", turn.session, built.settings.agent_name, sources, "private" if is_private else None
    )
