"""Reading and changing users, agents, projects, chats and tags."""

from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from psycopg.types.json import Jsonb

from reticent.db.database import Connection, Database, run
from reticent.model.directory import Agent, Chat, Project, Tag, User
from reticent.model.errors import NotFound

Record = TypeVar("Record", User, Agent, Project, Chat, Tag)
Group = TypeVar("Group", Project, Chat)


@dataclass(frozen=True)
class Directory:
    database: Database
    tenant: str

    def get(self, kind: type[Record], id: str) -> Record:
        return self.database.attempt(lambda connection: self._get(connection, kind, id))

    def listed(self, kind: type[Record]) -> list[Record]:
        return [kind(*row) for row in self.database.rows(f"{_noun(kind)}s", tenant=self.tenant, id=None)]

    def put(self, kind: type[Record], id: str, fields: dict[str, Any]) -> Record:
        """Create it if need be, and change the fields given, all at once."""
        which = {"tenant": self.tenant, "id": id}
        columns = {f"{name}_id" if name == "project" else name: value for name, value in fields.items()}
        people = fields.get("members", fields.get("participants"))

        def work(connection: Connection) -> Record:
            if fields.get("project") is not None:
                self._get(connection, Project, fields["project"])
            run(connection, f"make_{_noun(kind)}", **which)
            if _noun(kind) != "tag":
                # This locks the row, so two lists of people replace each other and never mix.
                run(connection, f"put_{_noun(kind)}", fields=Jsonb(columns), **which)
            elif "restricted" in fields:
                run(connection, "restrict_tag", restricted=fields["restricted"], **which)
            if people is not None:
                self._introduce(connection, people)
                run(connection, f"remove_from_{_noun(kind)}", user=None, **which)
                run(connection, f"add_to_{_noun(kind)}", users=people, **which)
            return self._get(connection, kind, id)

        return self.database.transact(work)

    def move(self, kind: type[Group], id: str, user: str, way: Literal["in", "out"]) -> Group:
        which = {"tenant": self.tenant, "id": id}

        def work(connection: Connection) -> Group:
            self._get(connection, kind, id)
            run(connection, f"put_{_noun(kind)}", fields=Jsonb({}), **which)
            if way == "in":
                self._introduce(connection, [user])
                run(connection, f"add_to_{_noun(kind)}", users=[user], **which)
            else:
                run(connection, f"remove_from_{_noun(kind)}", user=user, **which)
            return self._get(connection, kind, id)

        return self.database.transact(work)

    def _get(self, connection: Connection, kind: type[Record], id: str) -> Record:
        noun = _noun(kind)
        for row in run(connection, f"{noun}s", tenant=self.tenant, id=id):
            return kind(*row)
        raise NotFound(f"There is no {noun} {id!r}. Make it first, with {noun}s.put.")

    def _introduce(self, connection: Connection, users: list[str]) -> None:
        run(connection, "introduce", tenant=self.tenant, users=users)


def _noun(kind: type) -> str:
    return kind.__name__.lower()
