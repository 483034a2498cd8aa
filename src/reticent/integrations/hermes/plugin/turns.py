"""The calls that store one turn and fetch its memory. Each may be repeated, and stores its messages once."""

import logging
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from . import rooms
from .client import Client, MemoryFailure
from .configuration import Settings
from .messages import Said

log = logging.getLogger("reticent")

_DATABASE_DOWN = ("stale", "instructions")
# The turn stops waiting sooner, and its calls then finish in the background.
_ATTEMPT_SECONDS = 60
_NO_MESSAGE = {"role": "assistant", "content": "(no message)"}


@dataclass
class Turn:
    settings: Settings
    room: rooms.Room
    said: Said
    session: str
    _at: datetime = field(default_factory=lambda: datetime.now(UTC))
    _ref: str = field(default_factory=lambda: uuid.uuid4().hex)
    _reply: dict[str, Any] | None = None

    @property
    def conversation(self) -> tuple[object, ...]:
        """Turns with the same value are delivered in order, so that none overtakes a request to forget."""
        return self.settings.url, self.settings.key, self.room.chat or self.room.user

    def send(self, is_late: bool) -> str:
        """Store the person's words and follow their requests. Return the memory for the prompt."""
        client, said = self._client(is_late), self.said
        rooms.enter(client, self.room)
        if said.forwarded:
            # It comes first, so that "remember this" and "forget that" can refer to it.
            message = {"content": said.forwarded, "speaker": self.room.user_name, "at": self._at.isoformat()}
            self._store(client, message | {"metadata": {"forwarded_from": "unknown"}}, "forwarded")
        text = said.own or said.forwarded or said.omitted or "(no message)"
        # With a system message Reticent adds no persona, and with parts it keeps the memories apart from the text.
        conversation: list[dict[str, Any]] = [
            {"role": "system", "content": ""},
            {"role": "user", "content": [{"type": "text", "text": text}], "name": self.room.user_name},
        ]
        if not said.own:
            # Reticent follows requests even if it stores nothing, but not those that have had their answer.
            conversation.append(_NO_MESSAGE)
        prepared = client.call(
            "POST",
            "turns",
            messages=conversation,
            session=self.session,
            store=bool(said.own),
            at=self._at.isoformat(),
            ref=self._ref,
            **self._scope(),
        )
        if prepared["degraded"] in _DATABASE_DOWN:
            raise MemoryFailure("Reticent cannot reach its database.", is_temporary=True)
        if prepared["degraded"]:
            log.warning("Reticent: recall is degraded (%s).", prepared["degraded"])
        self._reply = prepared["reply"]
        system, user, *_ = prepared["messages"]
        return "\n\n".join([system["content"], *(part["text"] for part in user["content"][:-1])])

    def send_reply(self, text: str, at: datetime, is_late: bool) -> str:
        if self._reply:
            self._store(
                self._client(is_late), {**self._reply, "content": text, "at": at.isoformat()}, "reply"
            )
        return ""

    def _client(self, is_late: bool) -> Client:
        client = self.settings.client(_ATTEMPT_SECONDS)
        if is_late:
            self._refuse_if_erased(client)
        return client

    def _refuse_if_erased(self, client: Client) -> None:
        """Ask with a turn that stores nothing, since even entering a chat would bring an erased name back."""
        scope = self._scope() | ({"user": self.room.user} if self.room.user else {})
        try:
            client.call(
                "POST", "turns", messages=[_NO_MESSAGE], store=False, at=self._at.isoformat(), **scope
            )
        except MemoryFailure as failure:
            # The chat may not exist yet, or the user may not be in it. The erasure is checked before that.
            if failure.status not in (403, 404):
                raise

    def _store(self, client: Client, message: dict[str, Any], part: str) -> None:
        message = {"session": self.session, **message, "ref": f"{self._ref}:{part}"}
        client.call("POST", "messages", messages=[message], **self._scope())

    def _scope(self) -> dict[str, str]:
        # Hermes reports no leaves. Under one agent, someone who had left a group would still hear it in private.
        agent = f"{self.settings.agent}-groups" if self.room.chat else self.settings.agent
        user = self.room.user if self.said.own or self.said.forwarded or not self.room.is_shared else None
        scope = {"user": user, "chat": self.room.chat, "agent": agent}
        return {name: value for name, value in scope.items() if value}
