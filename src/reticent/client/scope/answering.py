"""From memory to a prompt, and to an answer."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, Unpack, overload

from reticent.client.exchange import AnswerStream, Exchange, build
from reticent.client.scope.base import Part
from reticent.client.scope.reading import FilterArguments
from reticent.db import memories, prompts, rates
from reticent.db.templates import DEFAULT
from reticent.model import limits
from reticent.model.answers import (
    Answer,
    AskRequest,
    Context,
    ContextRequest,
    ExtractRequest,
    Fact,
    Preset,
    Prompting,
)
from reticent.model.completions import Completion, ProxyOptions
from reticent.model.drafts import DEFAULT_SESSION, Message
from reticent.model.errors import DatabaseDown, InvalidInput, LimitExceeded, MemoryOff
from reticent.model.fields import Moment, storable
from reticent.model.memory import Memory
from reticent.model.replies import Reply
from reticent.model.window import size_of
from reticent.prompt.building import Building, is_narrowed
from reticent.providers import routing
from reticent.upkeep import facts


class PromptArguments(FilterArguments, total=False):
    max_tokens: int | None
    preset: Preset
    limit: int | None
    template: str
    chained: Any
    extra: Mapping[str, str] | None
    min_score: float | None
    now: Moment | None
    recency: float
    policy: str | None
    task: str | None
    source: str | None
    budget: float | None


class AskArguments(PromptArguments, total=False):
    model: str | None
    max_output_tokens: int | None
    store: bool


class Answering(Part):
    def context(self, query: str, **options: Unpack[PromptArguments]) -> Context:
        """Return a prompt for the query, with what the room may hear, within `max_tokens`.

        `session` names the conversation whose recent messages go in. Recall's other arguments choose the memories.
        """
        with self._doing("context", "read") as access:
            wanted = ContextRequest.of({"query": query, **options})
            return build(access, Building(self._runtime, self._asker, wanted.query, wanted)).context

    @overload
    def ask(
        self, prompt: str, *, stream: Literal[False] = False, **options: Unpack[AskArguments]
    ) -> Answer: ...

    @overload
    def ask(self, prompt: str, *, stream: Literal[True], **options: Unpack[AskArguments]) -> AnswerStream: ...

    def ask(
        self, prompt: str, *, stream: bool = False, **options: Unpack[AskArguments]
    ) -> Answer | AnswerStream:
        """Build the prompt as `context` does, have a model answer within `budget`, and store both turns."""
        exchange = Exchange(self._caller, self._asker, self._store_messages)
        with self._doing("ask", "read") as access:
            session = DEFAULT_SESSION if options.get("session") is None else options["session"]
            wanted = AskRequest.of({"prompt": prompt, **options, "session": session})
            context = exchange.begin(access, wanted.prompt, wanted, wanted.store).context
            longest = wanted.max_output_tokens or self._runtime.settings.llm_max_output_tokens
            exchange.plan(
                {"messages": context.messages, self._runtime.models.length_field: longest},
                self._allowed(wanted.model, or_else_route=False),
                context.tokens,
                longest,
                session=session,
                said=[Message(content=wanted.prompt).draft(str(session))] if wanted.store else None,
                sources=context.sources,
            )
        return AnswerStream(exchange) if stream else exchange.complete()[1]

    def extract(self, texts: Sequence[str], *, instructions: str | None = None) -> list[Fact]:
        """Return the facts that extraction would draw from these messages. Nothing is stored."""
        with self._doing("extract", "write"):
            wanted = ExtractRequest.of({"texts": texts, "instructions": instructions})
            self._runtime.models.check_configured()
            user = prompts.situation(self._runtime.database, self._asker, DEFAULT).user
            rates.count_model_call(self._runtime.database, self._runtime.settings, self._asker)
            return facts.drawn(self._runtime, user, wanted.texts, [], wanted.instructions)

    def _proxy(self, request: Completion, options: ProxyOptions) -> Exchange:
        """Return the exchange for a client that keeps its own history."""
        exchange, settings = Exchange(self._caller, self._asker, self._store_messages), self._runtime.settings
        with self._doing("chat_completion", "read") as access:
            is_anyones = self._asker.named("user") is None and self._asker.fields.chat is None
            if options.store and is_anyones != (options.visibility == "team"):
                raise InvalidInput(
                    "With no user and no chat, all staff could read this conversation. Give `user`, or the header "
                    "X-Reticent-Chat, X-Reticent-Visibility: team, or X-Reticent-Store: false."
                    if is_anyones
                    else "X-Reticent-Visibility is only for a request with no user and no chat. Leave it out."
                )
            wanted = Prompting.of(options.model_dump(exclude={"visibility", "store"}))
            history = self._as_stored([storable(message.text) for message in request.messages])
            # A question stands at the end of a long text.
            query = storable(request.query[-limits.QUERY_CHARACTERS :])
            built = exchange.begin(access, query, wanted, options.store, history)
            stored = self._stored_in(options.session) if not built.is_offline else []
            said, digest = request.drafts(options.session, with_history=not stored)
            # The stored messages that the client sends again are in the prompt, so they are sources too.
            earlier = [one.id for one in stored if one.text in history]
            if (
                stored
                and self._is_redacting()
                and any(message.role == "assistant" for message in request.messages)
            ):
                # Redaction may have changed it in a way that it would not today.
                earlier = list({*earlier, *[one.id for one in stored if one.derived_from][-1:]})
            earlier += [one.id for one in stored if is_narrowed(one)]
            body = request.passed_on(built.prompt.system)
            longest = request.max_completion_tokens or request.max_tokens
            if longest is None and options.budget is not None:
                body[self._runtime.models.length_field] = longest = settings.llm_max_output_tokens
            parts = [*body["messages"], {"tools": body.get("tools")}]

            def ref_of(reply: Reply) -> str:
                return hashlib.sha256(ascii([digest, reply.text, reply.tool_calls]).encode()).hexdigest()[:32]

            exchange.plan(
                body,
                self._allowed(request.model, or_else_route=True, own=built.situation.model),
                sum(size_of(part, self._runtime.tokenizer) for part in parts),
                (longest or 0) * (request.n or 1),
                session=options.session,
                said=said if options.store else None,
                sources=[*built.context.sources, *earlier],
                ref_of=ref_of,
            )
        return exchange

    def _is_redacting(self) -> bool:
        return bool(self._runtime.redacted_kinds.cached(self._runtime.database, self._asker.tenant))

    def _as_stored(self, texts: list[str]) -> frozenset[str]:
        """Return the texts, and what redaction would have stored for them."""
        forms = set(texts)
        with suppress(DatabaseDown, LimitExceeded):
            forms.update(draft["text"] for draft in self._redacted([{"text": text} for text in texts]))
        return frozenset(forms)

    def _stored_in(self, session: str) -> list[Memory]:
        with suppress(MemoryOff, DatabaseDown):
            return memories.messages(self._runtime.database, self._asker, session, limits.RESULTS)
        return []

    def _allowed(self, model: str | None, *, or_else_route: bool, own: str | None = None) -> str | None:
        """A key or a token spends the operator's money, so it may choose only among the models that are set."""
        known = routing.configured(self._runtime.settings)
        if model is None or model in known or not (known or own):
            return model
        if or_else_route:
            return None
        if not self._caller.credential.is_the_databases:
            raise InvalidInput(f"The model {model!r} is not one of those that are set: {', '.join(known)}.")
        return model
