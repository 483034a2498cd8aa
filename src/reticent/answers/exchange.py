"""One exchange with a language model, from its prompt to its stored answer. `ask` and the proxy both run one."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any, Self

from reticent.answers.building import Building, Built
from reticent.answers.models import Answer, Prompting
from reticent.answers.turn import Turn
from reticent.core import stages
from reticent.core.call_record import CallRecord
from reticent.core.caller import Caller
from reticent.core.principal import Principal
from reticent.errors import DatabaseDown, ReticentError
from reticent.memories.drafts import Draft
from reticent.memories.models import Memory
from reticent.providers import routing
from reticent.providers.replies import Reply
from reticent.search.hits import Hits

log = logging.getLogger("reticent")


def build(access: CallRecord, building: Building) -> Built:
    """Build a prompt within a call, whose row in the log then has what was read."""
    built = building.built()
    context = built.context
    access.source = building.wanted.source or access.source
    access.found(Hits(context.hits, context.degraded), as_uses=True)
    shown = {hit.memory for hit in context.hits}
    access.read([memory for memory in built.read if memory not in shown])
    access.is_offline |= built.is_offline
    return built


@dataclass
class Exchange:
    """It leaves two rows in the log: one for its prompt, and one when the model has answered."""

    caller: Caller
    principal: Principal
    store: Callable[[list[Draft]], list[Memory]]
    answer: Answer | None = field(default=None, init=False)

    def begin(
        self,
        access: CallRecord,
        query: str,
        wanted: Prompting,
        storing: bool,
        history: frozenset[str] | None = None,
    ) -> Built:
        runtime = self.caller.runtime
        if storing:
            self.caller.credential.require("write")
        runtime.models.check_configured()
        with suppress(DatabaseDown):
            runtime.rate_limits.count_model_call(runtime.database, self.principal)
        self._built = build(access, Building(runtime, self.principal, query, wanted, history))
        self._prices = runtime.prices(self.principal.tenant)
        access.settle(self._prices)
        self._searching_cost = access.cost
        self._budget = None if wanted.budget is None else wanted.budget - (access.cost or 0)
        return self._built

    def plan(
        self, body: dict[str, Any], model: str | None, prompt_tokens: int, output_tokens: int, **storing: Any
    ) -> None:
        """Choose the models to try. If none fits the budget, this refuses before anything is spent."""
        situation = self._built.situation
        models = routing.route(self.caller.runtime.settings, model or situation.model, situation.model_tier)
        models = routing.affordable(models, self._prices, prompt_tokens, output_tokens, self._budget)
        if not situation.has_memory or self._built.is_offline:
            storing["said"] = None
        self._turn = Turn(self._built, body, prompt_tokens, models, **storing)

    @property
    def state(self) -> dict[str, str]:
        """What the caller should be told of a prompt that lacks some of its memory."""
        context = self._built.context
        return {
            name: value
            for name, value in (("Degraded", context.degraded), ("Skipped", context.skipped))
            if value
        }

    def complete(self) -> tuple[Reply, Answer]:
        began = time.perf_counter()
        try:
            reply = self._turn.complete(self.caller.runtime.models)
        except BaseException as error:
            self._end(began, error)
            raise
        return reply, self._finish(began, reply)

    def stream(self) -> "Chunks":
        """Return once a model has begun to answer."""
        began = time.perf_counter()
        try:
            chunks = self._turn.stream(self.caller.runtime.models)
        except BaseException as error:
            self._end(began, error)
            raise
        flowing = self._flowing(began, chunks)
        # Started, so that closing it before its first chunk still logs what was spent.
        next(flowing)
        return flowing

    def _flowing(self, began: float, chunks: "Chunks") -> "Chunks":
        try:
            with closing(chunks):
                yield {}
                yield from chunks
        except BaseException as error:
            self._end(began, error)
            raise
        if self._turn.reply is not None:
            self.answer = self._finish(began, self._turn.reply)

    def _finish(self, began: float, reply: Reply) -> Answer:
        access, failure, stored = CallRecord("answer", self.caller.face), None, []
        token = stages.current.set(access)
        try:
            if drafts := self._turn.drafts(reply, self.principal.fields.chat is not None):
                stored = access.wrote(self.store(drafts))
        except ReticentError as error:
            # The answer is paid for, so it is given. Its `id` says that it was not stored.
            log.warning("An answer could not be stored. %s", failure := error)
        finally:
            stages.current.reset(token)
        self._end(began, failure, access)
        context, spent = self._built.context, (access.spending or [])[-1]
        return Answer(
            text=reply.text,
            hits=context.hits,
            model=reply.model,
            tokens=spent.input_tokens + spent.output_tokens,
            cost=None
            if access.cost is None or self._searching_cost is None
            else access.cost + self._searching_cost,
            prompt_tokens=spent.input_tokens,
            finish_reason=reply.finish_reason,
            id=stored[-1].id if stored and stored[-1].role == "assistant" else None,
            template=context.template,
            template_version=context.template_version,
            degraded=context.degraded,
            skipped=context.skipped,
        )

    def _end(self, began: float, failure: BaseException | None, access: CallRecord | None = None) -> None:
        access = access or CallRecord("answer", self.caller.face)
        if spent := self._turn.spent(self.caller.runtime.tokenizer):
            access.spending = [*(access.spending or ()), spent]
        access.is_offline = self._built.is_offline
        access.duration_ms = 1000 * (time.perf_counter() - began)
        self.caller.record(self.principal, access, failure)


Chunks = Generator[dict[str, Any]]


class AnswerStream(Iterator[str]):
    """An answer's text, piece by piece. Once it has ended, it is stored and `answer` has the whole.

    One that is closed early, or breaks off, is not stored.
    """

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._chunks = exchange.stream()

    def __next__(self) -> str:
        for chunk in self._chunks:
            for choice in chunk.get("choices") or ():
                if words := (choice.get("delta") or {}).get("content"):
                    return str(words)
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def answer(self) -> Answer | None:
        return self._exchange.answer

    def close(self) -> None:
        self._chunks.close()
