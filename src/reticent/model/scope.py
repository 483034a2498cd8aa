"""Who is asking, and where."""

from dataclasses import asdict, dataclass
from typing import Any

from reticent.model.checking import Input
from reticent.model.credentials import Credential
from reticent.model.fields import Area, Id, Label

# A scope as the SQL functions take it.
Described = dict[str, Any]

LABELS = ("workflow", "feature", "request_id", "trace_id")


class ScopeFields(Input):
    """What a caller may name. The tenant is not among them."""

    user: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    chat: Id | None = None
    area: Area | None = None
    branch: Id | None = None
    # For the log. They hide nothing.
    workflow: Label | None = None
    feature: Label | None = None
    request_id: Label | None = None
    trace_id: Label | None = None


@dataclass(frozen=True)
class Listeners:
    """Who a preview imagines in the room besides, by id. They can only narrow what a scope reads."""

    users: tuple[str, ...]
    strangers: bool


@dataclass(frozen=True)
class Asker:
    """A scope together with what the store knows of its caller: all that the access rule is given."""

    credential: Credential
    fields: ScopeFields
    require_user: bool
    listeners: Listeners | None = None

    @property
    def tenant(self) -> str:
        return self.credential.tenant

    def named(self, part: str) -> str | None:
        """Return the scope's user, agent, project or chat, which a bound credential fills in."""
        return getattr(self.fields, part) or self.credential.bound.get(part)

    def described(self, projects: list[str] | str | None = None, *, in_the_past: bool = False) -> Described:
        return {
            **({"in_the_past": True} if in_the_past else {}),
            **({"listeners": asdict(self.listeners)} if self.listeners else {}),
            **{name: value for name, value in vars(self.fields).items() if value is not None},
            "tenant": self.tenant,
            "bound": self.credential.bound,
            "require_user": self.require_user,
            "projects": projects,
        }
