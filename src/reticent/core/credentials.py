"""What a credential may do. Who may read which memory is the access rule's business, not this file's."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, Field, field_validator

from reticent.access.models import Agent, Chat, Project, Record, User
from reticent.core.fields import Amount, Id, Label, Right, Time
from reticent.core.validation import Input
from reticent.db.queries import row_type
from reticent.errors import Forbidden

RIGHTS: tuple[Right, ...] = get_args(Right)
USUAL_RIGHTS: tuple[Right, ...] = ("read", "write")
_BINDINGS = ("user", "agent", "project")


@row_type
@dataclass(frozen=True)
class Key:
    """An API key, or with `login` a database login. `rate_limit` is in calls a minute."""

    id: str
    name: str
    rights: list[Right]
    user: str | None
    agent: str | None
    project: str | None
    rate_limit: int | None
    login: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None

    @property
    def bound(self) -> dict[str, str]:
        return {part: name for part in _BINDINGS if (name := getattr(self, part)) is not None}


@dataclass(frozen=True)
class NewKey(Key):
    """A key as it is made. Only a hash is stored, so `secret` cannot be shown again. A login's is its URL."""

    secret: str = field(repr=False)


def _in_order(rights: list[Right]) -> list[Right]:
    return [right for right in RIGHTS if right in rights]


class KeyFields(Input):
    name: Label
    rights: Annotated[list[Right], Field(min_length=1), AfterValidator(_in_order)] | None = None
    user: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    expires_at: Time | None = None
    rate_limit: Amount | None = None

    @field_validator("user")
    @classmethod
    def _user_is_not_missing(cls, user: str | None) -> str:
        if user is None:
            raise ValueError(
                "is null, which would make a key that can act as anyone. Give the user, or leave the field out"
            )
        return user


@dataclass(frozen=True)
class Credential:
    """By default, the database's own: every right, bound to nothing. `id` is what the log calls it."""

    tenant: str
    id: str = "database"
    rights: tuple[Right, ...] = RIGHTS
    bound: dict[str, str] = field(default_factory=dict)
    expires_at: datetime | None = None
    rate_limit: int | None = None

    @classmethod
    def of_key(cls, tenant: str, key: Key) -> "Credential":
        return cls(tenant, key.id, tuple(key.rights), key.bound, key.expires_at, key.rate_limit)

    @property
    def is_the_databases(self) -> bool:
        return self.id == "database"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)

    def described(self) -> dict[str, Any]:
        """Return who acts, as the SQL functions for privacy take it."""
        return {
            "tenant": self.tenant,
            "credential": self.id,
            "user": self.bound.get("user"),
            "bound": self.bound,
        }

    def require(self, *rights: Right) -> None:
        """Any one of them will do."""
        if not any(right in self.rights for right in rights):
            raise Forbidden(
                f"This needs the right {' or '.join(rights)}, and the credential has {', '.join(self.rights)}. "
                f"Use a key made with --rights {rights[-1]}."
            )

    def require_database(self) -> None:
        if not self.is_the_databases:
            raise Forbidden("Only the database's own credentials can do this. Use the command line.")

    def require_whole_tenant(self) -> None:
        if "project" in self.bound:
            raise Forbidden(
                f"This credential is bound to the project {self.bound['project']!r}, and this reaches beyond it. "
                "Use one that is not."
            )

    def require_unbound(self, *parts: str) -> None:
        for part in self.bound.keys() & parts:
            raise Forbidden(
                f"This credential is bound to one {part}, and this reaches beyond it. Use one that is not."
            )

    def sees(self, record: Record) -> bool:
        """A credential that is bound, as a browser's is, must not learn who else there is."""
        project, user = self.bound.get("project"), self.bound.get("user")
        if isinstance(record, User) and record.id == user:
            return True
        if project is not None and _project_of(record) != project:
            return False
        if "admin" in self.rights:
            return True
        if isinstance(record, Agent):
            return user is None and self.bound.get("agent", record.id) == record.id
        return user is None or user in getattr(record, "members", getattr(record, "participants", ()))

    def check_change(self, kind: type, id: str, before: Record | None, fields: dict[str, Any]) -> None:
        """Refuse a `put`, an `add` or a `remove` that this credential may not make."""
        # The answer is the whole record, so it must be one that the credential sees.
        is_in_reach = self.bound["user"] == id if "user" in self.bound else "project" not in self.bound
        if kind is User and fields.keys() == {"goal"} and is_in_reach and "write" in self.rights:
            return
        self.require("admin")
        if kind is Agent and self.bound.get("agent", id) != id:
            raise Forbidden(
                f"This credential is bound to the agent {self.bound['agent']!r}, and may change no other."
            )
        project = self.bound.get("project")
        is_its_chat = kind is Chat and (before is None or _project_of(before) == project)
        stays = fields.get("project", before and _project_of(before)) == project
        if not ((kind is Project and id == project) or (is_its_chat and stays)):
            self.require_whole_tenant()

    def confined(self, **filters: str | None) -> dict[str, str | None]:
        """Return a report's filters on agent and project, with this credential's own filled in."""
        for part, name in filters.items():
            if name is not None and self.bound.get(part, name) != name:
                raise Forbidden(f"This credential is bound to one {part}, and is told of no other.")
        return {part: self.bound.get(part, name) for part, name in filters.items()}

    def covers(self, key: Key) -> bool:
        return self.bound.items() <= key.bound.items()

    def narrowed(self, wanted: KeyFields) -> KeyFields:
        """Return the key that this credential makes when asked for that one. It is never a wider one."""
        fields = {**self.bound, "expires_at": self.expires_at, "rate_limit": self.rate_limit}
        fields |= {name: value for name, value in wanted.given().items() if value is not None}
        key = wanted.model_copy(update={"rights": list(USUAL_RIGHTS), **fields})
        wider = [f"the right {right}" for right in key.rights or () if right not in self.rights]
        wider += [f"another {part}" for part, name in self.bound.items() if getattr(key, part) != name]
        for name, excess in (("expires_at", "a later expiry"), ("rate_limit", "a higher rate limit")):
            if getattr(self, name) is not None and getattr(key, name) > getattr(self, name):
                wider.append(excess)
        if wider:
            raise Forbidden(f"No key can make a wider key, and this one would have {wider[0]}. Ask for less.")
        return key


def _project_of(record: Record) -> str | None:
    return record.id if isinstance(record, Project) else getattr(record, "project", None)
