"""Rate limits. They are counted in the database, so all processes share them."""

from dataclasses import dataclass

from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.errors import LimitExceeded

_SECONDS = {"minute": 60, "hour": 3600}


@dataclass(frozen=True)
class RateLimits:
    key_per_minute: int | None
    user_per_minute: int | None
    model_calls_per_hour: int

    def count_call(self, database: Database, principal: Principal) -> None:
        credential = principal.credential
        if credential.id != "token":
            _count(database, principal, "key", None, credential.rate_limit or self.key_per_minute, "minute")
        if (user := credential.bound.get("user") or principal.fields.user) is not None:
            _count(database, principal, "user", user, self.user_per_minute, "minute")

    def count_model_call(self, database: Database, principal: Principal) -> None:
        """Calls that name no user are counted for their key."""
        _count(database, principal, "model", principal.scope_value("user"), self.model_calls_per_hour, "hour")


def _count(
    database: Database, principal: Principal, kind: str, user: str | None, most: int | None, unit: str
) -> None:
    if not most or principal.credential.is_database_owner:
        return
    whose = {"tenant": principal.tenant, "kind": kind, "user": user, "key": principal.credential.id}
    if wait := database.value("count_call", most=most, seconds=_SECONDS[unit], **whose):
        what = "calls that use a language model" if kind == "model" else "calls"
        error = LimitExceeded(
            f"This {'key' if user is None else 'user'} is past the rate limit of {most} {what} each {unit}. "
            f"Try again in {wait} seconds."
        )
        error.retry_after = wait
        raise error
