"""Stores one message, follows its requests, and builds the reply."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from reticent.answers.operations import answer_stored_question
from reticent.bots import deliveries, operations
from reticent.bots.commands import Commands
from reticent.bots.exchange import Exchange
from reticent.core.client import invoke
from reticent.errors import (
    DatabaseDown,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    MemoryOff,
    NotFound,
    Unavailable,
    public_name,
)
from reticent.requests.models import RequestOutcome
from reticent.requests.operations import add_heard_messages, follow_stored_message
from reticent.requests.summaries import describe_outcome
from reticent.requests.understanding import may_hold_request

log = logging.getLogger("reticent")

# Said among people, "remember that" or "tell the team" is meant for them.
_OVERHEARD_REQUESTS = ("confide", "forget", "undo")


class Responder:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange, self._state, self._claim = exchange, exchange.state, exchange.claim
        self._message = message = exchange.message
        self.commands = Commands(exchange)
        self.has_asked_model = self._is_overtaken = False
        # The id under which the last reply is stored.
        self.answer_id: str | None = None
        self._is_addressed = (message.is_addressed or not message.is_group) and not message.is_forwarded
        self._outcomes: list[RequestOutcome] = []

    @property
    def should_reply(self) -> bool:
        return self.commands.name is not None or (self._is_addressed and bool(self._message.text.strip()))

    def store_message(self) -> None:
        message, claim, exchange = self._message, self._claim, self._exchange
        if message.is_deleted:
            self._forget(
                claim.memory_id
                or self._state.run(deliveries.unlinked_memory, exchange.chat, exchange.user, message.ref)
            )
        elif self.commands.is_note:
            self.commands.revise_note()
        elif self.commands.name or not message.text.strip():
            # An edit can leave nothing to store, as when it removes a photo's caption.
            if message.edited:
                self._forget(claim.memory_id)
                claim.memory_id = None
        else:
            draft: dict[str, object] = {
                "content": message.text,
                "user": self._exchange.user,
                "speaker": message.speaker,
                "at": min(datetime.fromtimestamp(message.sent[0], UTC), datetime.now(UTC)),
                "ref": message.ref,
                "metadata": {
                    "asks_the_bot": self._is_addressed and message.body.endswith(("?", "\uff1f", "\u061f"))
                },
            }
            if message.is_forwarded:
                # These are not the sender's own words, so they stay out of the sender's profile.
                draft["metadata"] = {"asks_the_bot": False, "forwarded_from": "unknown"}
            # It is stored as a service, because the sender may have left the chat by now.
            room = self._state.store.scope(chat=self._exchange.chat, agent=self._exchange.settings.bot_agent)
            with suppress(MemoryOff):
                id = invoke(room, add_heard_messages, messages=[draft])[0].id
                # An edit has turned /remember into a plain message.
                if message.edited and claim.memory_id != id:
                    self._forget(claim.memory_id)
                claim.memory_id = id

    def follow_requests(self) -> bool:
        """Carry out what the stored message asks, and return whether that changed anything."""
        message, id = self._message, self._claim.memory_id
        if id is None or message.is_deleted:
            return False
        is_own_speech = not (self.commands.name or message.is_forwarded or message.has_quotation)
        if is_own_speech and may_hold_request(message.body):
            with suppress(MemoryOff):
                self._outcomes = invoke(
                    self._exchange.read_scope,
                    follow_stored_message,
                    id=id,
                    text=message.body,
                    quoted_id=message.reply_to and self._state.run(deliveries.memory_of, message.reply_to),
                    kinds=None if self._is_addressed else _OVERHEARD_REQUESTS,
                    is_edit=message.edited is not None,
                )
        if not self.commands.name:
            self._follow_overtaking_requests(id)
        return any(outcome.status in ("done", "scheduled") for outcome in self._outcomes)

    def reply(self, *, with_model: bool = True) -> str:
        """Errors get fixed replies, because their messages may name things that the chat must not hear."""
        self.answer_id = None
        try:
            return self._answer(with_model) if self.commands.name is None else self.commands.run()
        except Forbidden:
            return "Sorry, I may not do that for you here."
        except InvalidInput:
            return "Sorry, I could not make sense of that. /help lists what I can do."

    def _forget(self, id: str | None) -> None:
        # It may have been forgotten already.
        with suppress(NotFound):
            if id:
                self._exchange.owner_scope.forget(id)

    def _follow_overtaking_requests(self, id: str) -> None:
        """A "forget that" can be delivered before the message that it means."""
        if texts := self._state.run(deliveries.overtaking_requests, id):
            for kind in invoke(self._state.store, operations.kinds_pointing_back, texts=texts):
                self._outcomes.append(self._exchange.read_scope.follow_request(kind, ids=[id]))
                self._is_overtaken = True

    def _answer(self, with_model: bool) -> str:
        message = self._message
        if not message.body:
            return self.commands.help()
        # A model's answer could repeat a message that its sender has taken back.
        if with_model and not self._is_overtaken and self._exchange.settings.llm_url is not None:
            self.has_asked_model = True
            try:
                answer = invoke(
                    self._exchange.read_scope,
                    answer_stored_question,
                    prompt=message.text,
                    question_id=self._claim.memory_id,
                    ref=f"{message.ref}:answer",
                    projects=self._exchange.projects,
                    requests=self._outcomes,
                )
                if answer.text.strip():
                    self.answer_id = answer.id
                    return answer.text
            except DatabaseDown:
                raise
            except (Unavailable, LimitExceeded, InvalidInput) as error:
                log.warning(
                    "The model did not answer (%s), so the bot lists memories instead.", public_name(error)
                )
        return "\n".join(map(self._describe, self._outcomes)) or self._exchange.list_memories(message.body)

    def _describe(self, outcome: RequestOutcome) -> str:
        # Someone may have joined since the request was followed, so the profile is read for the room as it is now.
        if (outcome.kind, outcome.status) == ("show_profile", "done"):
            outcome = replace(
                outcome, profile=self._exchange.read_scope.profile(projects=self._exchange.projects)
            )
        return describe_outcome(outcome)
