"""For the dashboard: how many memories forgetting a document or an import would hide, and what can be restored."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from reticent.core import limits
from reticent.core.call import Call
from reticent.core.operations import operation
from reticent.db.database import Connection, run
from reticent.documents.operations import OneDocument
from reticent.imports.operations import OneImport


@dataclass(frozen=True)
class Hidden:
    """`total` counts the memories that would be hidden, and `derived` those of them that only came from the others."""

    total: int
    derived: int


@operation(right="write", lane="bulk", writes=False, logged="if_read", logged_as="forget.preview")
def preview_forget_document(call: Call, request: OneDocument) -> Hidden:
    def forget(connection: Connection) -> list[str]:
        scope = call.principal.to_sql()
        [[first]] = run(connection, "set_document_forgotten", scope=scope, name=request.name, forgetting=True)
        return list(run(connection, "chunks_forgotten_with", tenant=call.tenant, id=first)[0][0])

    return _count_hidden(call, forget)


@operation(right="write", lane="bulk", writes=False, logged="if_read", logged_as="forget.preview")
def preview_forget_import(call: Call, request: OneImport) -> Hidden:
    def forget(connection: Connection) -> list[str]:
        scope = call.principal.to_sql()
        return list(
            run(connection, "set_import_forgotten", scope=scope, id=request.id, forgetting=True)[0][1]
        )

    return _count_hidden(call, forget)


@operation(right="write", writes=False, logged="if_read", logged_as="forget.preview")
def list_undoable_forgettings(call: Call) -> dict[str, datetime]:
    """Return when the scope's user forgot something by description, by the id that restores it."""
    return {row[0]: row[1] for row in call.rows("undoable_forgettings", most=limits.RESULTS)}


def _count_hidden(call: Call, forget: Callable[[Connection], list[str]]) -> Hidden:
    """Forget in a dry run, since that also ties answers to their sources. What was hidden before is not counted."""

    def preview(connection: Connection) -> tuple[list[str], list[str]]:
        own = forget(connection)
        return own, run(connection, "hidden_with", tenant=call.tenant, ids=own)[0][0]

    own, total = (
        call.database.value("count_visible", tenant=call.tenant, ids=ids)
        for ids in call.database.transact(preview, dry_run=True)
    )
    return Hidden(total, total - own)
