"""The steps that `ask`, the proxy and the bots share: admit, choose models, call one, and store the turn."""

import hashlib
import logging
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from reticent.answers.models import Answer, ModelRequest, Turn
from reticent.answers.prompt_builder import BuiltPrompt
from reticent.answers.streaming import AnswerStream, Chunk
from reticent.core import stages
from reticent.core.call import Call
from reticent.core.call_record import CallRecord
from reticent.core.idempotency import AlreadyApplied, Repeat
from reticent.core.limits import TEXT_CHARACTERS
from reticent.core.prices import PriceTable
from reticent.core.rate_limits import RateLimits
from reticent.errors import DatabaseDown, InvalidInput, ReticentError, public_name
from reticent.memories.drafts import Draft, Message
from reticent.memories.models import Memory
from reticent.memories.writer import MemoryWriter
from reticent.providers import routing
from reticent.providers.chat import ChatModels, Chunks
from reticent.providers.replies import Reply
from reticent.requests.repeats import removed_repeats
from reticent.requests.values import without_values
from reticent.settings import Settings

log = logging.getLogger("reticent")


@dataclass(frozen=True)
class Plan:
    """A request that is ready to send. `models` are tried in order, and `turn` is None if nothing is to be stored."""

    built: BuiltPrompt
    request: ModelRequest
    models: list[str]
    turn: Turn | None
    # What the prompt's recalls cost, or None if a price is unknown.
    search_cost: float | None


@dataclass(frozen=True)
class Answerer:
    """An answer leaves two rows in the access log: the call's own for the prompt, and `answer` for the model's part."""

    settings: Settings
    models: ChatModels
    prices: PriceTable
    rate_limits: RateLimits
    writer: MemoryWriter

    def admit(self, call: Call, *, will_store: bool) -> None:
        """Refuse a call that could not be answered or stored, before anything is spent on it."""
        if will_store:
            call.credential.require("write")
        self.models.check_configured()
        with suppress(DatabaseDown):
            self.rate_limits.count_model_call(call.database, call.principal)

    def is_allowed(self, model: str | None, agent_model: str | None = None) -> bool:
        """Keys and tokens spend the operator's money, so they may choose only among the configured models, if any."""
        configured_models = routing.configured_models(self.settings)
        return model is None or model in configured_models or not (configured_models or agent_model)

    def model_names(self) -> list[str]:
        """Return the configured models, after `auto`, which leaves the choice to the router."""
        configured_models = routing.configured_models(self.settings)
        return list(dict.fromkeys(["auto", *configured_models])) if configured_models else []

    def request_for(
        self, call: Call, built: BuiltPrompt, model: str | None = None, max_output_tokens: int | None = None
    ) -> ModelRequest:
        """Return the request that sends a prompt as it is."""
        if not (self.is_allowed(model) or call.credential.is_database_owner):
            configured_models = ", ".join(routing.configured_models(self.settings))
            raise InvalidInput(f"The model {model!r} is not one of those that are set: {configured_models}.")
        output_tokens = max_output_tokens or self.settings.llm_max_output_tokens
        body = {"messages": built.context.messages, self.models.length_field: output_tokens}
        return ModelRequest(body, model, built.context.tokens, output_tokens)

    def plan(
        self,
        call: Call,
        built: BuiltPrompt,
        request: ModelRequest,
        turn: Turn | None,
        budget: float | None = None,
    ) -> Plan:
        """Choose the models to try. If none fits what the search has left of the budget, refuse."""
        prices = self.prices.of(call.tenant)
        call.record.total_costs(prices)
        remaining = None if budget is None else budget - (call.record.cost or 0)
        models = routing.route(
            self.settings, request.model or built.settings.model, built.settings.model_tier
        )
        models = routing.within_budget(
            models, prices, request.prompt_tokens, request.output_tokens, remaining
        )
        can_store = built.settings.has_memory and not built.is_offline
        return Plan(built, request, models, turn if can_store else None, call.record.cost)

    def complete(self, call: Call, plan: Plan) -> tuple[Reply, Answer]:
        """Have the first model that responds answer, and store the turn."""
        with _answer_call(call, plan) as answering:
            reply = routing.first_to_answer(plan.models, partial(self._complete_with, answering, plan))
            with _record_usage(answering, plan, reply):
                stored = self._store_turn(answering, plan, reply)
        return reply, _answer(answering.record, plan, reply, stored)

    def stream(self, call: Call, plan: Plan) -> AnswerStream:
        """Return once a model has begun to answer. The turn is stored when the stream ends."""
        events = self._stream_events(call, plan)
        # A failure to start is raised here. And a generator cleans up when it is closed only if it has started.
        next(events)
        return AnswerStream(events)

    def _complete_with(self, call: Call, plan: Plan, model: str) -> Reply:
        reply = self.models.complete(model, plan.request.body)
        _reject_if_empty(call, plan, reply)
        return reply

    def _stream_with(self, call: Call, plan: Plan, model: str) -> tuple[Reply, Chunks]:
        reply, chunks = self.models.stream(model, plan.request.body, with_reasoning=plan.request.is_proxied)
        _reject_if_empty(call, plan, reply, chunks)
        return reply, chunks

    def _stream_events(self, call: Call, plan: Plan) -> Generator[Chunk | Answer]:
        with _answer_call(call, plan) as answering:
            reply, chunks = routing.first_to_answer(plan.models, partial(self._stream_with, answering, plan))
            with _record_usage(answering, plan, reply):
                with closing(chunks):
                    yield {}
                    yield from chunks
                stored = self._store_turn(answering, plan, reply)
        yield _answer(answering.record, plan, reply, stored)

    def _store_turn(self, call: Call, plan: Plan, reply: Reply) -> list[Memory]:
        """A failure is logged and not raised, because the answer is paid for. Its `id` shows that it was not stored."""
        if plan.turn is None:
            return []
        token = stages.current.set(call.record)
        try:
            drafts = [*plan.turn.messages, *_reply_drafts(call, plan.built, plan.turn, reply)]
            return self.writer.store(call, drafts) if drafts else []
        except (ReticentError, Repeat) as error:
            # `Repeat` means that a concurrent request with the same idempotency key stored its turn first.
            failure = AlreadyApplied() if isinstance(error, Repeat) else error
            log.warning("An answer could not be stored. %s", failure)
            call.record.outcome = public_name(failure)
            call.record.is_offline |= isinstance(failure, DatabaseDown)
            return []
        finally:
            stages.current.reset(token)


@contextmanager
def _answer_call(call: Call, plan: Plan) -> Iterator[Call]:
    """Log what the prompt read before a model sees it. Then yield a second call, logged when the block ends."""
    call.caller.finish(call, None)
    record = CallRecord("answer", call.caller.interface, is_offline=plan.built.is_offline)
    answering, began, failure = replace(call, record=record, is_finished=False), time.perf_counter(), None
    try:
        yield answering
    except BaseException as error:
        failure = error
        raise
    finally:
        record.duration_ms = 1000 * (time.perf_counter() - began)
        call.caller.finish(answering, failure)


@contextmanager
def _record_usage(call: Call, plan: Plan, reply: Reply) -> Iterator[None]:
    """Add the reply's tokens to the call's spending when the block ends, even if the reply broke off."""
    try:
        yield
    finally:
        prompt_tokens = plan.request.prompt_tokens
        memory_share = plan.built.context.memory_tokens / max(prompt_tokens, 1)
        spent = routing.usage_of(reply, plan.built.prompt.tokenizer, prompt_tokens, memory_share)
        call.record.spending = [*(call.record.spending or ()), spent]


def _reject_if_empty(call: Call, plan: Plan, reply: Reply, rest: Iterable[Chunk] = ()) -> None:
    """Let the next model try. The empty answer is paid for all the same."""
    if reply.is_empty and not plan.request.is_proxied:
        with _record_usage(call, plan, reply):
            # A stream's token counts come last.
            list(rest)
        raise reply.error_if_empty()


def _reply_drafts(call: Call, built: BuiltPrompt, turn: Turn, reply: Reply) -> list[Draft]:
    """Return the reply as a message to store, or nothing if it cannot be one."""
    if reply.is_empty or len(reply.text) > TEXT_CHARACTERS:
        log.warning("An answer was not stored, since it was empty or past the limit of a text.")
        return []
    if turn.has_withheld_history and call.principal.scope_value("user") is None:
        log.warning("An answer was not stored, since its request may repeat what its room may not read.")
        return []
    ref = turn.reply_ref
    if turn.conversation_digest:
        identity = ascii([turn.conversation_digest, reply.text, reply.tool_calls])
        ref = hashlib.sha256(identity.encode()).hexdigest()[:32]
    context = built.context
    message = {
        "content": without_values(reply.text, turn.forgotten_values),
        "role": "assistant",
        "speaker": built.settings.agent_name,
        "tool_calls": reply.tool_calls or None,
        "ref": ref,
        "derived_from": [*context.sources, *turn.extra_sources],
        "metadata": {
            "model": reply.model,
            "template": context.template,
            "template_version": context.template_version,
        },
    }
    draft = Message.of(message, named="The model's answer").draft(turn.session)
    if turn.question_id:
        draft["tied_to"] = [turn.question_id]
    if is_private_reply(call, built, turn):
        draft["visibility"] = "private"
    return [draft]


def is_private_reply(call: Call, built: BuiltPrompt, turn: Turn) -> bool:
    """Otherwise someone with whom the chat's history is shared could read what it repeats of the private parts."""
    return turn.has_withheld_history or (call.principal.fields.chat is not None and built.has_private_parts)


def _answer(record: CallRecord, plan: Plan, reply: Reply, stored: list[Memory]) -> Answer:
    context, spent = plan.built.context, (record.spending or [])[-1]
    sent = [*(plan.turn.messages if plan.turn else ()), {"text": reply.text, "tool_calls": reply.tool_calls}]
    # The reply to a request has lost that request's values, which its own outcome reports.
    is_after_request = plan.turn and plan.turn.forgotten_values
    repeats = [] if is_after_request else removed_repeats(sent[: len(stored)], stored)
    return Answer(
        text=reply.text,
        hits=context.hits,
        model=reply.model,
        tokens=spent.input_tokens + spent.output_tokens,
        cost=None if record.cost is None or plan.search_cost is None else record.cost + plan.search_cost,
        prompt_tokens=spent.input_tokens,
        finish_reason=reply.finish_reason,
        id=stored[-1].id if stored and stored[-1].role == "assistant" else None,
        template=context.template,
        template_version=context.template_version,
        degraded=context.degraded,
        skipped=context.skipped,
        requests=[*plan.built.requests, *repeats],
    )
