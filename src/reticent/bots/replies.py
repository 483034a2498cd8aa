"""What the bot keeps of one message, and what it says to it."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal

from reticent import hosting
from reticent.bots import api, linking, membership
from reticent.bots.events import Said
from reticent.bots.platforms import Platforms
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
from reticent.memories.models import Memory
from reticent.scope import Scope
from reticent.store import Reticent

log = logging.getLogger("reticent")

_COMMAND = re.compile(r"/([A-Za-z]\w*)(@\w+)?(?:\s+(.*))?", re.DOTALL)
_SHOWN = 5
_SEARCHED = 50
_LEAST_SCORE = 0.2
_ONLY_IN_PRIVATE = "Sorry, I do that only in a private chat."
_HELP = """I remember what is said here, and tell only what everyone here may hear.

/remember TEXT: keep a note
/recall WORDS: show what I remember
/forget ID: forget a memory; or send /forget as a reply to a message
/whoami: who you are to me (in private)
/link: join your accounts on two platforms (in private)
/project ID: tie this group to a project (for admins)"""


class Replying:
    def __init__(
        self,
        store: Reticent,
        state: api.BotState,
        platforms: Platforms,
        said: Said,
        chat: str,
        user: str | None,
        participant: str | None,
        claim: api.Claim,
    ) -> None:
        """`participant` is the user too, unless they wrote in a group that they are not in."""
        self._store, self._state, self._platforms = store, state, platforms
        self._platform, self._participant = said.address.partition(":")[0], participant
        self.has_asked_model = False
        self._said, self._chat, self._user, self._claim = said, chat, user, claim
        self._settings = hosting.settings_of(store)
        self._scope = store.scope(user=participant, chat=chat, agent=self._settings.bot_agent)
        self._projects: Literal["*"] | None = None if said.is_group else "*"
        self._is_addressed = (said.is_addressed or not said.is_group) and not said.is_forwarded
        self._commands: dict[str, Callable[[], str]] = {
            "remember": self._remember,
            "recall": self._recall,
            "forget": self._forget,
            "whoami": self._whoami,
            "link": self._link,
            "project": self._project,
            "help": lambda: _HELP,
            "start": lambda: _HELP,
        }
        self._command, self._argument = self._parsed()

    @property
    def is_wanted(self) -> bool:
        return self._command is not None or (self._is_addressed and bool(self._said.text.strip()))

    @cached_property
    def _reading(self) -> Scope:
        """In private a user hears the memory of their groups, so each must first confirm that they are in it."""
        if self._said.is_group or self._user is None:
            return self._scope
        chats = membership.confirmed_chats(self._state, self._platforms, self._user)
        return api.limited_to(self._scope, chats)

    def learn(self) -> None:
        said, claim = self._said, self._claim
        if said.is_deleted:
            # It may have been forgotten since.
            with suppress(NotFound):
                if claim.memory_id and self._user:
                    self._as_owner().forget(claim.memory_id)
        elif self._command == "remember" and said.edited and claim.memory_id and self._argument:
            # It may have been forgotten since.
            with suppress(NotFound):
                self._scope.revise(claim.memory_id, self._argument)
        elif self._command is None and said.text.strip():
            message = {
                "content": said.text,
                "user": self._user,
                "speaker": said.speaker,
                "at": min(datetime.fromtimestamp(said.sent[0], UTC), datetime.now(UTC)),
                "ref": said.ref,
                "metadata": {
                    "asks_the_bot": self._is_addressed and said.words.endswith(("?", "\uff1f", "\u061f"))
                },
            }
            # As a service, since the sender may have left by now.
            room = self._store.scope(chat=self._chat, agent=self._settings.bot_agent)
            with suppress(MemoryOff):
                claim.memory_id = room.add_messages([message])[0].id

    def reply(self, *, with_model: bool = True) -> str:
        """The errors' own messages are for operators, and may name what the room must not hear."""
        try:
            return self._answer(with_model) if self._command is None else self._commands[self._command]()
        except Forbidden:
            return "Sorry, I may not do that for you here."
        except InvalidInput:
            return "Sorry, I could not make sense of that. /help lists what I can do."

    def _as_owner(self) -> Scope:
        """Return a scope in which the sender can forget their own messages without being in the chat."""
        return api.limited_to(self._store.scope(user=self._user, agent=self._settings.bot_agent), ())

    def _parsed(self) -> tuple[str | None, str]:
        said = self._said
        if linking.CODE.search(said.text):
            return "link", said.text
        found = None if said.is_forwarded else _COMMAND.fullmatch(said.words)
        # A name that is still there is another bot's.
        if found is None or found[2] or found[1].lower() not in self._commands:
            return None, ""
        return found[1].lower(), found[3] or ""

    def _answer(self, with_model: bool) -> str:
        said = self._said
        if not said.words:
            return _HELP
        if with_model and self._settings.llm_url is not None:
            self.has_asked_model = True
            try:
                question, ref = self._claim.memory_id, f"{said.ref}:answer"
                if (text := api.answer(self._reading, said.text, question, ref, self._projects)).strip():
                    return text
            except DatabaseDown:
                raise
            except (Unavailable, LimitExceeded, InvalidInput) as error:
                log.warning("The model did not answer (%s), so the memories do.", public_name(error))
        return self._listed(said.words)

    def _listed(self, query: str) -> str:
        """This is never stored, so it cannot outlive or outreach what it quotes."""
        hits = self._reading.recall(query, limit=_SEARCHED, min_score=_LEAST_SCORE, projects=self._projects)
        found = [
            memory
            for memory in (hit.memory for hit in hits)
            if memory.id != self._claim.memory_id
            and not memory.metadata.get("asks_the_bot")
            and (memory.kind, memory.text) != ("message", self._said.text)
        ]
        return "\n\n".join(map(_shown, found[:_SHOWN])) or "I remember nothing about that."

    def _recall(self) -> str:
        return self._listed(self._argument) if self._argument else "Say what to look for: /recall the roof"

    def _remember(self) -> str:
        if self._user is None:
            return "Sorry, I take notes only from someone who writes under their own name."
        if self._participant is None:
            return "Sorry, I take notes here only from members of the group."
        if not self._argument:
            return "Say what to keep: /remember The roofers come on 3 May"
        note = self._scope.remember(
            self._argument,
            visibility="chat" if self._said.is_group else "private",
            metadata={"speaker": self._said.speaker},
            source=self._platform,
        )
        self._claim.memory_id = note.id
        return f"I will remember that.\n{note.id}"

    def _forget(self) -> str:
        if self._user is None:
            return "Sorry, I forget only for someone who writes under their own name."
        quoted = self._said.reply_to
        if not (id := self._argument or (quoted and self._state.memory_of(quoted))):
            return "Send /forget with an id from /recall, or as a reply to the message to forget."
        try:
            return (self._reading if self._participant else self._as_owner()).forget(id).summary()
        except NotFound:
            return "Sorry, I have no such memory."
        except Forbidden:
            return "Sorry, that memory is not yours to forget. Please ask its author or an admin."

    def _whoami(self) -> str:
        if self._said.is_group or self._user is None:
            return _ONLY_IN_PRIVATE
        user = self._store.users.get(self._user)
        lists = {
            "Also known as": user.aliases,
            "Clearances": user.clearances,
            "Projects": [project.id for project in self._store.projects if user.id in project.members],
        }
        lines = (f"{label}: {', '.join(values) or 'none'}" for label, values in lists.items())
        return "\n".join([f"You are {user.id}", f"Role: {user.role}", *lines])

    def _link(self) -> str:
        if self._said.is_group or self._user is None:
            return f"{_ONLY_IN_PRIVATE} A code that is shown here stops working."
        if self._argument:
            return linking.redeem(self._state, self._user, self._platform, self._argument)
        return linking.offer(self._state, self._user, self._platform)

    def _project(self) -> str:
        if self._user is None or self._store.users.get(self._user).role != "admin":
            return "Sorry, only Reticent's admins may tie a group to a project."
        if not (self._said.is_group and self._argument):
            return "In a group, send /project with a project's id, or /project - to untie it."
        project = None if self._argument == "-" else self._argument
        try:
            self._store.chats.put(self._chat, project=project)
        except NotFound:
            return "Sorry, there is no such project."
        return (
            f"This group is now in the project {project}." if project else "This group is now in no project."
        )


def _shown(memory: Memory) -> str:
    speaker = str(memory.speaker or memory.metadata.get("speaker") or memory.document or memory.user or "")
    # Such an id may be a phone number.
    if speaker.startswith(("telegram:", "whatsapp:")):
        speaker = "Someone"
    by = speaker or ("Assistant" if memory.role == "assistant" else "Note")
    return f"{by}, {memory.valid_from:%Y-%m-%d}: {memory.text}\n{memory.id}"
