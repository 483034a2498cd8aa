"""Who is asking, and where."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from reticent.core.credentials import Credential
from reticent.core.fields import Area, Flag, Id, Label
from reticent.core.validation import Input, validate, without_nulls
from reticent.errors import InvalidInput

# A scope as the SQL functions take it.
SqlScope = dict[str, Any]

LABELS = ("workflow", "feature", "request_id", "trace_id")


class ScopeFields(Input):
    """What a caller may name. The tenant is not among them."""

    user: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    chat: Id | None = None
    area: Area | None = None
    branch: Id | None = None
    # Labels for the access log. They do not affect access.
    workflow: Label | None = None
    feature: Label | None = None
    request_id: Label | None = None
    trace_id: Label | None = None

    def __str__(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self if value is not None)


def _ids_or_all(value: object, handler: ValidatorFunctionWrapHandler) -> object:
    if isinstance(value, str) and value != "*":
        raise ValueError('must be a list of ids, or "*" for all')
    return handler(value)


IdsOrAll = Annotated[list[Id] | Literal["*"], WrapValidator(_ids_or_all)]


class Reach(Input):
    """Where a read also looks. It still returns only what everyone present may read."""

    projects: IdsOrAll | None = Field(None, description="Also look in these projects; * is all.")
    chats: IdsOrAll | None = Field(None, description="Also look in these chats; * is all.")


def scope_arguments(arguments: Mapping[str, Any], service: bool | None) -> tuple[dict[str, Any], bool]:
    """Check the arguments of `scope()`. Return the fields given, and whether a service was asked for.

    Leaving out both `user` and `chat` asks for one. Passing None for either does not: that is a missing value.
    """
    given = {name: value for name, value in arguments.items() if value is not None and value is not ...}
    is_service = validate(Flag | None, service, "service")
    if is_service is None:
        is_service = arguments["user"] is ... and arguments["chat"] is ...
    if is_service and "user" in given:
        raise InvalidInput("A service has no user, and this call has both. Leave out user or service.")
    if arguments["user"] is None and "chat" not in given and not is_service:
        raise missing_user("user is None, and there is no chat")
    return given, is_service


def missing_user(cause: str) -> InvalidInput:
    return InvalidInput(
        f"{cause}. Give the user who is asking, or pass service=True to read and write as staff."
    )


@dataclass(frozen=True)
class Listeners:
    """Extra users whom a preview treats as present in the room. They can only narrow what a scope reads."""

    users: tuple[str, ...]
    strangers: bool


@dataclass(frozen=True)
class Principal:
    """A scope and its caller's credential. This is the whole input to the access rule."""

    credential: Credential
    fields: ScopeFields
    require_user: bool
    listeners: Listeners | None = None
    # If given, a user who is alone reads only these of their other chats. A bot names those its platform confirms.
    confirmed_chats: tuple[str, ...] | None = None
    # The other chats that this call's request asks for.
    chats: list[str] | str | None = None

    @classmethod
    def of_tenant(cls, tenant: str) -> "Principal":
        """Return the database's own credentials with no scope. Background jobs run as this."""
        return cls(Credential(tenant), ScopeFields(), False)

    @property
    def tenant(self) -> str:
        return self.credential.tenant

    def with_fields(self, **fields: str | None) -> "Principal":
        """Return a copy with these fields replaced, ignoring None. The access rule checks it like any scope."""
        changes = without_nulls(fields)
        return replace(self, fields=self.fields.model_copy(update=changes))

    def scope_value(self, part: str) -> str | None:
        """Return the scope's user, agent, project or chat, which a bound credential fills in."""
        return getattr(self.fields, part) or self.credential.bound.get(part)

    def to_sql(self, projects: list[str] | str | None = None, *, in_the_past: bool = False) -> SqlScope:
        return {
            **({"in_the_past": True} if in_the_past else {}),
            **({"listeners": asdict(self.listeners)} if self.listeners else {}),
            **({} if self.confirmed_chats is None else {"confirmed_chats": list(self.confirmed_chats)}),
            **({"chats": self.chats} if self.chats else {}),
            **without_nulls(vars(self.fields)),
            # Not "credential": that key marks a scope of the public SQL functions, which cannot redact.
            "credential_id": self.credential.id,
            "tenant": self.tenant,
            "bound": self.credential.bound,
            "require_user": self.require_user,
            "projects": projects,
        }
