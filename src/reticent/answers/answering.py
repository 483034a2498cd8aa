"""TRANSITIONAL: the steps of `ask` and of the proxy, which should be functions of a call."""

import hashlib
from contextlib import suppress
from typing import Any

from reticent.answers.building import is_narrowed
from reticent.answers.completions import Completion, ProxyOptions
from reticent.answers.exchange import Exchange
from reticent.answers.models import (
    AskRequest,
    Prompting,
)
from reticent.answers.window import size_of
from reticent.core import limits
from reticent.core.fields import storable
from reticent.errors import DatabaseDown, InvalidInput, LimitExceeded, MemoryOff
from reticent.memories.drafts import DEFAULT_SESSION, Message
from reticent.memories.models import Memory
from reticent.memories.reading import latest_messages
from reticent.providers import routing
from reticent.providers.replies import Reply
from reticent.transitional import Part


class Answering(Part):
    def _ask(self, access: Any, wanted: AskRequest) -> Exchange:
        exchange = Exchange(self._caller, self._principal, self._store_messages)
        session = wanted.session or DEFAULT_SESSION
        wanted = wanted.model_copy(update={"session": session})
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
        return exchange

    def _proxy(self, request: Completion, options: ProxyOptions) -> Exchange:
        """Return the exchange for a client that keeps its own history."""
        exchange, settings = (
            Exchange(self._caller, self._principal, self._store_messages),
            self._runtime.settings,
        )
        with self._doing("chat_completion", "read") as access:
            is_anyones = self._principal.named("user") is None and self._principal.fields.chat is None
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
        return bool(self._runtime.redacted_kinds.cached(self._runtime.database, self._principal.tenant))

    def _as_stored(self, texts: list[str]) -> frozenset[str]:
        """Return the texts, and what redaction would have stored for them."""
        forms = set(texts)
        with suppress(DatabaseDown, LimitExceeded):
            forms.update(draft["text"] for draft in self._redacted([{"text": text} for text in texts]))
        return frozenset(forms)

    def _stored_in(self, session: str) -> list[Memory]:
        with suppress(MemoryOff, DatabaseDown):
            return latest_messages(self._runtime.database, self._principal, session, limits.RESULTS)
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
