"""The memory provider. Hermes creates one for each agent, and an agent serves one user in one session."""

import logging
import os
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent.memory_provider import MemoryProvider  # type: ignore[import-not-found]
from gateway.session_context import get_session_env  # type: ignore[import-not-found]
from hermes_cli.config import load_config  # type: ignore[import-not-found]

from . import configuration, messages, rooms
from .client import Client, MemoryFailure

log = logging.getLogger("reticent")

_ABOUT = (
    "You have a long-term memory, which stores each turn by itself and carries out requests to remember or forget. "
    "It holds back what someone here may not hear. Do not keep facts about people in files or skills."
)
_FAILED = (
    "Your long-term memory failed on this turn. Answer without it, and say briefly that it is unavailable. "
    "Do not claim that anything was remembered or forgotten."
)
# Hermes removes its fence's tags only once, so nested ones would close the fence.
_FENCE = re.compile(r"(?i)memory-context(?=\s*>)")
_DATABASE_DOWN = ("stale", "instructions")
# No one waits for what is stored in the background.
_STORING_SECONDS = 60
# The gateway's user ids of the latest turns in shared sessions. See on_turn_start.
_seen_bindings: deque[str] = deque(maxlen=1000)


@dataclass
class _Turn:
    message: str
    said: messages.Said
    session: str
    is_sent: bool = False
    reply: dict[str, Any] | None = None


class ReticentProvider(MemoryProvider):  # type: ignore[misc]
    name = "reticent"

    def __init__(self) -> None:
        self._room: rooms.Room | None = None
        self._is_from_user = False
        # The next turn may start before the last one is stored, and an interrupted one is never completed.
        self._turns: deque[_Turn] = deque(maxlen=16)

    def is_available(self) -> bool:
        # Hermes drops an unavailable provider without a word, whereas a missing key is reported on each turn.
        return True

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        return []

    def post_setup(self, hermes_home: str, config: dict[str, Any]) -> None:
        configuration.activate(config)

    def initialize(self, session_id: str, **about: Any) -> None:
        config = load_config()
        self._settings = configuration.Settings.of(config)
        self._session, self._user_id = session_id, str(about.get("user_id"))
        self._show_warning: Callable[[str], None] | None = about.get("warning_callback")
        # A kanban worker looks like the terminal, but its prompt is a task and its output goes to the board.
        if not os.environ.get("HERMES_KANBAN_TASK"):
            self._room = rooms.room_of(session_id, about, self._settings.user)
        if self._room and self._room.chat and configuration.has_unscoped_memory(config):
            self._warn(
                "Hermes's own memory can reveal private facts in this group. Run: hermes memory setup reticent"
            )

    def system_prompt_block(self) -> str:
        return _ABOUT if self._room else ""

    def on_session_switch(self, new_session_id: str, **_: Any) -> None:
        self._session = new_session_id

    def on_turn_start(self, turn_number: int, message: str, **_: Any) -> None:
        """Note whether this turn has a message of its own. Only this hook runs in the gateway's context.

        Text that interrupts a turn may run next as if the interrupted user had sent it. That turn inherits the very
        same string object, while each incoming message binds a new one. Slack's have no id to tell them apart by.
        """
        if self._room and self._room.is_shared:
            bound = get_session_env("HERMES_SESSION_USER_ID")
            is_new = not any(bound is seen for seen in _seen_bindings.copy())
            self._is_from_user = is_new and bound == self._user_id
            _seen_bindings.append(bound)

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        if self._room is None:
            return ""
        said = messages.read(query, self._room, is_from_user=self._is_from_user)
        self._turns.append(turn := _Turn(query, said, session_id or self._session))
        try:
            return _FENCE.sub("memory context", self._send(self._settings.client(), self._room, turn))
        except Exception as error:  # noqa: BLE001
            # Hermes would hide it from everyone.
            cause = error if isinstance(error, MemoryFailure) else f"The answer was not understood: {error!r}"
            self._warn(f"This turn has no memory. {cause}")
            return _FAILED

    def sync_turn(self, user_content: str, assistant_content: str, *, session_id: str = "", **_: Any) -> None:
        if self._room is None:
            return
        turn = next((one for one in reversed(self._turns.copy()) if one.message == user_content), None)
        if turn is None:
            # Hermes does not prefetch for a message with an image.
            said = messages.read(user_content, self._room, is_from_user=False)
            turn = _Turn(user_content, said, session_id or self._session)
        client = self._settings.client(_STORING_SECONDS)
        try:
            if turn.said.text and not turn.is_sent:
                self._send(client, self._room, turn)
            if turn.reply and assistant_content.strip():
                reply = {**turn.reply, "content": assistant_content}
                client.call("POST", "messages", messages=[reply], **self._scope(self._room, turn))
        except MemoryFailure as failure:
            self._warn(f"This turn was not stored in full. {failure}")

    def _send(self, client: Client, room: rooms.Room, turn: _Turn) -> str:
        """Store the person's words and follow their requests. Return the memory for the prompt."""
        rooms.enter(client, room)
        # A notice of Hermes's is no one's words. Reticent would follow a request in it even if it stored nothing.
        text = turn.said.text or "(no message)"
        name = room.user_name if turn.said.user else None
        # With a system message Reticent adds no persona, and with parts it keeps the memories apart from the text.
        conversation = [
            {"role": "system", "content": ""},
            {"role": "user", "content": [{"type": "text", "text": text}], "name": name},
        ]
        prepared = client.call(
            "POST",
            "turns",
            messages=conversation,
            session=turn.session,
            store=bool(turn.said.text),
            **self._scope(room, turn),
        )
        if prepared["degraded"] in _DATABASE_DOWN:
            raise MemoryFailure("Reticent cannot reach its database.")
        if prepared["degraded"]:
            log.warning("Reticent: recall is degraded (%s).", prepared["degraded"])
        turn.is_sent, turn.reply = True, prepared["reply"]
        system, user = prepared["messages"]
        return "\n\n".join([system["content"], *(part["text"] for part in user["content"][:-1])])

    def _scope(self, room: rooms.Room, turn: _Turn) -> dict[str, str]:
        # Hermes reports no leaves. Under one agent, someone who had left a group would still hear it in private.
        agent = f"{self._settings.agent}-groups" if room.chat else self._settings.agent
        scope = {"user": turn.said.user, "chat": room.chat, "agent": agent}
        return {name: value for name, value in scope.items() if value}

    def _warn(self, problem: str) -> None:
        log.warning("Reticent: %s", problem)
        if self._show_warning:
            self._show_warning(f"Reticent: {problem}")
