"""Appends to the compliance log."""

from reticent.core.credentials import Credential
from reticent.db.database import Connection, run


def attest(connection: Connection, credential: Credential, action: str, **facts: object) -> None:
    """Add a row, in the transaction of what it tells of. `subject` and `object` are pairs of a kind and an id."""
    run(connection, "attest", by=credential.described(), action=action, facts=facts)
