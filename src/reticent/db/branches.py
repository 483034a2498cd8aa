"""Branches of a project."""

from itertools import groupby

from reticent.db.database import Connection, Database, run
from reticent.model.memory import Memory
from reticent.model.scope import Asker, Described
from reticent.model.timeline import Branch, Choices, Difference, Merge


def create(database: Database, asker: Asker, name: str) -> Branch:
    return Branch(*database.rows("create_branch", scope=asker.described(), name=name)[0])


def listed(database: Database, asker: Asker) -> list[Branch]:
    return [Branch(*row) for row in database.rows("branches", scope=asker.described())]


def compare(database: Database, asker: Asker, name: str) -> list[Difference]:
    return database.attempt(lambda connection: _compared(connection, _in_branch(asker, name)))


def merge(database: Database, asker: Asker, name: str, keep: Choices) -> Merge:
    scope = _in_branch(asker, name)

    def work(connection: Connection) -> Merge:
        run(connection, "lock_tenant", tenant=asker.tenant, alone=True)
        differences = _compared(connection, scope)
        merged = run(connection, "merge_branch", scope=scope, keep=keep)[0][0]
        return Merge(merged, differences, [one for one in differences if one.conflict and one.id not in keep])

    return database.transact(work)


def drop(database: Database, asker: Asker, name: str) -> None:
    database.rows("drop_branch", scope=_in_branch(asker, name))


def _in_branch(asker: Asker, name: str) -> Described:
    return {**asker.described(), "branch": name}


def _compared(connection: Connection, scope: Described) -> list[Difference]:
    differences = []
    for (id, conflict), rows in groupby(run(connection, "compare_branch", scope=scope), lambda row: row[:2]):
        sides = {row[2]: Memory(*row[3:]) for row in rows}
        base, own = sides.get("base"), sides.get("branch")
        differences.append(
            Difference(
                id,
                "forgotten" if own is None else "added" if base is None else "modified",
                conflict,
                base,
                own,
                sides.get("main"),
            )
        )
    return differences
