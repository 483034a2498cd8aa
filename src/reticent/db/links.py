"""Links between memories."""

from reticent.db.database import Database
from reticent.model.memory import Memory
from reticent.model.scope import Asker
from reticent.model.timeline import Link, LinkFields


def set_link(database: Database, asker: Asker, id: str, fields: LinkFields, linking: bool) -> list[Link]:
    rows = database.rows("set_link", scope=asker.described(), id=id, linking=linking, **dict(fields))
    return [Link(*row) for row in rows]


def links(database: Database, asker: Asker, id: str, projects: list[str] | str | None) -> list[Link]:
    return [Link(*row) for row in database.rows("links", scope=asker.described(projects), id=id)]


def dependents(
    database: Database, asker: Asker, id: str, name: str, projects: list[str] | str | None
) -> list[Memory]:
    rows = database.rows("dependents", scope=asker.described(projects), id=id, name=name)
    return [Memory(*row) for row in rows]
