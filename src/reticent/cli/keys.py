"""Commands for API keys and database logins."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli import database
from reticent.cli.flags import Common, command, future, group, text
from reticent.cli.output import as_json, show

if TYPE_CHECKING:
    from reticent import NewKey

app = group("keys", "API keys for the HTTP server. Database logins are listed and revoked here too.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="What it is for.")]


@dataclasses.dataclass
class Limits:
    user: Annotated[str | None, text("Bind it to this user.", metavar="ID")] = None
    agent: Annotated[str | None, text("Bind it to this agent.", metavar="ID")] = None
    project: Annotated[str | None, text("Bind it to this project.", metavar="ID")] = None
    rights: Annotated[
        list[str] | None,
        text("Some of read,write,admin,debug,compliance; by default read,write.", metavar="LIST"),
    ] = None
    expires_at: Annotated[
        str | None, future("When it stops working, such as 2026-05-03 or 'in 90 days'.")
    ] = None

    def arguments(self) -> dict[str, Any]:
        rights = self.rights and [right.strip() for some in self.rights for right in some.split(",")]
        return {name: value for name, value in (vars(self) | {"rights": rights}).items() if value is not None}


@command(app)
def create(
    name: Name,
    limits: Limits,
    common: Common,
    rate_limit: Annotated[int | None, text("The most calls a minute.", metavar="N")] = None,
) -> None:
    """Make a key, and print it. It cannot be shown again."""
    with common.open() as store:
        _print(store.keys.create(name, rate_limit=rate_limit, **limits.arguments()), common)


@command(database.app)
def login(name: Name, limits: Limits, common: Common) -> None:
    """Make a login that can only call the SQL functions, and print its URL. It cannot be shown again."""
    with common.open() as store:
        _print(store.keys.create_login(name, **limits.arguments()), common)


@command(database.app)
def trust_postgrest(
    common: Common, login: Annotated[str, typer.Option(help="PostgREST's own login.")] = "authenticator"
) -> None:
    """Let PostgREST's tokens name this tenant's users in the SQL functions."""
    with common.open() as store:
        show(store.keys.trust_postgrest(login), common.as_json)


@command(app, "list")
def list_keys(common: Common) -> None:
    """List the keys and logins, without their secrets."""
    with common.open() as store:
        show(store.keys.list(), common.as_json)


@command(app)
def revoke(
    id: Annotated[str, typer.Argument(metavar="ID", help="As `keys list` shows it.")], common: Common
) -> None:
    """End a key or a login, from its next call on."""
    with common.open() as store:
        show(store.keys.revoke(id), common.as_json)


def _print(key: "NewKey", common: Common) -> None:
    print(as_json(key) if common.as_json else key.secret)
