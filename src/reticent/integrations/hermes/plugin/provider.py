"""The memory provider. Hermes creates one for each agent, and an agent serves one user in one session."""

import logging
import os
import re
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from agent.memory_provider import MemoryProvider  # type: ignore[import-not-found]
from hermes_cli.config import load_config  # type: ignore[import-not-found]

from . import configuration, events, messages, outbox, rooms
from .client import MemoryFailure
from .turns import Turn

log = logging.getLogger("reticent")

_ABOUT = (
    "You have a long-term memory, which stores each turn by itself and carries out requests to remember or forget. "
    "It holds back what someone here may not hear. Do not keep facts about people in files or skills."
)
_FAILED = (
    "Your long-term memory failed on this turn. Answer without it, and say briefly that it is unavailable. "
    "Do not claim that anything was remembered or forgotten."
)
_WAITING = (
    "This message, with any request in it, will reach it when it is back, unless you are stopped first."
)
_NOT_OWN = (
    "Some or all of this message is not known to be the sender's own words, so your memory followed no request in "
    "that part{}. If it asks to remember or forget, say that this was not done, and to send it again on its own."
)
# Hermes removes its fence's tags only once, so nested ones would close the fence.
_FENCE = re.compile(r"(?i)memory-context(?=\s*>)")


class ReticentProvider(MemoryProvider):  # type: ignore[misc]
    name = "reticent"
    watch_gateway = staticmethod(events.watch_gateway)

    def __init__(self) -> None:
        self._room: rooms.Room | None = None
        self._event: events.Event | None = None
        self._image_event: events.Event | None = None
        # The next turn may start before the last one is stored, and an interrupted one is never completed.
        self._turns: deque[tuple[str, Turn]] = deque(maxlen=16)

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
        """Only this hook runs in the gateway's context. Its `message` is empty for a turn with an image."""
        event = events.take()
        self._event = event if event and event.sender == self._user_id else None
        if not message:
            self._image_event = self._event

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        if self._room is None:
            return ""
        turn = self._new_turn(self._room, query, self._event, session_id)
        self._turns.append((query, turn))
        memory = self._deliver(turn, turn.send, "This turn has no memory.")
        if turn.said.omitted or turn.said.forwarded:
            memory += "\n\n" + _NOT_OWN.format(" and did not store it" if turn.said.omitted else "")
        return _FENCE.sub("memory context", memory)

    def sync_turn(self, user_content: str, assistant_content: str, *, session_id: str = "", **_: Any) -> None:
        if self._room is None:
            return
        turn = next((turn for text, turn in reversed(self._turns.copy()) if text == user_content), None)
        if turn is None:
            # Hermes does not prefetch for a message with an image.
            event, self._image_event = self._image_event, None
            turn = self._new_turn(self._room, user_content, event, session_id)
            self._deliver(turn, turn.send, "This message was not stored.")
        if turn.said.own and assistant_content.strip():
            send = partial(turn.send_reply, assistant_content, datetime.now(UTC))
            self._deliver(turn, send, "The answer was not stored.")

    def shutdown(self) -> None:
        """Try once more. Hermes calls this when a session ends, and skips exit handlers when it stops."""
        if self._room and (failure := outbox.flush(self._settings.timeout)):
            self._warn(f"Messages are still waiting, and are lost if Hermes stops now. {failure}")

    def _new_turn(self, room: rooms.Room, message: str, event: events.Event | None, session_id: str) -> Turn:
        said = messages.read(message, room, event)
        if said.omitted:
            self._warn(
                f"{len(said.omitted)} characters were not stored, since Hermes does not say whose they are."
            )
        if room.user and room.is_in_gateway and not self._settings.gets_events:
            self._warn(
                "Requests are not followed, since the plugin is not enabled. Run: hermes memory setup reticent"
            )
        return Turn(self._settings, room, said, session_id or self._session)

    def _deliver(self, turn: Turn, send: Callable[[bool], str], on_failure: str) -> str:
        """Return the result, or what the model should know of a failure. Hermes would hide it from everyone."""
        delivery = outbox.Delivery(send, self._warn)
        try:
            return outbox.deliver(turn.conversation, delivery, self._settings.timeout)
        except MemoryFailure as failure:
            if delivery.is_over:
                self._warn(f"{on_failure} {failure}")
                return _FAILED
            self._warn(f"{on_failure} {failure} It will be sent again for as long as Hermes runs.")
            return f"{_FAILED} {_WAITING}"

    def _warn(self, problem: str) -> None:
        log.warning("Reticent: %s", problem)
        if self._show_warning:
            self._show_warning(f"Reticent: {problem}")
