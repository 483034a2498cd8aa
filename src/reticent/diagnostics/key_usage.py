"""When each key was last used, by the access log."""

from dataclasses import dataclass
from datetime import datetime

from reticent.access.key_operations import list_keys
from reticent.core.call import Call
from reticent.core.operations import operation

_MAX_LOG_ROWS = 200_000


@dataclass(frozen=True)
class KeyUsage:
    """`last_used` is by the key's id. It covers the log from `since` on."""

    last_used: dict[str, datetime]
    since: datetime | None


@operation(right="admin", scoped=False, writes=False, logged="if_read", logged_as="keys.list")
def key_usage(call: Call) -> KeyUsage:
    ids = {key.id for key in list_keys.handler(call)}
    rows = call.database.rows("key_uses", tenant=call.tenant, most=_MAX_LOG_ROWS)
    return KeyUsage(
        {id: last for id, last, _ in rows if id in ids}, min((first for _, _, first in rows), default=None)
    )
