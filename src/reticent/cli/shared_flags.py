"""Flags that belong to no request. They choose the tenant, the credential, the scope and the output format."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from reticent import Reticent, Scope
    from reticent.core.client import Client


def option(description: str, *names: str, metavar: str = "TEXT") -> Any:
    return typer.Option(*names, help=description, metavar=metavar, show_default=False)


Tenant = Annotated[str | None, option("The tenant, in place of RETICENT_TENANT.", metavar="ID")]
AsJson = Annotated[bool, option("Print JSON, as the HTTP API would.", "--json")]


@dataclass
class StoreFlags:
    tenant: Tenant = None
    as_json: AsJson = False

    def open_store(self, *, any_model: bool = False, **settings: Any) -> "Reticent":
        from reticent.store import create_unopened

        return create_unopened("cli", {"tenant": self.tenant, **settings}, any_model=any_model)

    def client_of(self, store: "Reticent") -> "Client":
        return store


@dataclass
class KeyFlags(StoreFlags):
    key: Annotated[
        str | None,
        typer.Option(
            help="Act with this API key. An approval needs a second person's key.",
            envvar="RETICENT_KEY",
            metavar="KEY",
        ),
    ] = None

    def client_of(self, store: "Reticent") -> "Reticent":
        return store if self.key is None else store.authenticate(self.key)


@dataclass
class ScopeFlags(StoreFlags):
    user: Annotated[
        str | None, option("Who is asking. Without it, a service that reads as staff.", metavar="ID")
    ] = None
    agent: Annotated[str | None, option("The agent that is being spoken to.", metavar="ID")] = None
    project: Annotated[str | None, option("The current project.", metavar="ID")] = None
    chat: Annotated[str | None, option("The room, whose participants all hear the answer.", metavar="ID")] = (
        None
    )
    area: Annotated[str | None, option("The part of the application.", metavar="NAME")] = None
    branch: Annotated[str | None, option("An alternative plan in the project.", metavar="NAME")] = None
    workflow: Annotated[str | None, option("A label for the access log.", metavar="NAME")] = None

    def client_of(self, store: "Reticent") -> "Scope":
        return store.scope(**self.scope_arguments())

    def scope_arguments(self) -> dict[str, Any]:
        return {**self.access_fields(), "workflow": self.workflow, "service": self.user is None}

    def access_fields(self) -> dict[str, Any]:
        """Return the fields that decide what the scope may read."""
        return {name: getattr(self, name) for name in ("user", "agent", "project", "chat", "area", "branch")}

    def describe(self) -> str:
        """Name the scope, and the flag that is most likely missing. It explains an empty result."""
        named = ", ".join(
            f"{name} {value!r}" for name, value in self.access_fields().items() if value is not None
        )
        if self.user is None:
            hint = "Private memories need --user" + ("." if self.chat else ", and a chat's need --chat.")
            return f"a scope with no user{named and f' ({named})'}. {hint}"
        hint = "" if self.project or self.chat else " Give --project to look in a project."
        return f"the scope of {named}.{hint}"
