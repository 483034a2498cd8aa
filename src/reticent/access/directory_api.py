"""Users, agents, projects, chats and tags: `store.users` and its like.

`put` creates, or changes only the fields given. None clears a field that can be empty, and a list replaces the
old one.
"""

from collections.abc import Callable, Iterator, Sequence
from types import EllipsisType
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from reticent.access.directory import Directory, R
from reticent.access.models import FIELDS, Agent, Chat, Move, Project, Tag, User, changes
from reticent.core.call_record import CallRecord
from reticent.core.caller import Caller
from reticent.core.fields import Framework, ModelTier, RetentionTier, Right, Role, Sources
from reticent.core.validation import checked, checked_id
from reticent.db.database import Row

T = TypeVar("T")
Clearable: TypeAlias = T | EllipsisType | None


class _Records(Generic[R]):
    _kind: type[R]

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def __iter__(self) -> Iterator[R]:
        return iter(self.list())

    def get(self, id: str) -> R:
        """Return it, or raise NotFound."""
        return self._do("get", id, lambda directory: directory.get(self._kind, id), "read", "admin")

    def list(self) -> list[R]:
        """Return all, by id."""
        return self._do("list", ..., lambda directory: directory.listed(self._kind), "read", "admin")

    def _put(self, id: str, arguments: dict[str, Any]) -> R:
        given = {
            name: value
            for name, value in arguments.items()
            if name not in ("self", "id") and value is not ...
        }

        def put(directory: Directory) -> R:
            record = directory.put(self._kind, id, changes(self._kind, FIELDS[self._kind].of(given)))
            for people in ("aliases", "members", "participants"):
                self._caller.runtime.names.meet(*getattr(record, people, ()))
            return record

        return self._do("put", id, put, "write", "admin")

    def _do(
        self,
        verb: str,
        id: str | EllipsisType,
        work: Callable[[Directory], T],
        *rights: Right,
        dry_run: bool = False,
        note: Callable[[CallRecord, T], None] = lambda access, result: None,
    ) -> T:
        caller, noun = self._caller, self._kind.__name__.lower()
        with caller.doing(f"{noun}s.{verb}{'.preview' if dry_run else ''}", *rights) as access:
            if id is not ...:
                access.subject, access.subject_kind = checked_id(id, "id"), noun
            result = caller.runtime.database.transact(
                lambda connection: work(Directory(connection, caller.credential)), dry_run=dry_run
            )
            note(access, result)
            return result

    def _move(self, verb: str, id: str, to: str, work: Callable[[Directory], Row], dry_run: bool) -> Move:
        def tenant_wide(directory: Directory) -> Row:
            directory.credential.require_whole_tenant()
            return work(directory)

        def note(access: CallRecord, result: Row) -> None:
            access.memory_ids = [] if dry_run else result[0]
            if verb == "move":
                access.subject = f"{id} to {to}"

        moved, gains = self._do(verb, id, tenant_wide, "admin", dry_run=bool(dry_run), note=note)
        return Move(len(moved), {user: gain for user, gain in gains.items() if gain}, bool(dry_run))


class Users(_Records[User]):
    """Wherever a user is named, any of their aliases will do."""

    _kind = User

    def put(
        self,
        id: str,
        *,
        role: Role | None = None,
        clearances: Sequence[str] | None = None,
        goal: Clearable[str] = ...,
        aliases: Sequence[str] | None = None,
        contexts: Clearable[Sequence[str]] = ...,
    ) -> User:
        """Create or change a user. A new one is a client with no clearances.

        `contexts` limits them to some of "private", "group" and named areas.
        """
        return self._put(id, locals())

    def add_alias(self, id: str, alias: str) -> User:
        """Give the user another name, such as telegram:123."""
        return self._alias("add_alias", id, alias, "in")

    def remove_alias(self, id: str, alias: str) -> User:
        """Take a name away. What was written under it stays the user's."""
        return self._alias("remove_alias", id, alias, "out")

    def add_clearance(self, id: str, tag: str) -> User:
        """Clear the user for one more tag, whatever others change meanwhile."""
        return self._clearance("add_clearance", id, tag, "in")

    def remove_clearance(self, id: str, tag: str) -> User:
        """Take one clearance away, and leave the rest."""
        return self._clearance("remove_clearance", id, tag, "out")

    def merge(self, id: str, into: str, *, dry_run: bool = False) -> Move:
        """Make two users one, for good. `into` keeps its role, clearances and contexts, and `id` becomes its alias."""
        return self._move(
            "merge", id, into, lambda directory: directory.merge_users(id, checked_id(into, "into")), dry_run
        )

    def _alias(self, verb: str, id: str, alias: str, way: Literal["in", "out"]) -> User:
        self._caller.runtime.names.meet(id, alias)
        return self._do(
            verb, id, lambda directory: directory.change_alias(id, checked_id(alias, "alias"), way), "admin"
        )

    def _clearance(self, verb: str, id: str, tag: str, way: Literal["in", "out"]) -> User:
        self._caller.runtime.names.meet(id)
        return self._do(
            verb, id, lambda directory: directory.change_clearance(id, checked_id(tag, "tag"), way), "admin"
        )


class Agents(_Records[Agent]):
    _kind = Agent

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
        quota: Clearable[int] = ...,
        retention_days: Clearable[int] = ...,
        confidence_floor: Clearable[float] = ...,
        retention_tier: Clearable[RetentionTier] = ...,
        framework: Clearable[Framework] = ...,
        data_region: Clearable[str] = ...,
        confirm: bool = False,
    ) -> Agent:
        """Create or change an agent. `quota` is the most memories that it may have.

        Retention that would expire memories at once is a Conflict that counts them, unless you `confirm`.
        """
        return self._put(id, locals())


G = TypeVar("G", Project, Chat)


class _Groups(_Records[G]):
    def add(self, id: str, user: str) -> G:
        """Bring a user in. In a chat, that opens its past to them."""
        return self._do(
            "add", id, lambda found: found.move(self._kind, id, checked_id(user, "user"), "in"), "admin"
        )

    def remove(self, id: str, user: str) -> G:
        """Take a user out. What they wrote stays."""
        return self._do(
            "remove", id, lambda found: found.move(self._kind, id, checked_id(user, "user"), "out"), "admin"
        )


class Projects(_Groups[Project]):
    _kind = Project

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
        return self._put(id, locals())

    def move(self, id: str, to: str, *, memories: Sequence[str] | None = None, dry_run: bool = False) -> Move:
        """Move the project's memories, or just those with these ids, to another. Their visibility stays."""

        def move(directory: Directory) -> Row:
            return directory.move_memories(
                id, checked_id(to, "to"), checked(Sources | None, memories, "memories")
            )

        return self._move("move", id, to, move, dry_run)


class Chats(_Groups[Chat]):
    _kind = Chat

    def put(
        self,
        id: str,
        *,
        participants: Sequence[str] | None = None,
        project: Clearable[str] = ...,
        purpose: Clearable[str] = ...,
        strangers: bool | None = None,
    ) -> Chat:
        """Create or change a chat. `strangers` says that someone unknown may be listening."""
        return self._put(id, locals())


class Tags(_Records[Tag]):
    _kind = Tag

    def put(self, id: str, *, restricted: bool | None = None, areas: Clearable[Sequence[str]] = ...) -> Tag:
        """Declare a tag. Memories may carry undeclared ones too."""
        return self._put(id, locals())

    def restrict(self, id: str, *, areas: Clearable[Sequence[str]] = ...) -> Tag:
        """Keep shared memories with this tag, those that exist too, to people who have its clearance.

        With `areas`, all memories with the tag are returned only in those.
        """
        return self.put(id, restricted=True, areas=areas)

    def unrestrict(self, id: str) -> Tag:
        """Undo `restrict`."""
        return self.put(id, restricted=False)
