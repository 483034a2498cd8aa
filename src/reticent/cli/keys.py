"""Commands for API keys."""

from typing import Annotated

import typer

from reticent.cli.flags import Common, command, group
from reticent.cli.output import as_json, show

app = group("keys", "API keys for the HTTP server.")


@command(app)
def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What it is for.")], common: Common
) -> None:
    """Make a key, and print it. It cannot be shown again."""
    with common.open() as store:
        key = store.keys.create(name)
    print(as_json(key) if common.as_json else key.secret)


@command(app, "list")
def list_keys(common: Common) -> None:
    """List the keys, without their secrets."""
    with common.open() as store:
        show(store.keys.list(), common.as_json)


@command(app)
def revoke(
    id: Annotated[str, typer.Argument(metavar="ID", help="As `keys list` shows it.")], common: Common
) -> None:
    """End a key, from the next request on."""
    with common.open() as store:
        show(store.keys.revoke(id), common.as_json)
