"""The OpenAI-compatible proxy: it adds memory to a client's chat completion request, and stores the new messages."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from reticent.answers import resent
from reticent.answers.completions import ChatMessage, Completion, Origin
from reticent.answers.continuing import Continuation, ResponseLink, when_answered
from reticent.answers.models import (
    Answer,
    Context,
    ModelRequest,
    OwnHistory,
    Preset,
    PromptOptions,
    Said,
    Turn,
)
from reticent.answers.streaming import AnswerStream
from reticent.answers.window import SYSTEM_ROLES, size_of
from reticent.core import limits
from reticent.core.call import Call
from reticent.core.fields import Id, make_storable
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.errors import DatabaseDown, InvalidInput, LimitExceeded, MemoryOff, ReticentError
from reticent.memories.drafts import DEFAULT_SESSION
from reticent.memories.models import Memory
from reticent.memories.reading import latest_messages
from reticent.providers.replies import Reply
from reticent.requests.models import Circumstances, Followed, RequestOutcome
from reticent.requests.repeats import where_followed
from reticent.requests.values import REMOVED, without_values

if TYPE_CHECKING:
    from reticent.answers.answerer import Answerer
    from reticent.answers.prompt_builder import BuiltPrompt, PromptBuilder
    from reticent.redaction.service import Redaction
    from reticent.requests.conductor import Conductor

log = logging.getLogger("reticent")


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
    # Only the Responses API gives one.
    link: ResponseLink | None = None
    origin: Origin = Origin()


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
    continuation = None
    if request.link:
        continuation = Continuation.of(call, request.link, request.options.session, request.completion)
        request = request.model_copy(update={"completion": continuation.completion})
    followed = follow_requests(call, request, redaction, conductor)
    with followed.reported_on_failure():
        return _complete(call, request, continuation, followed, prompts, answerer, redaction)


def follow_requests(
    call: Call, request: ProxyRequest, redaction: "Redaction", conductor: "Conductor"
) -> Followed:
    """Carry out the requests of the new turn. Those in the history were made before, or to someone else."""
    completion, options = request.completion, request.options
    new = completion.messages[completion.history_length :]
    if not any(message.role == "user" and conductor.recogniser.may_find(message.text) for message in new):
        return Followed()
    forms = _text_forms(call, completion, redaction)
    stored, replaced = _read_session(call, request, forms)
    is_first = options.store and not (
        stored or replaced or _may_repeat_withheld(call, request, forms, stored)
    )
    drafts, _ = completion.drafts(options.session, call.principal, request.origin, with_history=is_first)
    first_new = len(drafts) - len(
        completion.drafts(options.session, call.principal, request.origin, with_history=False)[0]
    )
    # The same words after other messages are a new request, and not a retry. A turn's ref already says which.
    is_ambiguous = not (completion.history_length or request.origin.ref)
    with suppress(DatabaseDown):
        for draft in drafts[-1:] if first_new == len(drafts) - 1 and is_ambiguous else ():
            [(before,)] = call.rows("last_other_message", session=options.session, ref=draft["ref"])
            draft["ref"] += f":{before}" if before else ""
    # Several of a client's conversations may share the session.
    visible = {*replaced.values(), *(text for one in forms for text in one)}
    history = set(replaced.values()).union(*forms[: completion.history_length])
    circumstances = Circumstances(
        visible if completion.history_length else None,
        history=history if options.session == DEFAULT_SESSION else None,
    )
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
    completion = resent.without_forgotten_tool_use(sent, sent.with_texts(texts))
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
    messages, digest = sent.drafts(
        options.session, call.principal, request.origin, with_history=not (stored or replaced or is_withheld)
    )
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
    continuation: Continuation | None,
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
    save = partial(_save_response, continuation, completion, turn, followed, redaction)
    if completion.stream:
        return ProxyResult(built.context, when_answered(answerer.stream(call, plan), save), followed.outcomes)
    reply, answer = answerer.complete(call, plan)
    save(reply, answer)
    return ProxyResult(built.context, reply.body, followed.outcomes)


def _save_response(
    continuation: Continuation | None,
    kept: Completion,
    turn: Turn,
    followed: Followed,
    redaction: "Redaction",
    reply: Reply,
    answer: Answer,
) -> None:
    """Record which stored messages the request had. A failure is only logged, because the answer is paid for."""
    if continuation is None or answer.id is None:
        return
    call, sent = continuation.call, continuation.sent_messages
    try:
        refs = [draft["ref"] for draft in turn.messages]
        by_ref: dict[str, str] = dict(call.rows("messages_by_ref", session=turn.session, refs=refs))
        new_ids = [*(memory.id for memory in followed.memories), *map(by_ref.get, refs)]
        # The history that the client sent itself was stored by earlier requests, if at all.
        history = [index for index, _ in sent[: len(sent) - len(new_ids)]]
        found = _stored_ids(call, turn.session, kept, history, redaction)
        changed = {n for n in history if kept.messages[n] != continuation.completion.messages[n]}
        # An emptied call still matches the stored one, which has its arguments.
        found |= {n: None for n in changed if kept.messages[n].tool_calls}
        is_whole = all(found[n] or n in changed for n in history)
        continuation.save([*found.values(), *new_ids], reply, answer, is_whole=is_whole)
    except ReticentError as error:
        log.warning("A response cannot be continued by its id. %s", error)


def _stored_ids(
    call: Call, session: str, completion: Completion, indexes: list[int], redaction: "Redaction"
) -> dict[int, str | None]:
    """Return, by index, the id of the latest stored message that says the same."""
    if not indexes:
        return {}
    forms = _text_forms(call, completion, redaction)
    stored = latest_messages(call.database, call.principal, session, limits.RESULTS + len(indexes))

    def identity(message: ChatMessage | Memory, text: str) -> tuple[object, ...]:
        return (
            message.role,
            text,
            message.tool_call_id,
            *(str(one.get("id")) for one in message.tool_calls or ()),
        )

    ids = {identity(memory, memory.text): memory.id for memory in stored}
    return {
        n: next(filter(None, (ids.get(identity(completion.messages[n], text)) for text in forms[n])), None)
        for n in indexes
    }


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
    history = zip(completion.messages[: completion.history_length], forms, strict=False)
    if _is_private(call) or all(
        said.role in SYSTEM_ROLES or texts & {*readable, REMOVED} for said, texts in history
    ):
        return False
    with suppress(MemoryOff, DatabaseDown):
        return _withholds_messages(call, request.options.session)
    return True


def _is_private(call: Call) -> bool:
    return call.principal.fields.chat is None and call.principal.scope_value("user") is not None


def _withholds_messages(call: Call, session: str) -> bool:
    return bool(call.rows("withholds_messages", session=session)[0][0])


def _read_session(
    call: Call, request: ProxyRequest, forms: list[set[str]]
) -> tuple[list[Memory], dict[int, str]]:
    """Return the stored messages, and by index what to send in place of those that are forgotten or withheld."""
    completion, session = request.completion, request.options.session
    earlier = completion.messages[: max(completion.history_length, completion.query_index or 0)]
    said = [set() if m.role in SYSTEM_ROLES else one for m, one in zip(earlier, forms, strict=False)]
    with suppress(MemoryOff, DatabaseDown):
        stored = latest_messages(call.database, call.principal, session, limits.RESULTS + len(earlier))
        replaced = resent.replacements(call, session, said, stored)
        replaced |= resent.unstored_replies(earlier, said, replaced, stored)
        unread = resent.unreadable(said[: completion.query_index or 0], replaced, stored)
        if unread and request.options.store and not _is_private(call) and _withholds_messages(call, session):
            replaced |= dict.fromkeys(unread, REMOVED)
        return stored, replaced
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
