"""Calls a model with a prompt, and stores the turn."""

import logging
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

from reticent.answers.building import Built
from reticent.core.call_record import Spent
from reticent.core.limits import TEXT_CHARACTERS
from reticent.memories.drafts import Draft, Message
from reticent.providers import routing
from reticent.providers.chat import Models
from reticent.providers.replies import Reply
from reticent.providers.token_estimate import Tokenizer

log = logging.getLogger("reticent")


@dataclass
class Turn:
    """One exchange with a model. `said` is what to store before its reply, and None if nothing is to be stored."""

    built: Built
    body: dict[str, Any]
    prompt_tokens: int
    candidates: list[str]
    session: str
    said: list[Draft] | None
    sources: list[str]
    ref_of: Callable[[Reply], str | None] = lambda reply: None
    # The id of a question that is stored already. By default the answer replies to its asker's last message.
    question: str | None = None
    reply: Reply | None = field(default=None, init=False)

    def complete(self, models: Models) -> Reply:
        self.reply = routing.first_to_answer(self.candidates, lambda model: models.complete(model, self.body))
        return self.reply

    def stream(self, models: Models) -> Generator[dict[str, Any]]:
        self.reply, chunks = routing.first_to_answer(
            self.candidates, lambda model: models.stream(model, self.body)
        )
        return chunks

    def spent(self, tokenizer: Tokenizer) -> Spent | None:
        if self.reply is None:
            return None
        share = self.built.context.memory_tokens / max(self.prompt_tokens, 1)
        return routing.spent_on(self.reply, tokenizer, self.prompt_tokens, share)

    def drafts(self, reply: Reply, in_chat: bool) -> list[Draft]:
        """Return the messages to store. If the reply is one of them, it is the last."""
        if self.said is None:
            return []
        if not (reply.text.strip() or reply.tool_calls) or len(reply.text) > TEXT_CHARACTERS:
            log.warning("An answer was not stored, since it was empty or past the limit of a text.")
            return self.said
        context = self.built.context
        answer = {
            "content": reply.text,
            "role": "assistant",
            "speaker": self.built.situation.agent_name,
            "tool_calls": reply.tool_calls or None,
            "ref": self.ref_of(reply),
            "derived_from": self.sources,
            "metadata": {
                "model": reply.model,
                "template": context.template,
                "template_version": context.template_version,
            },
        }
        draft = Message.of(answer, named="The model's answer").draft(self.session)
        if self.question:
            draft["tied_to"] = [self.question]
        return [
            *self.said,
            draft | ({"visibility": "private"} if in_chat and self.built.has_private_parts else {}),
        ]
