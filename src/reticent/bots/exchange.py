"""One message in its room, and the scopes through which the bot reads and writes for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from reticent.bots import membership
from reticent.bots.deliveries import Claim
from reticent.bots.events import ChatMessage
from reticent.bots.platforms import Platforms
from reticent.bots.state import EventState
from reticent.core.caller import local_transport
from reticent.memories.models import Memory
from reticent.scope import Scope
from reticent.settings import Settings
from reticent.store import Reticent, application_of

_MAX_LISTED = 5
_SEARCH_LIMIT = 50
_MIN_SCORE = 0.2
# Beside a clear answer, a faint match is only noise.
_SHARE_OF_BEST = 1 / 3


@dataclass
class Exchange:
    state: EventState
    platforms: Platforms
    message: ChatMessage
    chat: str
    user: str | None
    # The same as `user`, or None if they wrote in a group without being a member.
    participant: str | None
    claim: Claim

    @property
    def settings(self) -> Settings:
        return application_of(self.state.store).settings

    @property
    def projects(self) -> Literal["*"] | None:
        return None if self.message.is_group else "*"

    @cached_property
    def scope(self) -> Scope:
        return self.state.store.scope(user=self.participant, chat=self.chat, agent=self.settings.bot_agent)

    @property
    def owner_scope(self) -> Scope:
        return owner_scope(self.state.store, self.user, self.chat)

    @cached_property
    def read_scope(self) -> Scope:
        """A private answer draws on the user's groups, so the platform must first confirm each membership."""
        if self.message.is_group or self.user is None:
            return self.scope
        chats = membership.confirmed_chats(self.state, self.platforms, self.user)
        return limit_to_chats(self.scope, chats)

    def list_memories(self, query: str) -> str:
        """This reply is never stored, so it cannot outlive the memories that it quotes, or reach a wider audience."""
        hits = self.read_scope.recall(
            query, limit=_SEARCH_LIMIT, min_score=_MIN_SCORE, projects=self.projects
        )
        found = [
            hit
            for hit in hits
            if hit.memory.id != self.claim.memory_id
            and not hit.memory.metadata.get("asks_the_bot")
            and (hit.memory.kind, hit.memory.text) != ("message", self.message.text)
        ]
        listed = [hit.memory for hit in found[:_MAX_LISTED] if hit.score >= _SHARE_OF_BEST * found[0].score]
        return "\n\n".join(map(_format_memory, listed)) or "I remember nothing about that."


def owner_scope(store: Reticent, user: str | None, chat: str) -> Scope:
    """Return a scope in which a user's own messages can be forgotten, though they may have left the chat."""
    agent = application_of(store).settings.bot_agent
    if user is None:
        return store.scope(chat=chat, agent=agent)
    return limit_to_chats(store.scope(user=user, agent=agent), ())


def limit_to_chats(scope: Scope, chats: Sequence[str]) -> Scope:
    """Return a scope that reads only these of its user's other chats."""
    transport = local_transport(scope)
    principal = transport.principal and replace(transport.principal, confirmed_chats=tuple(chats))
    return Scope(replace(transport, principal=principal))


def _format_memory(memory: Memory) -> str:
    speaker = str(memory.speaker or memory.metadata.get("speaker") or memory.document or memory.user or "")
    # Such an id may be a phone number.
    if speaker.startswith(("telegram:", "whatsapp:", "slack:")):
        speaker = "Someone"
    by = speaker or ("Assistant" if memory.role == "assistant" else "Note")
    return f"{by}, {memory.valid_from:%Y-%m-%d}: {memory.text}\n{memory.id}"
