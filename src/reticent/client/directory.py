"""Users, agents, projects, chats and tags: `store.users` and its like.

`put` creates, or changes only the fields given. None clears a text, and a list replaces the old one.
"""

from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import Generic

from reticent.client.runtime import Runtime
from reticent.db.directory import Directory, Record
from reticent.model import directory as records
from reticent.model.checking import Input, checked_id
from reticent.model.directory import Agent, Chat, Project, Tag, User
from reticent.model.fields import Role

Clearable = str | None | EllipsisType


class _Records(Generic[Record]):
    _kind: type[Record]

    def __init__(self, runtime: Runtime, tenant: str) -> None:
        self._runtime = runtime
        self._tenant = tenant

    def __iter__(self) -> Iterator[Record]:
        return iter(self.list())

    def get(self, id: str) -> Record:
        """Return it, or raise NotFound."""
        return self._directory.get(self._kind, checked_id(id, "id"))

    def list(self) -> list[Record]:
        """Return all, by id."""
        return self._directory.listed(self._kind)

    @property
    def _directory(self) -> Directory:
        return Directory(self._runtime.database, self._tenant)

    def _put(self, id: str, shape: type[Input], clearable: dict[str, Clearable], **others: object) -> Record:
        given = {name: value for name, value in others.items() if value is not None}
        given |= {name: value for name, value in clearable.items() if value is not ...}
        return self._directory.put(self._kind, checked_id(id, "id"), shape.of(given).given())


class Users(_Records[User]):
    _kind = User

    def put(
        self,
        id: str,
        *,
        role: Role | None = None,
        clearances: Sequence[str] | None = None,
        goal: Clearable = ...,
    ) -> User:
        """Create or change a user. A new one is a client with no clearances."""
        return self._put(id, records.UserFields, {"goal": goal}, role=role, clearances=clearances)


class Agents(_Records[Agent]):
    _kind = Agent

    def put(
        self,
        id: str,
        *,
        system_prompt: Clearable = ...,
        expertise: Sequence[str] | None = None,
        model: Clearable = ...,
    ) -> Agent:
        """Create or change an agent."""
        texts = {"system_prompt": system_prompt, "model": model}
        return self._put(id, records.AgentFields, texts, expertise=expertise)


class Projects(_Records[Project]):
    _kind = Project

    def put(self, id: str, *, members: Sequence[str] | None = None, name: Clearable = ...) -> Project:
        """Create or change a project."""
        return self._put(id, records.ProjectFields, {"name": name}, members=members)

    def add(self, id: str, user: str) -> Project:
        """Make a user a member."""
        return self._directory.move(Project, checked_id(id, "id"), checked_id(user, "user"), "in")

    def remove(self, id: str, user: str) -> Project:
        """Take a member out. What they wrote stays."""
        return self._directory.move(Project, checked_id(id, "id"), checked_id(user, "user"), "out")


class Chats(_Records[Chat]):
    _kind = Chat

    def put(
        self,
        id: str,
        *,
        participants: Sequence[str] | None = None,
        project: Clearable = ...,
        purpose: Clearable = ...,
        strangers: bool | None = None,
    ) -> Chat:
        """Create or change a chat. `strangers` says that someone unknown may be listening."""
        texts = {"project": project, "purpose": purpose}
        return self._put(id, records.ChatFields, texts, participants=participants, strangers=strangers)

    def add(self, id: str, user: str) -> Chat:
        """Bring a user in, which opens the chat's past to them."""
        return self._directory.move(Chat, checked_id(id, "id"), checked_id(user, "user"), "in")

    def remove(self, id: str, user: str) -> Chat:
        """Take a participant out. What they said stays."""
        return self._directory.move(Chat, checked_id(id, "id"), checked_id(user, "user"), "out")


class Tags(_Records[Tag]):
    _kind = Tag

    def put(self, id: str, *, restricted: bool | None = None) -> Tag:
        """Declare a tag. Memories may carry undeclared ones too."""
        return self._put(id, records.TagFields, {}, restricted=restricted)

    def restrict(self, id: str) -> Tag:
        """Keep shared memories with this tag, those that exist too, to people who have its clearance."""
        return self.put(id, restricted=True)

    def unrestrict(self, id: str) -> Tag:
        """Undo `restrict`."""
        return self.put(id, restricted=False)
