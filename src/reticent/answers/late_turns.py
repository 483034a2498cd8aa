"""Refuses a turn that was said before its user or its chat was erased, and delivered afterwards."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from reticent.core.call import Call
from reticent.db.database import Connection, run
from reticent.errors import Conflict, DatabaseDown
from reticent.memories.preconditions import GuardedDatabase


def refusing_erased(call: Call, said_at: datetime) -> Call:
    """Check now, and return a call whose writes check again, in case an erasure comes between."""
    subjects = {kind: call.principal.scope_value(kind) for kind in ("user", "chat")}

    def check(connection: Connection) -> None:
        # The lock waits for any step of an erasure that is under way.
        run(connection, "lock_tenant", tenant=call.tenant, alone=False)
        if run(connection, "is_erased_since", tenant=call.tenant, at=said_at, **subjects)[0][0]:
            raise Conflict(
                "This turn was said before its user or its chat was erased, so nothing was stored. "
                "Remove it from your own copy."
            )

    # A turn goes on without memory while the database is down.
    with suppress(DatabaseDown):
        call.database.transact(check)
    return replace(call, database=GuardedDatabase(call.database, check))
