"""Appends to the compliance log."""

from reticent.core.credentials import Credential
from reticent.db.database import Connection, Json, run


def log_compliance_event(
    connection: Connection, credential: Credential, action: str, **facts: object
) -> None:
    """Add a row, in the same transaction as the action. `subject` and `object` are pairs of a kind and an id."""
    run(connection, "attest", by=credential.to_sql(), action=action, facts=facts)


def log_compliance_events(
    connection: Connection, credential: Credential, events: list[tuple[str, dict[str, object]]]
) -> None:
    if events:
        run(connection, "attest_all", by=credential.to_sql(), events=Json(events))
