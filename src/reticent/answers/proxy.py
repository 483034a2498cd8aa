"""The OpenAI-compatible proxy: it adds memory to a client's chat completion request, and stores the new messages."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from pydantic import ConfigDict, Field

from reticent.answers import resent
from reticent.answers.models import Context, ModelRequest, OwnHistory, Preset, PromptOptions, Said, Turn
from reticent.answers.streaming import AnswerStream
from reticent.answers.window import SYSTEM_ROLES, size_of
from reticent.core import limits
from reticent.core.call import Call
from reticent.core.escaping import PROMPT_TAGS, escape_tags
from reticent.core.fields import Amount, Id, Label, MessageRole, make_storable
from reticent.core.operations import operation
from reticent.core.validation import FailingFast, Input
from reticent.errors import DatabaseDown, InvalidInput, LimitExceeded, MemoryOff
from reticent.memories.drafts import DEFAULT_SESSION, Draft, Message
from reticent.memories.models import Memory
from reticent.memories.reading import latest_messages
from reticent.requests.models import Circumstances, Followed, RequestOutcome
from reticent.requests.repeats import where_followed
from reticent.requests.values import REMOVED, without_values

if TYPE_CHECKING:
    from reticent.answers.answerer import Answerer
    from reticent.answers.assembly import Prompt
    from reticent.answers.prompt_builder import BuiltPrompt, PromptBuilder
    from reticent.redaction.service import Redaction
    from reticent.requests.conductor import Conductor


_Content = str | list[dict[str, Any]] | None
_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")
_UNSENT_TAGS = ("chained", "message", "recent_messages", "user_text")


class _PassThrough(FailingFast):
    """Fields that the proxy does not know pass through to the model."""

    model_config = ConfigDict(extra="allow")


class ChatMessage(_PassThrough):
    role: MessageRole
    content: _Content = None
    name: Label | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: Id | None = None

    @property
    def text(self) -> str:
        """Images and other parts reach the model, and are not stored."""
        if not isinstance(self.content, list):
            return self.content or ""
        return "\n".join(part["text"] for part in self.content if isinstance(part.get("text"), str))

    def with_text(self, text: str) -> "ChatMessage":
        """Return a copy with other text, and the same cache marks. A forgotten message loses its images too."""
        if not isinstance(self.content, list):
            return self.model_copy(update={"content": text})
        marks = {name: part[name] for part in self.content for name in _CACHE_MARKS if name in part}
        others = [] if text == REMOVED else [part for part in self.content if "text" not in part]
        parts = [*others, {"type": "text", "text": text, **marks}]
        return self.model_copy(update={"content": parts if others or marks else text})


class Completion(_PassThrough):
    messages: list[ChatMessage] = Field(min_length=1)
    model: Label | None = None
    user: Id | None = None
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    max_tokens: Amount | None = None
    max_completion_tokens: Amount | None = None
    n: Amount | None = None

    @property
    def query(self) -> str:
        return next((message.text for message in reversed(self.messages) if message.role == "user"), "")

    @property
    def history_length(self) -> int:
        """The number of messages up to the last answer. Those after it are new."""
        return max(
            (n for n, message in enumerate(self.messages, 1) if message.role == "assistant"), default=0
        )

    @property
    def query_index(self) -> int | None:
        return max((n for n, message in enumerate(self.messages) if message.role == "user"), default=None)

    def with_texts(self, texts: dict[int, str]) -> "Completion":
        """Return a copy in which the messages at these indexes have other content."""
        messages = [
            m.with_text(texts[n]) if texts.get(n, m.text) != m.text else m
            for n, m in enumerate(self.messages)
        ]
        return self.model_copy(update={"messages": messages})

    def upstream_body(self, prompt: "Prompt") -> dict[str, Any]:
        """Return the body for the model. The user's id is not sent.

        What is stable follows the client's own instructions, and what depends on the query starts the last user
        message. Everything before that message is thus the same as in the last turn, and providers cache it.
        """
        omitted = {"model", "user", "stream", "stream_options"}
        body = _sendable(self.model_dump(exclude_unset=True, exclude=omitted))
        # A tag that the proxy never sends may be the client's own.
        tags = [*(tag for tag in PROMPT_TAGS if tag not in _UNSENT_TAGS), *prompt.own_layers]
        messages = [
            _escape_message(m, tags) if m["role"] in ("user", "tool") else m for m in body["messages"]
        ]
        system = prompt.system
        if prompt.preamble and self.query_index is None:
            system += f"\n\n{prompt.preamble}"
        elif prompt.preamble and self.query_index is not None:
            query = messages[self.query_index]
            query["content"] = _join_content(prompt.preamble, query.get("content"))
        if messages[0]["role"] in SYSTEM_ROLES:
            messages[0]["content"] = _join_content(messages[0].get("content"), system)
        else:
            messages.insert(0, {"role": "system", "content": system})
        return {**body, "messages": messages}

    def drafts(self, session: str, *, with_history: bool) -> tuple[list[Draft], str]:
        """Return the messages after the last answer (or all, `with_history`), and a digest of the conversation.

        Each one's ref is a hash of today's date and the messages up to it, so a repeat stores nothing twice.
        """
        first_new = 0 if with_history else self.history_length
        digest, drafts = hashlib.sha256(f"{session} {datetime.now(UTC).date()}".encode()), []
        for index, message in enumerate(self.messages):
            if message.role in SYSTEM_ROLES:
                continue
            digest.update(
                json.dumps([message.role, message.name, message.text, message.tool_call_id]).encode()
            )
            if index >= first_new and (message.text.strip() or message.tool_calls or message.tool_call_id):
                fields = {"content": message.text, "speaker": message.name, "ref": digest.hexdigest()[:32]}
                fields |= message.model_dump(include={"role", "tool_calls", "tool_call_id"})
                drafts.append(Message.of(fields, named=f"messages[{index}]").draft(session))
        return drafts, digest.hexdigest()


def _escape_message(message: dict[str, Any], tags: list[str]) -> dict[str, Any]:
    content = message.get("content")
    if isinstance(content, str):
        return {**message, "content": escape_tags(content, tags)}
    for part in content or ():
        if isinstance(part.get("text"), str):
            part["text"] = escape_tags(part["text"], tags)
    return message


def _join_content(*contents: _Content) -> _Content:
    """Content that is a list stays one, so that its images and its cache marks reach the model."""
    if not any(isinstance(content, list) for content in contents):
        return "\n\n".join(content for content in contents if isinstance(content, str) and content)
    return [
        part
        for content in filter(None, contents)
        for part in ([{"type": "text", "text": content}] if isinstance(content, str) else content)
    ]


def _sendable(body: dict[str, Any]) -> Any:
    """A body that cannot be encoded would count as the model's failure, and open its circuit breaker for everyone."""
    try:
        return json.loads(make_storable(json.dumps(body, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError):
        raise InvalidInput("The body holds NaN or infinity, or nests too deeply. Send plain JSON.") from None


class ProxyOptions(Input):
    """The request's X-Reticent headers, other than the scope's."""

    session: Id = DEFAULT_SESSION
    visibility: Literal["team"] | None = None
    store: bool = True
    preset: Preset = "default"
    template: Id = "default"
    budget: float | None = Field(None, ge=0, allow_inf_nan=False)


class ProxyRequest(Input):
    completion: Completion
    options: ProxyOptions = ProxyOptions()


@dataclass(frozen=True)
class ProxyResult:
    context: Context
    # The provider's JSON, or its stream.
    response: dict[str, Any] | AnswerStream
    requests: list[RequestOutcome]


@operation(
    right="read", logged_as="chat_completion", writes=True, lane="model", commit="manual", clears_cache=False
)
def chat_completions(
    call: Call,
    request: ProxyRequest,
    prompts: "PromptBuilder",
    answerer: "Answerer",
    redaction: "Redaction",
    conductor: "Conductor",
) -> ProxyResult:
    """Like `ask`, for a client that sends the conversation's history itself."""
    check_audience(call, request.options)
    answerer.admit(call, will_store=request.options.store)
    followed = follow_requests(call, request, redaction, conductor)
    with followed.reported_on_failure():
        return _complete(call, request, followed, prompts, answerer, redaction)


def follow_requests(
    call: Call, request: ProxyRequest, redaction: "Redaction", conductor: "Conductor"
) -> Followed:
    """Carry out the requests of the new turn. Those in the history were made before, or to someone else."""
    completion, options = request.completion, request.options
    new = completion.messages[completion.history_length :]
    if not any(message.role == "user" and conductor.requests_in(message.text) for message in new):
        return Followed()
    forms = _text_forms(call, completion, redaction)
    stored, replaced = _read_session(call, request, forms)
    is_first = options.store and not (
        stored or replaced or _may_repeat_withheld(call, request, forms, stored)
    )
    drafts, _ = completion.drafts(options.session, with_history=is_first)
    first_new = len(drafts) - len(completion.drafts(options.session, with_history=False)[0])
    # The same words after other messages are a new request, and not a retry.
    with suppress(DatabaseDown):
        for draft in drafts[-1:] if first_new == len(drafts) - 1 and not completion.history_length else ():
            [(before,)] = call.rows("last_other_message", session=options.session, ref=draft["ref"])
            draft["ref"] += f":{before}" if before else ""
    # Several of a client's conversations may share the session.
    visible = {*replaced.values(), *(text for one in forms for text in one)}
    circumstances = Circumstances(visible if completion.history_length else None)
    return conductor.before_answer(
        call, drafts, first_new=first_new, store=options.store, circumstances=circumstances
    )


def build_turn(
    call: Call, request: ProxyRequest, followed: Followed, prompts: "PromptBuilder", redaction: "Redaction"
) -> tuple[Completion, "BuiltPrompt", Turn]:
    """Return the request without what was forgotten, the memory for it, and how to store the turn."""
    options, sent = request.options, request.completion
    forms = _text_forms(call, sent, redaction)
    stored, replaced = _read_session(call, request, forms)
    texts = {
        index: without_values(replaced.get(index, message.text), followed.values)
        for index, message in enumerate(sent.messages)
        if message.role not in SYSTEM_ROLES
    }
    completion = sent.with_texts(texts)
    history = frozenset[str]().union(*forms, texts.values())
    # A long text usually ends with its question.
    query = make_storable(completion.query[-limits.QUERY_CHARACTERS :])
    earlier = completion.messages[: completion.query_index or 0]
    own_history = OwnHistory(
        [Said(message.role, make_storable(message.text)) for message in earlier],
        history,
        has_instructions=any(message.role in SYSTEM_ROLES for message in completion.messages),
    )
    prompt_options = PromptOptions.of(options.model_dump(exclude={"visibility", "store"}))
    built = prompts.build(call, query, prompt_options, own_history, followed.outcomes)
    forms = [{replaced[index]} if index in replaced else one for index, one in enumerate(forms)]
    is_withheld = (
        options.store and not built.is_offline and _may_repeat_withheld(call, request, forms, stored)
    )
    messages, digest = sent.drafts(options.session, with_history=not (stored or replaced or is_withheld))
    turn = Turn(
        options.session,
        [] if followed.memories else where_followed(messages, None),
        _resent_sources(call, completion, history, stored, redaction),
        question_id=followed.question_id,
        conversation_digest=digest,
        has_withheld_history=is_withheld,
        forgotten_values=followed.values,
    )
    return completion, built, turn


def _complete(
    call: Call,
    request: ProxyRequest,
    followed: Followed,
    prompts: "PromptBuilder",
    answerer: "Answerer",
    redaction: "Redaction",
) -> ProxyResult:
    options = request.options
    completion, built, turn = build_turn(call, request, followed, prompts, redaction)
    model_request = _model_request(
        ProxyRequest.model_construct(completion=completion, options=options), built, answerer
    )
    will_store = options.store and followed.may_store
    plan = answerer.plan(call, built, model_request, turn if will_store else None, options.budget)
    if completion.stream:
        return ProxyResult(built.context, answerer.stream(call, plan), followed.outcomes)
    reply, _ = answerer.complete(call, plan)
    return ProxyResult(built.context, reply.body, followed.outcomes)


def check_audience(call: Call, options: ProxyOptions) -> None:
    is_service = call.principal.scope_value("user") is None and call.principal.fields.chat is None
    if options.store and is_service != (options.visibility == "team"):
        raise InvalidInput(
            "With no user and no chat, all staff could read this conversation. Give `user`, or the header "
            "X-Reticent-Chat, X-Reticent-Visibility: team, or X-Reticent-Store: false."
            if is_service
            else "X-Reticent-Visibility is only for a request with no user and no chat. Leave it out."
        )


def _text_forms(call: Call, completion: Completion, redaction: "Redaction") -> list[set[str]]:
    """Return the text of each message, both as it was sent and as redaction would have stored it."""
    sent = redacted = [{"text": make_storable(message.text)} for message in completion.messages]
    with suppress(DatabaseDown, LimitExceeded):
        redacted = redaction.apply(call.database, call.tenant, sent, call.principal.scope_value("user"))
    return [{one["text"], other["text"]} for one, other in zip(sent, redacted, strict=True)]


def _may_repeat_withheld(
    call: Call, request: ProxyRequest, forms: list[set[str]], stored: list[Memory]
) -> bool:
    """Whether the client's history may hold messages of the session that the room may not read.

    It is compared only with the readable messages, so that a newcomer cannot test guesses at the others.
    """
    completion, readable = request.completion, {message.text for message in stored}
    is_private = call.principal.fields.chat is None and call.principal.scope_value("user") is not None
    history = zip(completion.messages[: completion.history_length], forms, strict=False)
    if is_private or all(
        said.role in SYSTEM_ROLES or texts & {*readable, REMOVED} for said, texts in history
    ):
        return False
    with suppress(MemoryOff, DatabaseDown):
        return bool(call.rows("withholds_messages", session=request.options.session)[0][0])
    return True


def _read_session(
    call: Call, request: ProxyRequest, forms: list[set[str]]
) -> tuple[list[Memory], dict[int, str]]:
    """Return the stored messages, and by index what to send in place of earlier ones that hold something forgotten."""
    completion, session = request.completion, request.options.session
    earlier = completion.messages[: max(completion.history_length, completion.query_index or 0)]
    said = [set() if m.role in SYSTEM_ROLES else one for m, one in zip(earlier, forms, strict=False)]
    with suppress(MemoryOff, DatabaseDown):
        stored = latest_messages(call.database, call.principal, session, limits.RESULTS)
        return stored, resent.replacements(call, session, said, stored)
    return [], {}


def _resent_sources(
    call: Call, completion: Completion, history: frozenset[str], stored: list[Memory], redaction: "Redaction"
) -> list[str]:
    """Return the stored messages that the client may have sent again. The reply derives from those too."""
    sources = [message.id for message in stored if message.text in history or _is_restricted(message)]
    has_answers = any(message.role == "assistant" for message in completion.messages)
    if stored and has_answers and redaction.setting.cached(call.database, call.tenant):
        # The last answer may have been redacted differently than it would be today, and then its text does not match.
        sources += [message.id for message in stored if message.derived_from][-1:]
    return list(dict.fromkeys(sources))


def _is_restricted(message: Memory) -> bool:
    """Whether fewer people may read it than could read a reply that is stored beside it."""
    return bool(message.tags) or (message.chat is not None and message.visibility != "chat")


def _model_request(request: ProxyRequest, built: "BuiltPrompt", answerer: "Answerer") -> ModelRequest:
    completion = request.completion
    body = completion.upstream_body(built.prompt)
    output_tokens = completion.max_completion_tokens or completion.max_tokens
    if output_tokens is None and request.options.budget is not None:
        body[answerer.models.length_field] = output_tokens = answerer.settings.llm_max_output_tokens
    # OpenAI's clients must name a model, so one that is not allowed is ignored and not refused.
    model = completion.model if answerer.is_allowed(completion.model, built.settings.model) else None
    parts = [*body["messages"], {"tools": body.get("tools")}]
    prompt_tokens = sum(size_of(part, built.prompt.tokenizer) for part in parts)
    return ModelRequest(
        body, model, prompt_tokens, (output_tokens or 0) * (completion.n or 1), is_proxied=True
    )
