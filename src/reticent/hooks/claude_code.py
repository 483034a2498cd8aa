"""Answers Claude Code's hook events: SessionStart, UserPromptSubmit and Stop."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from reticent.core.fields import make_storable
from reticent.errors import InvalidInput, NotFound, ReticentError, public_name
from reticent.hooks import sessions
from reticent.hooks.config import Config
from reticent.hooks.launcher import failure_message
from reticent.hooks.memory import ProjectMemory, Recalled
from reticent.hooks.repository import project_of
from reticent.hooks.sessions import SessionState
from reticent.hooks.stores import store_for
from reticent.imports.readers import claude_code as transcripts

AGENT = "claude-code"
# Past 10,000 characters, Claude Code shows the model only a preview and a file's path.
_CONTEXT_CHARACTERS = 9_000
# A longer paste is nearly always a log or a file. Embedding it would hold up the prompt.
_PASTE_CHARACTERS = 2_000
_TRANSCRIPT_TAIL_BYTES = 2**20
_NOT_STORED = (
    "This answer was not stored, because the session still knows something that was forgotten. "
    "Your prompts are stored, and answers will be again after /clear."
)


class _Scheduled(BaseModel):
    prompt: str = ""


class _Payload(BaseModel):
    hook_event_name: str
    session_id: str
    cwd: Path
    transcript_path: Path | None = None
    # Set inside a subagent.
    agent_id: str | None = None
    prompt: str = ""
    prompt_id: str | None = None
    source: str | None = None
    last_assistant_message: str | None = None
    session_crons: list[_Scheduled] | None = None


def respond(config_file: Path, stdin: bytes) -> dict[str, Any]:
    """Return the hook's output. A failure becomes a message to the user, and never stops the agent."""
    try:
        payload = _parse(stdin)
        recalled = _handle(payload, Config.read(config_file), config_file.with_suffix(".sessions"))
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the agent must go on
        # Another error's message may quote the prompt.
        cause = f"{public_name(error)}: {error}" if isinstance(error, ReticentError) else public_name(error)
        return {"systemMessage": failure_message(cause)}
    output: dict[str, Any] = {}
    if recalled.text:
        output["hookSpecificOutput"] = {
            "hookEventName": payload.hook_event_name,
            "additionalContext": recalled.text,
        }
    if recalled.notices:
        output["systemMessage"] = f"Reticent: {' '.join(recalled.notices)}"
    return output


def _parse(stdin: bytes) -> _Payload:
    try:
        # JavaScript writes half of a cut emoji as a lone surrogate.
        text = json.dumps(json.loads(stdin.decode(errors="replace")), ensure_ascii=False)
        return _Payload.model_validate_json(make_storable(text))
    except (ValueError, ValidationError):
        raise InvalidInput("The hook's input is not the JSON that Claude Code sends.") from None


def _handle(payload: _Payload, config: Config, states: Path) -> Recalled:
    if (handler := _HANDLERS.get(payload.hook_event_name)) is None or payload.agent_id:
        return Recalled()
    if handler is _on_start:
        sessions.remove_old(states)
    state = SessionState.read(state_file := states / sessions.digest(payload.session_id))
    if handler is _on_prompt:
        if not _is_from_user(payload, state):
            return Recalled()
        # If this hook fails or is cut off, the prompt's answer might repeat what was to be forgotten.
        state.may_store_answer = False
        state.write(state_file)
    try:
        # `cwd` follows the agent's `cd`, into a dependency's repository too.
        project = project_of(Path(os.environ.get("CLAUDE_PROJECT_DIR") or payload.cwd))
        with store_for(config) as store:
            memory = ProjectMemory(store, config.user, AGENT, project, payload.session_id)
            return _creating_project(memory, lambda: handler(payload, memory, state))
    finally:
        state.write(state_file)


def _creating_project(memory: ProjectMemory, step: Callable[[], Recalled]) -> Recalled:
    try:
        return step()
    except NotFound:
        if memory.is_member():
            raise
    memory.create_project()
    recalled = step()
    recalled.notices.insert(0, f"This folder's memory is in the new project {memory.project}.")
    return recalled


def _is_from_user(payload: _Payload, state: SessionState) -> bool:
    return (
        payload.source in (None, "user", "sdk")
        and sessions.digest(payload.prompt) not in state.scheduled_prompts
        and transcripts.is_from_user(payload.prompt)
    )


def _on_start(payload: _Payload, memory: ProjectMemory, state: SessionState) -> Recalled:
    recalled = memory.at_start(_CONTEXT_CHARACTERS)
    # This hook runs again when a session is resumed or compacted, and the agent still knows what it was shown.
    if payload.source not in (None, "startup", "clear"):
        _note_losses(memory, state)
    state.shown_at_start = recalled.sources
    return recalled


def _on_prompt(payload: _Payload, memory: ProjectMemory, state: SessionState) -> Recalled:
    typed, pastes = transcripts.split_pastes(payload.prompt)
    pasted = [
        text if len(text) <= _PASTE_CHARACTERS else f"[A paste of {len(text):,} characters was not stored.]"
        for text in pastes
    ]
    recalled = Recalled()
    if typed or pasted:
        recalled = memory.on_prompt(typed, pasted, payload.prompt_id, _CONTEXT_CHARACTERS)
    state.shown_for_prompt, state.may_store_answer = recalled.sources, not recalled.has_forgotten
    state.shown_at_start = [id for id in state.shown_at_start if id not in recalled.withdrawn]
    return recalled


def _on_stop(payload: _Payload, memory: ProjectMemory, state: SessionState) -> Recalled:
    state.scheduled_prompts = [sessions.digest(task.prompt) for task in payload.session_crons or ()]
    answer = payload.last_assistant_message
    if answer is None and payload.transcript_path:
        answer = _last_answer(payload.transcript_path.expanduser())
    if not (answer and answer.strip() and state.may_store_answer):
        return Recalled()
    if _store_answer(answer, memory, state):
        return Recalled()
    return Recalled(notices=[_NOT_STORED])


def _store_answer(answer: str, memory: ProjectMemory, state: SessionState) -> bool:
    sources = list(dict.fromkeys([*state.lost, *state.shown_at_start, *state.shown_for_prompt]))
    try:
        is_kept = memory.store_answer(answer, sources, state.began_at)
    except NotFound:
        if not memory.is_member():
            raise
        _note_losses(memory, state)
        return False
    state.lost = []
    return is_kept


def _note_losses(memory: ProjectMemory, state: SessionState) -> None:
    shown = {*state.lost, *state.shown_at_start, *state.shown_for_prompt}
    state.lost = sorted(shown.difference(memory.still_stored(list(shown))))


def _last_answer(transcript: Path) -> str | None:
    """Older versions of Claude Code do not put the answer in the payload."""
    with suppress(FileNotFoundError), transcript.open("rb") as file:
        file.seek(max(transcript.stat().st_size - _TRANSCRIPT_TAIL_BYTES, 0))
        for raw in reversed(file.readlines()):
            # The first line is cut, and the last may be half written.
            with suppress(ValueError):
                if isinstance(text := transcripts.text_of(line := json.loads(raw)), str):
                    return make_storable(text) if line["type"] == "assistant" else None
    return None


_HANDLERS = {"SessionStart": _on_start, "UserPromptSubmit": _on_prompt, "Stop": _on_stop}
