"""Makes drafts of an export's records: whose each is, and in which session it stands."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from reticent.core import limits
from reticent.core.fields import storable
from reticent.errors import InvalidInput
from reticent.imports.models import ImportFormat, ImportRequest
from reticent.imports.readers.records import MessageRecord, NoteRecord
from reticent.memories.drafts import Draft, Message, Note

PAUSE = timedelta(hours=4)
NO_OWNER = "no owner"
# Each record of these formats belongs to one person, even where the file does not say who.
_PERSONAL = ("mem0", "chatgpt")


@dataclass
class Drafter:
    """`is_anyones` says that the scope has no user and no chat, so that what has no owner would go to the team."""

    format: ImportFormat
    options: ImportRequest
    is_anyones: bool
    mapped_names: set[str] = field(default_factory=set)
    ownerless: set[str] = field(default_factory=set)
    _sessions: dict[str, tuple[str, datetime | None]] = field(default_factory=dict)
    _answered: dict[str, str | None] = field(default_factory=dict)

    def message(self, said: MessageRecord) -> Draft:
        edited = {"edited_at": said.edited_at.isoformat()} if said.edited_at else {}
        fields = {
            "content": said.text,
            "role": said.role,
            "user": self._user_of(said),
            "speaker": said.speaker,
            "at": said.at,
            "ref": f"import:{digest(said.identity)}",
            "metadata": said.metadata | edited,
            "tool_calls": said.tool_calls,
            "tool_call_id": said.tool_call_id,
        }
        draft = Message.of(fields, named=said.place).draft(self._session_of(said))
        given = {"source": self.format, "visibility": self.options.visibility, "tags": self.options.tags}
        return draft | {name: value for name, value in given.items() if value is not None}

    def note(self, noted: NoteRecord) -> Draft:
        fields = {"source": self.format, "visibility": self.options.visibility, **noted.fields}
        fields |= {
            "text": noted.text,
            "valid_from": noted.at,
            "tags": [*fields.get("tags", ()), *(self.options.tags or ())],
        }
        if self.owner_of(noted) is not None:
            fields["visibility"] = "private"
        return Note.of(fields, named=noted.place).draft()

    def owner_of(self, noted: NoteRecord) -> str | None:
        return self._mapped(noted.owner, *noted.origins) or noted.owner

    def lacks_owner(self, record: MessageRecord | NoteRecord, owner: str | None) -> bool:
        """Whether a record would reach the team only because nobody was named as its owner."""
        expects_owners = self.format in _PERSONAL or bool(self.options.users)
        if owner or not (expects_owners and self.is_anyones) or self.options.visibility in ("team", "public"):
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
            "Name their users with --map NAME=USER (users), import into a scope with a user, or share them with "
            "--visibility team."
        )

    def _user_of(self, said: MessageRecord) -> str | None:
        user = self._mapped(said.speaker_id, said.speaker) if said.role == "user" else None
        user = user or self._mapped(said.conversation)
        if said.role == "user":
            self._answered[said.conversation] = user
        else:
            user = user or self._answered.get(said.conversation)
        if user is None and self.format == "n8n" and self.is_anyones and self.options.visibility is None:
            raise InvalidInput(
                f"n8n does not say whose the session {said.conversation!r} is. Map each session to its user with "
                "--map SESSION=USER (users), or import into a scope with a user."
            )
        return user

    def _mapped(self, *names: str | None) -> str | None:
        for name in names:
            if name in self.options.users:
                self.mapped_names.add(name)
                return self.options.users[name]
        return None

    def _session_of(self, said: MessageRecord) -> str:
        name = storable(said.conversation)
        if len(name) > limits.ID_CHARACTERS - 30:
            name = f"{name[:200]}… {digest(name)[:8]}"
        if said.is_session:
            return name
        session, last = self._sessions.get(name, (name, None))
        if said.at is None:
            return session
        if last is None or abs(said.at - last) > PAUSE:
            session = f"{name} {said.at:%Y-%m-%d %H:%M}"
        self._sessions[name] = (session, said.at)
        return session


def conversation_of(session: str) -> str:
    """Return the name of the conversation that a pause split this session from."""
    return session.rsplit(" ", 2)[0]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
