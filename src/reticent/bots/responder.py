"""Stores one message, runs its command if it has one, and builds the reply."""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal

from reticent.answers.operations import answer_stored_question
from reticent.bots import deliveries, history, link_codes, membership, operations
from reticent.bots.deliveries import Claim
from reticent.bots.events import ChatMessage
from reticent.bots.platforms import Platforms
from reticent.bots.state import EventState
from reticent.core.caller import local_transport
from reticent.core.client import invoke
from reticent.core.fields import make_storable
from reticent.errors import (
    Conflict,
    DatabaseDown,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    MemoryOff,
    NotFound,
    Refused,
    Unavailable,
    public_name,
)
from reticent.memories.models import Memory
from reticent.requests.models import RequestOutcome
from reticent.requests.operations import add_heard_messages, follow_stored_message
from reticent.requests.summaries import describe_outcome
from reticent.requests.understanding import may_hold_request
from reticent.scope import Scope
from reticent.store import Reticent, application_of

log = logging.getLogger("reticent")

_COMMAND = re.compile(r"/([A-Za-z]\w*)(@\w+)?(?:\s+(.*))?", re.DOTALL)
_MAX_LISTED = 5
_SEARCH_LIMIT = 50
_MIN_SCORE = 0.2
# Said among people, "remember that" or "tell the team" is meant for them.
_OVERHEARD_REQUESTS = ("confide", "forget", "undo")
_ONLY_IN_PRIVATE = "Sorry, I do that only in a private chat."
_HELP = """I remember what is said here, and tell only what everyone here may hear.
You can say "forget that", "keep this between us", "remember that..." or "undo that".

/remember TEXT: keep a note
/recall WORDS: show what I remember
/forget ID: forget a memory; or send /forget as a reply to a message
/whoami: who you are to me (in private)
/link: join your accounts on two platforms (in private)
/project ID: tie this group to a project (for admins)
/history share, /history hide: whether I tell newcomers what was said before they joined (for admins)"""
_HISTORY_SHARED = (
    "{name} has shared this group's history. I may tell everyone here, and anyone who joins later, what was said "
    "before they joined. An admin can undo this with /history hide."
)
_HISTORY_HIDDEN = (
    "{name} has stopped sharing this group's history. I do not tell anyone what was said before they joined, unless "
    "the group's own settings have shown it to them."
)
_HISTORY_STATES = {
    "shared": "This group's history is shared with newcomers. An admin can undo that with /history hide.",
    "from_join": "I tell newcomers what was said before they joined only if the group's own settings show it to them. "
    "An admin can share it with /history share.",
}
_LINK_INSTRUCTIONS = (
    "Send me this in a private chat on your other platform, within 10 minutes:\n\n/link {code}\n\n"
    "Whoever sends it becomes you. Give it to no one, and never send a code that someone gave you."
)
_LINK_REPLIES: dict[link_codes.LinkOutcome, str] = {
    "linked": "Done. Your two accounts are now one person to me.",
    "unknown": "Sorry, that code is wrong, used or expired. Send /link on your other account for a new one.",
    "too_many_attempts": "Sorry, that was too many tries. Please wait an hour.",
    "same_platform": "Sorry, a code works only on another platform. This one is now spent.",
    "already_linked": "That code was your own, so there is nothing to link. It is now spent.",
    "would_lose_rights": "Sorry, this account has a role, a clearance or a limit that the other lacks, and linking "
    "would drop it. Send /link here and use the code there, or ask an admin.",
}


class Responder:
    def __init__(
        self,
        state: EventState,
        platforms: Platforms,
        message: ChatMessage,
        chat: str,
        user: str | None,
        participant: str | None,
        claim: Claim,
    ) -> None:
        """`participant` is the same as `user`, or None if they wrote in a group without being a member."""
        store = state.store
        self._store, self._state, self._platforms = store, state, platforms
        self._platform, self._participant = message.address.partition(":")[0], participant
        self.has_asked_model = self._is_sharing = False
        # The id under which the last reply is stored.
        self.answer_id: str | None = None
        self._message, self._chat, self._user, self._claim = message, chat, user, claim
        self._settings = application_of(store).settings
        self._scope = store.scope(user=participant, chat=chat, agent=self._settings.bot_agent)
        self._projects: Literal["*"] | None = None if message.is_group else "*"
        self._is_addressed = (message.is_addressed or not message.is_group) and not message.is_forwarded
        self._commands: dict[str, Callable[[], str]] = {
            "remember": self._remember,
            "recall": self._recall,
            "forget": self._forget,
            "whoami": self._whoami,
            "link": self._link,
            "project": self._project,
            "history": self._history,
            "help": self._help,
            "start": self._help,
        }
        self._command, self._argument = self._parse_command()
        self._outcomes: list[RequestOutcome] = []

    @property
    def should_reply(self) -> bool:
        return self._command is not None or (self._is_addressed and bool(self._message.text.strip()))

    @cached_property
    def _read_scope(self) -> Scope:
        """A private answer draws on the user's groups, so the platform must first confirm each membership."""
        if self._message.is_group or self._user is None:
            return self._scope
        chats = membership.confirmed_chats(self._state, self._platforms, self._user)
        return _limit_to_chats(self._scope, chats)

    def store_message(self) -> None:
        message, claim = self._message, self._claim
        if message.is_deleted:
            claim.memory_id = claim.memory_id or self._state.run(
                deliveries.unlinked_memory, self._chat, self._user, message.ref
            )
            # The memory may have been forgotten already.
            with suppress(NotFound):
                if claim.memory_id:
                    self._owner_scope().forget(claim.memory_id)
        elif self._command == "remember" and message.edited and claim.memory_id and self._argument:
            self._revise_note(claim.memory_id)
        elif self._command is None and message.text.strip():
            draft: dict[str, object] = {
                "content": message.text,
                "user": self._user,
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
            room = self._store.scope(chat=self._chat, agent=self._settings.bot_agent)
            with suppress(MemoryOff):
                claim.memory_id = invoke(room, add_heard_messages, messages=[draft])[0].id

    def follow_requests(self) -> bool:
        """Carry out what the stored message asks, and return whether that changed anything."""
        message, id = self._message, self._claim.memory_id
        if self._command or message.is_forwarded or message.is_deleted or message.has_quotation:
            return False
        if id and may_hold_request(message.body):
            with suppress(MemoryOff):
                self._outcomes = invoke(
                    self._read_scope,
                    follow_stored_message,
                    id=id,
                    text=message.body,
                    quoted_id=message.reply_to and self._state.run(deliveries.memory_of, message.reply_to),
                    kinds=None if self._is_addressed else _OVERHEARD_REQUESTS,
                    is_edit=message.edited is not None,
                )
        return any(outcome.status == "done" for outcome in self._outcomes)

    def reply(self, *, with_model: bool = True) -> str:
        """Errors get fixed replies, because their messages may name things that the chat must not hear."""
        self.answer_id = None
        try:
            return self._answer(with_model) if self._command is None else self._commands[self._command]()
        except Forbidden:
            return "Sorry, I may not do that for you here."
        except InvalidInput:
            return "Sorry, I could not make sense of that. /help lists what I can do."

    def apply_announced_change(self) -> None:
        """Call this once the reply is delivered. A group's history is never shared without the group being told."""
        if self._is_sharing and self._user:
            self._state.run(history.set_history, self._chat, self._user, "shared")

    def _revise_note(self, id: str) -> None:
        try:
            self._scope.revise(id, self._argument)
        except NotFound:
            # A newcomer hides the note from the room, but not from its author. It may also have been forgotten.
            with suppress(NotFound):
                if self._participant:
                    author = self._store.scope(user=self._participant, agent=self._settings.bot_agent)
                    _limit_to_chats(author, [self._chat]).revise(id, self._argument)

    def _owner_scope(self) -> Scope:
        return owner_scope(self._store, self._user, self._chat)

    def _parse_command(self) -> tuple[str | None, str]:
        message = self._message
        if link_codes.PATTERN.search(message.text):
            return "link", message.text
        found = None if message.is_forwarded else _COMMAND.fullmatch(message.body)
        # This bot's own name has been removed, so a remaining @name means that the command is for another bot.
        if found is None or found[2] or found[1].lower() not in self._commands:
            return None, ""
        return found[1].lower(), found[3] or ""

    def _answer(self, with_model: bool) -> str:
        message = self._message
        if not message.body:
            return self._help()
        if with_model and self._settings.llm_url is not None:
            self.has_asked_model = True
            try:
                answer = invoke(
                    self._read_scope,
                    answer_stored_question,
                    prompt=message.text,
                    question_id=self._claim.memory_id,
                    ref=f"{message.ref}:answer",
                    projects=self._projects,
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
        return "\n".join(map(self._describe, self._outcomes)) or self._list_memories(message.body)

    def _describe(self, outcome: RequestOutcome) -> str:
        # Someone may have joined since the request was followed, so the profile is read for the room as it is now.
        if (outcome.kind, outcome.status) == ("show_profile", "done"):
            outcome = replace(outcome, profile=self._read_scope.profile(projects=self._projects))
        return describe_outcome(outcome)

    def _list_memories(self, query: str) -> str:
        """This reply is never stored, so it cannot outlive the memories that it quotes, or reach a wider audience."""
        hits = self._read_scope.recall(
            query, limit=_SEARCH_LIMIT, min_score=_MIN_SCORE, projects=self._projects
        )
        found = [
            memory
            for memory in (hit.memory for hit in hits)
            if memory.id != self._claim.memory_id
            and not memory.metadata.get("asks_the_bot")
            and (memory.kind, memory.text) != ("message", self._message.text)
        ]
        return "\n\n".join(map(_format_memory, found[:_MAX_LISTED])) or "I remember nothing about that."

    def _help(self) -> str:
        return f"{_HELP}\n\n{self._message.command_hint}".rstrip()

    def _recall(self) -> str:
        return (
            self._list_memories(self._argument)
            if self._argument
            else "Say what to look for: /recall the roof"
        )

    def _remember(self) -> str:
        if self._user is None:
            return "Sorry, I take notes only from someone who writes under their own name."
        if self._participant is None:
            return "Sorry, I take notes here only from members of the group."
        if not self._argument:
            return "Say what to keep: /remember The roofers come on 3 May"
        note = self._scope.remember(
            self._argument,
            visibility="chat" if self._message.is_group else "private",
            metadata={"speaker": self._message.speaker},
            source=self._platform,
        )
        self._claim.memory_id = note.id
        return f"I will remember that.\n{note.id}"

    def _forget(self) -> str:
        if self._user is None:
            return "Sorry, I forget only for someone who writes under their own name."
        quoted = self._message.reply_to
        if not (id := self._argument or (quoted and self._state.run(deliveries.memory_of, quoted))):
            return "Send /forget with an id from /recall, or as a reply to the message to forget."
        try:
            return (self._read_scope if self._participant else self._owner_scope()).forget(id).summary()
        except NotFound:
            return "Sorry, I have no such memory."
        except Forbidden:
            return "Sorry, that memory is not yours to forget. Please ask its author or an admin."

    def _whoami(self) -> str:
        if self._message.is_group or self._user is None:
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
        if self._message.is_group or self._user is None:
            return f"{_ONLY_IN_PRIVATE} A code that is shown here stops working."
        if not self._argument:
            return _LINK_INSTRUCTIONS.format(
                code=self._state.run(link_codes.create, self._user, self._platform)
            )
        found = link_codes.PATTERN.search(self._argument)
        code = found[0].upper() if found else make_storable(self._argument)
        try:
            outcome = invoke(
                self._store, operations.link_accounts, user=self._user, platform=self._platform, code=code
            )
        except Conflict:
            return "Sorry, I cannot link these accounts now. Please ask an admin."
        return _LINK_REPLIES[outcome]

    def _project(self) -> str:
        if self._user is None or self._store.users.get(self._user).role != "admin":
            return "Sorry, only Reticent's admins may tie a group to a project."
        if not (self._message.is_group and self._argument):
            return "In a group, send /project with a project's id, or /project - to untie it."
        project = None if self._argument == "-" else self._argument
        try:
            self._store.chats.put(self._chat, project=project)
        except NotFound:
            return "Sorry, there is no such project."
        return (
            f"This group is now in the project {project}." if project else "This group is now in no project."
        )

    def _history(self) -> str:
        choice = self._argument.strip().lower()
        if not self._message.is_group or choice not in ("", "share", "hide"):
            return "In a group, send /history share or /history hide."
        if not choice:
            return _HISTORY_STATES[self._store.chats.get(self._chat).history]
        if self._user is None or not self._is_admin(self._user):
            return "Sorry, only an admin of this group or of Reticent may change that, under their own name."
        if choice == "share":
            self._is_sharing = True
            return _HISTORY_SHARED.format(name=self._message.speaker)
        self._state.run(history.set_history, self._chat, self._user, "from_join")
        return _HISTORY_HIDDEN.format(name=self._message.speaker)

    def _is_admin(self, user: str) -> bool:
        if self._store.users.get(user).role == "admin":
            return True
        try:
            return self._platforms.get(self._platform).is_admin(self._message.address, self._message.sender)
        except Refused:
            return False


def owner_scope(store: Reticent, user: str | None, chat: str) -> Scope:
    """Return a scope in which a user's own messages can be forgotten, though they may have left the chat."""
    agent = application_of(store).settings.bot_agent
    if user is None:
        return store.scope(chat=chat, agent=agent)
    return _limit_to_chats(store.scope(user=user, agent=agent), ())


def _limit_to_chats(scope: Scope, chats: Sequence[str]) -> Scope:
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
