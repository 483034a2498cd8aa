"""A credential's rights and bindings. The access rule, in access/sql, decides who may read which memory."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, get_args

from reticent.core.fields import Right
from reticent.errors import Forbidden

RIGHTS: tuple[Right, ...] = get_args(Right)
USUAL_RIGHTS: tuple[Right, ...] = ("read", "write")


@dataclass(frozen=True)
class Credential:
    """The defaults are the database owner's: every right, and no binding. `id` names it in the logs."""

    tenant: str
    id: str = "database"
    rights: tuple[Right, ...] = RIGHTS
    bound: dict[str, str] = field(default_factory=dict)
    expires_at: datetime | None = None
    rate_limit: int | None = None

    @property
    def is_database_owner(self) -> bool:
        return self.id == "database"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)

    def to_sql(self) -> dict[str, Any]:
        """Return the actor as JSON, for the SQL functions that write to the compliance log."""
        return {
            "tenant": self.tenant,
            "credential": self.id,
            "user": self.bound.get("user"),
            "bound": self.bound,
        }

    def require(self, *rights: Right) -> None:
        """Raise Forbidden unless the credential has at least one of these rights."""
        if not any(right in self.rights for right in rights):
            raise Forbidden(
                f"This needs the right {' or '.join(rights)}, and the credential has {', '.join(self.rights)}. "
                f"Use a key with the right {rights[-1]}."
            )

    def require_database_owner(self) -> None:
        if not self.is_database_owner:
            raise Forbidden("Only the database's own credentials can do this. Use the command line.")

    def require_whole_tenant(self) -> None:
        if "project" in self.bound:
            raise Forbidden(
                f"This credential is bound to the project {self.bound['project']!r}, and the call affects more than "
                "that project. Use a credential that is not bound to a project."
            )

    def require_unbound(self, *parts: str) -> None:
        for part in self.bound.keys() & parts:
            raise Forbidden(
                f"This credential is bound to one {part}, and the call affects others too. Use a credential "
                f"that is not bound to any {part}."
            )

    def bind_filters(self, **filters: str | None) -> dict[str, str | None]:
        """Return a report's filters on agent and project, with the credential's bindings filled in."""
        for part, name in filters.items():
            if name is not None and self.bound.get(part, name) != name:
                raise Forbidden(f"This credential is bound to one {part}, and cannot report on another.")
        return {part: self.bound.get(part, name) for part, name in filters.items()}
