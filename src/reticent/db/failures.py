"""Translates PostgreSQL's errors into Reticent's."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from reticent.errors import (
    Conflict,
    DatabaseDown,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    MemoryOff,
    NotFound,
    ReticentError,
    Unavailable,
)

_RETICENT_CODES: dict[str, type[ReticentError]] = {
    "RT001": InvalidInput,
    "RT002": NotFound,
    "RT003": Forbidden,
    "RT004": Conflict,
    "RT005": LimitExceeded,
    "RT006": Unavailable,
    "RT007": MemoryOff,
}
# A shutdown, or another session's crash.
_ENDED_BY_SERVER = ("57P01", "57P02")
# The driver gives a failure to connect no code, and no class of its own.
_NEVER_CONNECTED = ("connection failed", "connection is bad", "connection timeout", "failed to resolve")


def translate_error(error: psycopg.Error) -> ReticentError:
    """Use the first line alone: the detail and the context may quote a row."""
    state = error.sqlstate or ""
    message = error.diag.message_primary or " ".join(str(error).split())
    if state in _RETICENT_CODES:
        return _RETICENT_CODES[state](message)
    if state.startswith("54"):
        return LimitExceeded(f"The input is past a limit of PostgreSQL: {message}. Make it smaller.")
    if state.startswith("22") or isinstance(error, psycopg.DataError):
        return InvalidInput(f"PostgreSQL cannot hold this value: {message}.")
    if state.startswith(("23", "40")):
        return Conflict(f"The call collided with another one: {message}. Try it again.")
    if state == "42501":
        return Unavailable(f"The database refused: {message}. Connect as the role that set Reticent up.")
    if state == "55P03":
        return Unavailable(
            f"Another session held a lock for too long: {message}. Try again when it has ended."
        )
    if state == "53100":
        return Unavailable(f"The database's disk is full: {message}. Free some space there, and try again.")
    if state.startswith("53"):
        return Unavailable(f"The database is out of room: {message}. Free some, and try again.")
    if state in _ENDED_BY_SERVER or (not state and _was_connected(error)):
        return DatabaseDown(
            f"The connection to the database was lost: {message.rstrip('.')}. If this call was a change, it may "
            "or may not have been made. Look, or repeat it with the same `ref` or Idempotency-Key."
        )
    if not state or state.startswith(("08", "28", "3D", "57P")):
        return unreachable(message)
    return Unavailable(f"The database could not do this: {message} (SQLSTATE {state}).")


@contextmanager
def naming_batch_item(batch_name: str | None, offset: int) -> Iterator[None]:
    """If a query fails with an item's index as its detail, prefix the message with `batch_name[offset + index]`."""
    try:
        yield
    except psycopg.Error as error:
        index = error.diag.message_detail or ""
        if batch_name is None or not index.isdigit():
            raise
        cause = translate_error(error)
        raise type(cause)(f"{batch_name}[{offset + int(index)}]: {cause}") from None


def _was_connected(error: psycopg.Error) -> bool:
    return (
        isinstance(error, psycopg.OperationalError)
        and error.pgconn is None
        and not str(error).startswith(_NEVER_CONNECTED)
    )


def unreachable(cause: str) -> DatabaseDown:
    return DatabaseDown(
        f"Cannot reach the database: {cause.rstrip('.')}. Check that it is up, and RETICENT_DATABASE_URL."
    )
