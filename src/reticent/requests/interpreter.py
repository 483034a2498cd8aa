"""Has the configured language model read a message in which the grammar found no request.

The model only points at the writer's own words. It cannot add to them, confirm sharing, or give an instruction.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from reticent.core.call import Call
from reticent.core.escaping import escape_tags
from reticent.errors import MemoryOff, ReticentError, public_name
from reticent.memories.drafts import DEFAULT_SESSION
from reticent.redaction.service import Redaction
from reticent.requests.acts import State
from reticent.requests.english.words import QUOTED
from reticent.requests.languages.lexicon import LANGUAGES
from reticent.requests.request import Request
from reticent.requests.sentences import addressee_of, own_sentences
from reticent.requests.understanding import may_hold_request

log = logging.getLogger("reticent")

_MAX_MESSAGE = 600
_INSTRUCTIONS = """A person wrote this message to an assistant that has a memory. Does it ask for one of these?
forget: to delete something that they told the assistant. confide: to keep something from other people.
remember: to keep a fact in mind. withdraw: to drop a note or a standing instruction. undo: to take back their last such
request. show_profile: to say what is remembered about them. share: to tell other people something.
Idioms, edits to a text, list or device, reported speech and questions about such things ask for "none". If in doubt,
answer "none"."""


class Reading(BaseModel):
    kind: Literal["none", "forget", "confide", "remember", "withdraw", "undo", "show_profile", "share"]
    text: str = Field("", description="The topic or the fact, copied exactly. Empty for 'this' or 'that'.")
    values: list[str] = Field([], description="Codes or numbers to forget, copied exactly.")
    names: list[str] = Field([], description="Who must not hear it, or is to hear it, copied exactly.")
    points_to: Literal["this", "earlier"] = Field(
        "earlier", description="The message that holds what is meant."
    )
    is_for_later: bool = Field(False, description="Whether it asks to forget only at a later time.")
    language: str = Field("en", description="The message's ISO 639-1 code.")


@dataclass(frozen=True)
class Interpreter:
    ask: Callable[[str, str, type[Reading]], Reading]
    redaction: Redaction

    def may_ask_about(self, text: str) -> bool:
        """The gate knows only some languages, so it does not judge text with other letters than English has."""
        return len(text) <= _MAX_MESSAGE and (
            may_hold_request(text) or any(letter.isalpha() and not letter.isascii() for letter in text)
        )

    def interpret(self, call: Call, text: str, *, if_agent_follows: bool) -> list[Request]:
        """If the model fails, the message is an ordinary one."""
        sentences = own_sentences(text) if self.may_ask_about(text) else []
        own = " ".join(sentence.masked.replace(QUOTED, "") for sentence in sentences)
        if not own.strip():
            return []
        try:
            if if_agent_follows and not State.read(call, None, DEFAULT_SESSION).is_on:
                return []
            user = call.principal.scope_value("user")
            [sent] = self.redaction.apply(call.database, call.tenant, [{"text": own}], user)
            reading = self.ask(
                _INSTRUCTIONS, f"<message>{escape_tags(sent['text'], ['message'])}</message>", Reading
            )
        except MemoryOff:
            return []
        except ReticentError as error:
            log.warning("The model did not read a message for requests (%s).", public_name(error))
            return []
        if reading.kind == "none" or any(
            words.casefold() not in own.casefold()
            for words in (reading.text, *reading.values, *reading.names)
        ):
            return []
        values = tuple(filter(None, reading.values)) if reading.kind == "forget" else ()
        is_named = (reading.text or values) and reading.kind not in ("confide", "share")
        return [
            Request(
                reading.kind,
                reading.text,
                values,
                None if is_named else reading.points_to,
                names=tuple(filter(None, reading.names)),
                is_deferred=reading.is_for_later and reading.kind == "forget",
                language=reading.language if reading.language in LANGUAGES else "en",
                addressee=addressee_of(sentences[0]),
                is_interpreted=True,
            )
        ]
