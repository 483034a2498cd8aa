"""PostgreSQL's errors, as Reticent's."""

import psycopg

from reticent.model.errors import (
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

_DELIBERATE: dict[str, type[ReticentError]] = {
    "RT001": InvalidInput,
    "RT002": NotFound,
    "RT003": Forbidden,
    "RT004": Conflict,
    "RT005": LimitExceeded,
    "RT006": Unavailable,
    "RT007": MemoryOff,
}


def translated(error: psycopg.Error) -> ReticentError:
    """Use the first line alone: the detail and the context may quote a row."""
    state = error.sqlstate or ""
    message = error.diag.message_primary or " ".join(str(error).split())
    if state in _DELIBERATE:
        return _DELIBERATE[state](message)
    if state.startswith("54"):
        return LimitExceeded(f"The input is past a limit of PostgreSQL: {message}. Make it smaller.")
    if state.startswith("22") or isinstance(error, psycopg.DataError):
        return InvalidInput(f"PostgreSQL cannot hold this value: {message}.")
    if state.startswith(("23", "40")):
        return Conflict(f"The call collided with another one: {message}. Try it again.")
    if state == "42501":
        return Unavailable(f"The database refused: {message}. Connect as the role that set Reticent up.")
    if state.startswith("53"):
        return Unavailable(f"The database is out of room: {message}. Free some, and try again.")
    if not state or state.startswith(("08", "28", "3D", "57P")):
        return unreachable(message)
    return Unavailable(f"The database could not do this: {message} (SQLSTATE {state}).")


def unreachable(cause: str) -> DatabaseDown:
    return DatabaseDown(
        f"Cannot reach the database: {cause.rstrip('.')}. Check that it is up, and RETICENT_DATABASE_URL."
    )
