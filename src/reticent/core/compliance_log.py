"""Appends to the compliance log."""

from reticent.core.credentials import Credential
from reticent.db.database import Connection, run


def log_compliance_event(
    connection: Connection, credential: Credential, action: str, **facts: object
) -> None:
    """Add a row, in the same transaction as the action. `subject` and `object` are pairs of a kind and an id."""
    run(connection, "attest", by=credential.to_sql(), action=action, facts=facts)
