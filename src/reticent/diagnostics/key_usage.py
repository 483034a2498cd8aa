"""What tells keys apart in a list: how each begins, and when it was last used."""

from dataclasses import dataclass
from datetime import datetime

from reticent.access.key_operations import list_keys
from reticent.core.call import Call
from reticent.core.operations import operation

_MAX_LOG_ROWS = 200_000


@dataclass(frozen=True)
class KeyUsage:
    """Both are by the key's id. `last_used` covers the access log from `since` on."""

    prefixes: dict[str, str]
    last_used: dict[str, datetime]
    since: datetime | None


@operation(right="admin", scoped=False, writes=False, logged="if_read", logged_as="keys.list")
def key_usage(call: Call) -> KeyUsage:
    ids = {key.id for key in list_keys.handler(call)}
    rows = call.database.rows("key_uses", tenant=call.tenant, most=_MAX_LOG_ROWS)
    prefixes = {
        id: prefix for id, prefix in call.database.rows("key_prefixes", tenant=call.tenant) if id in ids
    }
    return KeyUsage(
        prefixes,
        {id: last for id, last, _ in rows if id in ids},
        min((first for _, _, first in rows), default=None),
    )
