"""Stores the parts of an export: its profile, its memories, and their events and links."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

from reticent.access.directory import Directory
from reticent.access.models import Chat, Group, Project
from reticent.core.call import Call
from reticent.db.database import Connection, Json, run
from reticent.imports.models import ImportRequest
from reticent.imports.own_export.models import Item, Profile


class Outcome(NamedTuple):
    """Why a memory was left out, or else how many of its versions were added and updated."""

    refusal: str | None
    added: int
    updated: int
    is_narrowed: bool
    is_kept_private: bool
    lacks_readers: bool


@dataclass(frozen=True)
class ExportStorage:
    """Each method is one transaction. `imported` has the ids of the file's memories that were accepted earlier."""

    call: Call
    request: ImportRequest
    profile: Profile | None
    # All that this import narrows is undone together.
    step: str = field(default_factory=lambda: str(uuid4()))

    def check_memories(self, items: list[Item], imported: set[str]) -> list[Outcome]:
        """Raise what `store_memories` would, and keep nothing."""

        def work(connection: Connection) -> list[Outcome]:
            self._put_profile(connection)
            return self._import_memories(connection, items, imported, storing=False)

        return self.call.database.transact(work, dry_run=True)

    def check_quotas(self, new_by_agent: Mapping[str, int]) -> None:
        def work(connection: Connection) -> None:
            self._put_profile(connection)
            for agent, count in new_by_agent.items():
                run(connection, "check_import_quota", tenant=self.call.tenant, agent=agent, count=count)

        self.call.database.transact(work, dry_run=True)

    def put_profile(self, *, dry_run: bool, may_create: bool) -> bool:
        """Return false if the subject does not exist, and may not be created."""
        return self.call.database.transact(
            lambda connection: self._put_profile(connection, may_create), dry_run=dry_run
        )

    def store_memories(self, items: list[Item], imported: set[str]) -> list[Outcome]:
        return self.call.database.attempt(
            lambda connection: self._import_memories(connection, items, imported, storing=True)
        )

    def store_events_and_links(self, items: list[Item], imported: set[str]) -> int:
        """Return how many links lead to nothing that their owner may read."""
        targets = {item["link"].get("to") if "link" in item else item["event"].get("other") for item in items}
        rows = self.call.rows("import_events_and_links", items=Json(items), imported=list(targets & imported))
        return int(rows[0][0])

    def _import_memories(
        self, connection: Connection, items: list[Item], imported: set[str], *, storing: bool
    ) -> list[Outcome]:
        sources = {
            id
            for item in items
            for version in item["versions"]
            for id in (*version["derived_from"], *version.get("tied_to", ()))
        }
        rows = run(
            connection,
            "import_memories",
            scope=self.call.principal.to_sql() | {"bring_back": self.request.bring_back, "step": self.step},
            items=Json([item | {"added_tags": self.request.tags or []} for item in items]),
            imported=list(sources & imported),
            storing=storing,
        )
        return [Outcome(*row) for row in rows]

    def _put_profile(self, connection: Connection, may_create: bool = True) -> bool:
        profile, credential = self.profile, self.call.credential
        directory = Directory(connection, credential)
        if profile is None or directory.find(profile.kind, profile.id) is not None:
            return True
        # A scope with a user stands for that person, who must not choose their own role by editing a file.
        is_admin = (
            "admin" in credential.rights
            and not credential.bound
            and not self.call.principal.scope_value("user")
        )
        if not (may_create and is_admin):
            return False
        directory.put(profile.kind, profile.id, profile.fields)
        for project in profile.projects:
            directory.add_member(Project, project, profile.id)
        for chat in profile.chats:
            directory.add_member(Chat, chat, profile.id)
        for group in profile.groups:
            directory.add_member(Group, group, profile.id)
        return True
