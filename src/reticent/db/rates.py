"""Rate limits. They are counted in the database, so all processes share them."""

from reticent.db.database import Database
from reticent.model.errors import LimitExceeded
from reticent.model.scope import Asker
from reticent.settings import Settings

_SECONDS = {"minute": 60, "hour": 3600}


def count_call(database: Database, settings: Settings, asker: Asker) -> None:
    credential, user = asker.credential, asker.credential.bound.get("user") or asker.fields.user
    if credential.id != "token":
        _count(database, asker, "key", None, credential.rate_limit or settings.key_rate_limit, "minute")
    if user is not None:
        _count(database, asker, "user", user, settings.user_rate_limit, "minute")


def count_model_call(database: Database, settings: Settings, asker: Asker) -> None:
    """Calls that name no user are counted for their key."""
    _count(database, asker, "model", asker.named("user"), settings.model_rate_limit, "hour")


def _count(
    database: Database, asker: Asker, kind: str, user: str | None, most: int | None, unit: str
) -> None:
    if not most or asker.credential.is_the_databases:
        return
    whose = {"tenant": asker.tenant, "kind": kind, "user": user, "key": asker.credential.id}
    if wait := database.value("count_call", most=most, seconds=_SECONDS[unit], **whose):
        what = "calls that use a language model" if kind == "model" else "calls"
        error = LimitExceeded(
            f"This {'key' if user is None else 'user'} is past the rate limit of {most} {what} each {unit}. "
            f"Try again in {wait} seconds."
        )
        error.retry_after = wait
        raise error
