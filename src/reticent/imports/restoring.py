"""Storing what an export holds: its profile, its memories, and their events and links."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from psycopg.types.json import Jsonb

from reticent.access.directory import Directory
from reticent.access.models import Chat, Project
from reticent.core.principal import Principal
from reticent.db.database import Connection, Database, run
from reticent.documents.models import BringBack

Item = dict[str, Any]


class Profile(NamedTuple):
    """A user, agent, project or chat, with the fields that `put` takes, and the groups that a user is in."""

    kind: Any
    id: str
    fields: dict[str, Any]
    projects: list[str]
    chats: list[str]


class Outcome(NamedTuple):
    """Why a memory was left out, or else how many of its versions were added and updated."""

    refusal: str | None
    added: int
    updated: int
    is_narrowed: bool
    is_kept_private: bool


@dataclass(frozen=True)
class Restoring:
    """Each call is one transaction. `imported` are those memories of the file, named by the items, that came before."""

    database: Database
    principal: Principal
    profile: Profile | None
    added_tags: list[str]
    bring_back: BringBack | None = None

    def check(self, items: list[Item], imported: list[str]) -> list[Outcome]:
        """Raise what `store` would, and keep nothing."""

        def work(connection: Connection) -> list[Outcome]:
            self._put_profile(connection)
            return self._memories(connection, items, imported, storing=False)

        return self.database.transact(work, dry_run=True)

    def check_room(self, coming: Mapping[str, int]) -> None:
        def work(connection: Connection) -> None:
            self._put_profile(connection)
            for agent, count in coming.items():
                run(connection, "check_room", tenant=self.principal.tenant, agent=agent, coming=count)

        self.database.transact(work, dry_run=True)

    def put_profile(self, *, dry_run: bool, may_create: bool) -> bool:
        """Return false if the subject does not exist, and the caller may not make it."""
        return self.database.transact(
            lambda connection: self._put_profile(connection, may_create), dry_run=dry_run
        )

    def reserve_entries(self, count: int) -> list[int]:
        """Versions keep the file's order, though sources are stored first."""
        return list(self.database.value("reserve_entries", count=count))

    def store(self, items: list[Item], imported: list[str]) -> list[Outcome]:
        return self.database.attempt(
            lambda connection: self._memories(connection, items, imported, storing=True)
        )

    def tie(self, items: list[Item], imported: list[str]) -> int:
        """Add events and links. Return how many links lead to nothing that their owner may read."""
        scope = self.principal.described()
        return int(self.database.value("import_ties", scope=scope, items=Jsonb(items), imported=imported))

    def _memories(
        self, connection: Connection, items: list[Item], imported: list[str], *, storing: bool
    ) -> list[Outcome]:
        scope = self.principal.described() | {"bring_back": self.bring_back}
        items = [item | {"added_tags": self.added_tags} for item in items]
        given = {"scope": scope, "items": Jsonb(items), "imported": imported}
        return [Outcome(*row) for row in run(connection, "import_memories", storing=storing, **given)]

    def _put_profile(self, connection: Connection, may_create: bool = True) -> bool:
        profile, credential = self.profile, self.principal.credential
        directory = Directory(connection, credential)
        if profile is None or directory.find(profile.kind, profile.id) is not None:
            return True
        if not may_create:
            return False
        # A scope with a user stands for that person, who must not choose their own role by editing a file.
        if credential.bound or "admin" not in credential.rights or self.principal.named("user") is not None:
            return False
        directory.put(profile.kind, profile.id, profile.fields)
        for project in profile.projects:
            directory.move(Project, project, profile.id, "in")
        for chat in profile.chats:
            directory.move(Chat, chat, profile.id, "in")
        return True
