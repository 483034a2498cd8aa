"""Turns an export's records into drafts, and decides each one's owner and session."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from reticent.core import limits
from reticent.core.fields import make_storable
from reticent.errors import InvalidInput
from reticent.imports.models import ImportFormat, ImportRequest
from reticent.imports.readers.records import MessageRecord, NoteRecord, People, Person
from reticent.memories.drafts import Draft, Message, Note

_SESSION_GAP = timedelta(hours=4)
NO_OWNER, PRIVATE = "no owner", "private"
# Each record of these formats belongs to one person, even where the file does not say who.
_PERSONAL = ("mem0", "chatgpt")


@dataclass
class Drafter:
    """`is_service` says that the scope has no user and no chat, so that a record with no owner would go to the team."""

    format: ImportFormat
    options: ImportRequest
    is_service: bool
    scope_user: str | None = None
    mapped_names: set[str] = field(default_factory=set)
    ownerless: set[str] = field(default_factory=set)
    # How many notes have an owner of their own, and so do not get the import's audience.
    kept_private: int = 0
    _sessions: dict[str, tuple[str, datetime | None]] = field(default_factory=dict)
    _last_user: dict[str, str | None] = field(default_factory=dict)

    def message(self, message: MessageRecord) -> Draft:
        edited = {"edited_at": message.edited_at.isoformat()} if message.edited_at else {}
        fields = {
            "content": message.text,
            "role": message.role,
            "user": self._user_of(message),
            "speaker": message.speaker,
            "at": message.at,
            "ref": f"import:{digest(message.identity)}",
            "metadata": message.metadata | edited,
            "tool_calls": message.tool_calls,
            "tool_call_id": message.tool_call_id,
        }
        draft = Message.of(fields, named=message.location).draft(self._session_of(message))
        options = self.options.model_dump(include={"visibility", "audience", "tags"}, exclude_none=True)
        if message.members is not None:
            options.pop("audience", None)
            readers = self._readers_among(message.members)
            options |= (
                {"visibility": "shared", "audience": {"users": readers}}
                if readers
                else {"visibility": "private"}
            )
        return draft | {"source": self.format} | options

    def is_withheld(self, message: MessageRecord, draft: Draft) -> bool:
        """Whether it is from a private conversation, and has no reader here who was in that."""
        if message.members is None:
            return False
        if self.scope_user is None:
            return "audience" not in draft and "user" not in draft
        return not any(
            (self._map_user(*member.names) or self._own_account(member)) == self.scope_user
            for member in message.members
        )

    def note_people(self, listed: People) -> None:
        self.mapped_names.update(name for person in listed.people for name in person.names)

    def note(self, note: NoteRecord) -> Draft:
        fields = {
            "source": self.format,
            "visibility": self.options.visibility,
            "audience": self.options.audience,
            **note.fields,
        }
        fields |= {
            "text": note.text,
            "valid_from": note.at,
            "tags": [*fields.get("tags", ()), *(self.options.tags or ())],
        }
        if self.owner_of(note) is not None:
            fields |= {"visibility": "private", "audience": None}
            self.kept_private += self.options.audience is not None
        return Note.of(fields, named=note.location).draft()

    def owner_of(self, note: NoteRecord) -> str | None:
        return self._map_user(note.owner, *note.origins) or note.owner

    def lacks_owner(self, record: MessageRecord | NoteRecord, owner: str | None) -> bool:
        """Whether a record would reach the team only because nobody was named as its owner."""
        is_personal = self.format in _PERSONAL or (isinstance(record, MessageRecord) and record.is_personal)
        expects_owners = is_personal or bool(self.options.users)
        if (
            owner
            or not (expects_owners and self.is_service)
            or self.options.visibility in ("shared", "team", "public")
        ):
            return False
        if isinstance(record, NoteRecord):
            self.ownerless.update(record.origins[:1])
        else:
            self.ownerless.add(record.speaker or record.conversation)
        return True

    def ownerless_warning(self, count: int) -> str:
        names = ", ".join(repr(name) for name in sorted(self.ownerless)[:5])
        return (
            f"{count:,} of its records name no owner{f' (see {names})' if names else ''}, and were not imported. "
            "Map those names to users, import into a scope with a user, or share them with the visibility team "
            "or an audience."
        )

    def _readers_among(self, members: tuple[Person, ...]) -> list[str]:
        """Return the mapped members whom the import's own visibility and audience admit too."""
        audience = self.options.audience
        if self.scope_user is not None or self.options.visibility == "private":
            return []
        users = {user for member in members if (user := self._map_user(*member.names))}
        return sorted(users if audience is None else users.intersection(audience.get("users", ())))

    def _own_account(self, member: Person) -> str | None:
        return self.scope_user if self.scope_user in member.accounts else None

    def _user_of(self, message: MessageRecord) -> str | None:
        names = (message.speaker_id, *message.aliases, message.speaker)
        user = self._map_user(*names) if message.role == "user" else None
        user = user or self._map_user(message.conversation)
        if message.role == "user":
            self._last_user[message.conversation] = user
        else:
            user = user or self._last_user.get(message.conversation)
        if user is None and self.format == "n8n" and self.is_service and self.options.visibility is None:
            raise InvalidInput(
                f"n8n does not say whose the session {message.conversation!r} is. Map each session to its user, "
                "or import into a scope with a user."
            )
        return user

    def _map_user(self, *names: str | None) -> str | None:
        for name in names:
            if name in self.options.users:
                self.mapped_names.add(name)
                return self.options.users[name]
        return None

    def _session_of(self, message: MessageRecord) -> str:
        name = make_storable(message.conversation)
        if len(name) > limits.ID_CHARACTERS - 30:
            name = f"{name[:200]}… {digest(name)[:8]}"
        if message.is_session:
            return name
        session, last = self._sessions.get(name, (name, None))
        if message.at is None:
            return session
        if last is None or abs(message.at - last) > _SESSION_GAP:
            session = f"{name} {message.at:%Y-%m-%d %H:%M}"
        self._sessions[name] = (session, message.at)
        return session


def conversation_of(session: str) -> str:
    """Return the name of the conversation that a pause split this session from."""
    return session.rsplit(" ", 2)[0]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
