"""Who is asking, and where."""

from dataclasses import dataclass
from typing import Any

from reticent.model.checking import Input
from reticent.model.fields import Id


class ScopeFields(Input):
    """What a caller may name. The tenant is not among them."""

    user: Id | None = None
    agent: Id | None = None
    project: Id | None = None
    chat: Id | None = None


@dataclass(frozen=True)
class Asker:
    """A scope together with what the store knows of its caller: all that the access rule is given."""

    tenant: str
    fields: ScopeFields
    require_user: bool

    def described(self, projects: list[str] | str | None = None) -> dict[str, Any]:
        return {
            **self.fields.given(),
            "tenant": self.tenant,
            "require_user": self.require_user,
            "projects": projects,
        }
