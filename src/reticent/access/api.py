"""`store.users`, `store.agents`, `store.projects`, `store.groups`, `store.chats`, `store.tags` and `store.keys`.

`put` creates a record, or changes only the fields given. None clears a field that can be empty, and a list replaces
the old one.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import Any, Generic, TypeAlias, TypedDict, TypeVar, Unpack

from reticent.access import directory_operations as ops
from reticent.access import key_operations as key_ops
from reticent.access.key_models import Key, NewKey
from reticent.access.models import Agent, Chat, Group, Move, Project, Tag, User
from reticent.core.client import Client, calls, invoke, method
from reticent.core.fields import ChatHistory, Framework, ModelTier, RetentionTier, Right, Role, Timestamp

T = TypeVar("T")
Clearable: TypeAlias = T | EllipsisType | None


class _Collection(Client, Generic[T]):
    def __iter__(self: Any) -> Iterator[T]:
        records: list[T] = self.list()
        return iter(records)


class Users(_Collection[User]):
    """Wherever a user is named, any of their aliases will do."""

    @calls(ops.put_user)
    def put(
        self,
        id: str,
        *,
        role: Role | None = None,
        clearances: Sequence[str] | None = None,
        goal: Clearable[str] = ...,
        aliases: Sequence[str] | None = None,
        contexts: Clearable[Sequence[str]] = ...,
        timezone: Clearable[str] = ...,
    ) -> User:
        """Create or change a user. A new one is a client with no clearances.

        `contexts` limits them to some of "private", "group" and named areas. `timezone`, such as "Europe/Lisbon",
        is the zone of their "today" and "yesterday".
        """

    @calls(ops.get_user)
    def get(self, id: str) -> User:
        """Return one user."""

    @calls(ops.list_users)
    def list(self) -> list[User]:
        """Return all users, by id."""

    @calls(ops.add_alias)
    def add_alias(self, id: str, alias: str) -> User:
        """Give the user another name, such as telegram:123."""

    @calls(ops.remove_alias)
    def remove_alias(self, id: str, alias: str) -> User:
        """Remove an alias. What was written under it stays the user's."""

    @calls(ops.add_clearance)
    def add_clearance(self, id: str, tag: str) -> User:
        """Clear the user for one more tag. Concurrent changes to their other clearances are kept."""

    @calls(ops.remove_clearance)
    def remove_clearance(self, id: str, tag: str) -> User:
        """Remove one clearance, and keep the rest."""

    @calls(ops.merge_user)
    def merge(self, id: str, into: str, *, dry_run: bool = False) -> Move:
        """Make two users one, for good. `into` keeps its role, clearances and areas, and `id` becomes its alias."""


class Agents(_Collection[Agent]):
    @calls(ops.put_agent)
    def put(
        self,
        id: str,
        *,
        display_name: Clearable[str] = ...,
        call_name: Clearable[str] = ...,
        role: Clearable[str] = ...,
        expertise: Sequence[str] | None = None,
        system_prompt: Clearable[str] = ...,
        model: Clearable[str] = ...,
        model_tier: ModelTier | None = None,
        memory: bool | None = None,
        follow_requests: bool | None = None,
        quota: Clearable[int] = ...,
        retention_days: Clearable[int] = ...,
        confidence_floor: Clearable[float] = ...,
        retention_tier: Clearable[RetentionTier] = ...,
        framework: Clearable[Framework] = ...,
        data_region: Clearable[str] = ...,
        confirm: bool = False,
    ) -> Agent:
        """Create or change an agent. `quota` is the most memories that it may have.

        If new retention would expire memories at once, the call fails with their count, unless you `confirm`.
        """

    @calls(ops.get_agent)
    def get(self, id: str) -> Agent:
        """Return one agent."""

    @calls(ops.list_agents)
    def list(self) -> list[Agent]:
        """Return all agents, by id."""


class Projects(_Collection[Project]):
    @calls(ops.put_project)
    def put(
        self,
        id: str,
        *,
        members: Sequence[str] | None = None,
        name: Clearable[str] = ...,
        retention_tier: Clearable[RetentionTier] = ...,
        confirm: bool = False,
    ) -> Project:
        """Create or change a project. `confirm` is as for an agent's retention."""

    @calls(ops.get_project)
    def get(self, id: str) -> Project:
        """Return one project."""

    @calls(ops.list_projects)
    def list(self) -> list[Project]:
        """Return all projects, by id."""

    @calls(ops.add_member)
    def add(self, id: str, user: str) -> Project:
        """Add a member."""

    @calls(ops.remove_member)
    def remove(self, id: str, user: str) -> Project:
        """Remove a member. What they wrote stays."""

    @calls(ops.move_memories)
    def move(self, id: str, to: str, *, memories: Sequence[str] | None = None, dry_run: bool = False) -> Move:
        """Move the project's memories, or just those with these ids, to another. Their visibility stays."""


class Groups(_Collection[Group]):
    """A memory's audience can name a group. Its members are read at each call."""

    @calls(ops.put_group)
    def put(self, id: str, *, members: Sequence[str] | None = None, name: Clearable[str] = ...) -> Group:
        """Create or change a group."""

    @calls(ops.get_group)
    def get(self, id: str) -> Group:
        """Return one group."""

    @calls(ops.list_groups)
    def list(self) -> list[Group]:
        """Return all groups, by id."""

    @calls(ops.add_group_member)
    def add(self, id: str, user: str) -> Group:
        """Add a member, who can then read the group's earlier memories too."""

    @calls(ops.remove_group_member)
    def remove(self, id: str, user: str) -> Group:
        """Remove a member. What they wrote stays."""


class Chats(_Collection[Chat]):
    @calls(ops.put_chat)
    def put(
        self,
        id: str,
        *,
        participants: Sequence[str] | None = None,
        project: Clearable[str] = ...,
        purpose: Clearable[str] = ...,
        strangers: bool | None = None,
        history: ChatHistory | None = None,
        timezone: Clearable[str] = ...,
    ) -> Chat:
        """Create or change a chat. `strangers` says that someone unknown may be listening.

        People read only what was stored while they were in the chat, unless `history` is "shared". In the chat,
        its `timezone` replaces that of whoever asks.
        """

    @calls(ops.get_chat)
    def get(self, id: str) -> Chat:
        """Return one chat."""

    @calls(ops.list_chats)
    def list(self) -> list[Chat]:
        """Return all chats, by id."""

    @calls(ops.add_participant)
    def add(self, id: str, user: str, *, history: bool = False) -> Chat:
        """Add a participant. With `history`, they can also read what was stored before they joined."""

    @calls(ops.remove_participant)
    def remove(self, id: str, user: str) -> Chat:
        """Remove a participant. What they wrote stays."""


class Tags(_Collection[Tag]):
    @calls(ops.put_tag)
    def put(self, id: str, *, restricted: bool | None = None, areas: Clearable[Sequence[str]] = ...) -> Tag:
        """Declare a tag. Memories may carry undeclared ones too."""

    @calls(ops.get_tag)
    def get(self, id: str) -> Tag:
        """Return one declared tag."""

    @calls(ops.list_tags)
    def list(self) -> list[Tag]:
        """Return all declared tags, by id."""

    @method
    def restrict(self, id: str, *, areas: Clearable[Sequence[str]] = ...) -> Tag:
        """Limit memories with this tag, existing ones too, to people who have its clearance, unless they are private.

        With `areas`, all memories with the tag are returned only in those.
        """
        return invoke(self, ops.put_tag, id=id, restricted=True, **({} if areas is ... else {"areas": areas}))

    @method
    def unrestrict(self, id: str) -> Tag:
        """Undo `restrict`."""
        return invoke(self, ops.put_tag, id=id, restricted=False)


class KeyArguments(TypedDict, total=False):
    rights: Sequence[Right] | None
    user: str | None
    agent: str | None
    project: str | None
    expires_at: Timestamp | None
    rate_limit: int | None


class Keys(_Collection[Key]):
    @calls(key_ops.create_key)
    def create(self, name: str, **fields: Unpack[KeyArguments]) -> NewKey:
        """Make a key, by default with the rights read and write. Its `secret` is shown this once.

        A `user`, an `agent` or a `project` binds it. `rate_limit` is in calls a minute.
        """

    @calls(key_ops.create_login)
    def create_login(self, name: str, **fields: Unpack[KeyArguments]) -> NewKey:
        """Make a database login for the SQL functions. It is bound and revoked like a key. Its `secret` is its URL."""

    @calls(key_ops.trust_postgrest)
    def trust_postgrest(self, login: str = "authenticator") -> Key:
        """Let PostgREST, which logs in under this name, vouch for this tenant's users. `revoke` ends that."""

    @calls(key_ops.revoke_tokens)
    def revoke_tokens(self, id: str) -> list[Key]:
        """End all the tokens that a user has so far, an outside issuer's too. Return the OAuth grants that ended."""

    @calls(key_ops.list_keys)
    def list(self) -> list[Key]:
        """Return all keys and logins, revoked ones too, oldest first."""

    @calls(key_ops.revoke_key)
    def revoke(self, id: str) -> Key:
        """End a key or a login, from its next call on."""
