"""The bot's slash commands."""

import re
from collections.abc import Callable
from contextlib import suppress

from reticent.bots import deliveries, history, link_codes, operations
from reticent.bots.exchange import Exchange, limit_to_chats
from reticent.core.client import invoke
from reticent.core.fields import make_storable
from reticent.errors import (
    Conflict,
    Forbidden,
    NotFound,
    Refused,
)

_COMMAND = re.compile(r"/([A-Za-z]\w*)(@\w+)?(?:\s+(.*))?", re.DOTALL)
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


class Commands:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange, self._state, self._store = exchange, exchange.state, exchange.state.store
        self._message, self._chat, self._user = exchange.message, exchange.chat, exchange.user
        self._platform = exchange.message.address.partition(":")[0]
        self._is_sharing = False
        self._commands: dict[str, Callable[[], str]] = {
            "remember": self._remember,
            "recall": self._recall,
            "forget": self._forget,
            "whoami": self._whoami,
            "link": self._link,
            "project": self._project,
            "history": self._history,
            "help": self.help,
            "start": self.help,
        }
        # The name is None if the message is no command.
        self.name, self._argument = self._parse_command()

    def run(self) -> str:
        return self._commands[self.name or "help"]()

    def apply_announced_change(self) -> None:
        """Call this once the reply is delivered. A group's history is never shared without the group being told."""
        if self._is_sharing and self._user:
            self._state.run(history.set_history, self._chat, self._user, "shared")

    @property
    def is_note(self) -> bool:
        return self.name == "remember" and bool(self._argument)

    def revise_note(self) -> None:
        if not (self._message.edited and (id := self._exchange.claim.memory_id)):
            return
        try:
            self._exchange.scope.revise(id, self._argument)
        except NotFound:
            # A newcomer hides the note from the room, but not from its author. It may also have been forgotten.
            with suppress(NotFound):
                if self._exchange.participant:
                    author = self._store.scope(
                        user=self._exchange.participant, agent=self._exchange.settings.bot_agent
                    )
                    limit_to_chats(author, [self._chat]).revise(id, self._argument)

    def help(self) -> str:
        return f"{_HELP}\n\n{self._message.command_hint}".rstrip()

    def _parse_command(self) -> tuple[str | None, str]:
        message = self._message
        if link_codes.PATTERN.search(message.text):
            return "link", message.text
        found = None if message.is_forwarded else _COMMAND.fullmatch(message.body)
        # This bot's own name has been removed, so a remaining @name means that the command is for another bot.
        if found is None or found[2] or found[1].lower() not in self._commands:
            return None, ""
        return found[1].lower(), found[3] or ""

    def _recall(self) -> str:
        return (
            self._exchange.list_memories(self._argument)
            if self._argument
            else "Say what to look for: /recall the roof"
        )

    def _remember(self) -> str:
        if self._user is None:
            return "Sorry, I take notes only from someone who writes under their own name."
        if self._exchange.participant is None:
            return "Sorry, I take notes here only from members of the group."
        if not self._argument:
            return "Say what to keep: /remember The roofers come on 3 May"
        note = self._exchange.scope.remember(
            self._argument,
            visibility="chat" if self._message.is_group else "private",
            metadata={"speaker": self._message.speaker},
            source=self._platform,
        )
        self._exchange.claim.memory_id = note.id
        return f"I will remember that.\n{note.id}"

    def _forget(self) -> str:
        if self._user is None:
            return "Sorry, I forget only for someone who writes under their own name."
        quoted = self._message.reply_to
        if not (id := self._argument or (quoted and self._state.run(deliveries.memory_of, quoted))):
            return "Send /forget with an id from /recall, or as a reply to the message to forget."
        try:
            return (
                (self._exchange.read_scope if self._exchange.participant else self._exchange.owner_scope)
                .forget(id)
                .summary()
            )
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
            return self._exchange.platforms.get(self._platform).is_admin(
                self._message.address, self._message.sender
            )
        except Refused:
            return False
