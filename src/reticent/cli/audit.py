"""Commands that read the access log."""

from typing import Annotated

import typer

from reticent.cli import output
from reticent.cli.flags import Common, During, Who, command, group, text

app = typer.Typer()
audit = group("audit", "The logs.")
app.add_typer(audit)

_COLUMNS = (
    "at",
    "operation",
    "outcome",
    "user",
    "agent",
    "project",
    "chat",
    "source",
    "workflow",
    "duration_ms",
)


@command(audit)
def log(
    during: During,
    common: Common,
    user: Annotated[str | None, text("Calls of this user, by id or pseudonym.", metavar="ID")] = None,
    agent: Annotated[str | None, text("Calls with this agent.", metavar="ID")] = None,
    project: Annotated[str | None, text("Calls in this project.", metavar="ID")] = None,
    chat: Annotated[str | None, text("Calls in this chat, by id or pseudonym.", metavar="ID")] = None,
    memory: Annotated[str | None, text("Calls that touched this memory.", metavar="ID")] = None,
    operation: Annotated[str | None, text("Such as recall or users.put.")] = None,
    outcome: Annotated[str | None, text("ok, skipped, or an error such as Forbidden.")] = None,
    request_id: Annotated[str | None, text("Calls of this request.", metavar="ID")] = None,
    workflow: Annotated[str | None, text("Calls of this workflow.", metavar="NAME")] = None,
    cursor: Annotated[str | None, text("Go on after an earlier page.")] = None,
) -> None:
    """Show the access log, newest first. --json has every column."""
    filters = {name: value for name, value in locals().items() if name not in ("during", "common")}
    with common.open() as store:
        page = store.audit.log(**filters, **vars(during))
    if common.as_json:
        print(output.as_json(page))
    else:
        output.show(page.items, False, _COLUMNS)
        output.show_following(page.next)


@command(audit)
def identify(pseudonym: Annotated[str, typer.Argument(metavar="PSEUDONYM")], common: Common) -> None:
    """Print the user or the chat behind a pseudonym."""
    with common.open() as store:
        id = store.audit.identify(pseudonym)
    print(output.as_json({"id": id}) if common.as_json else output.plain(id))


@command(app)
def readers(
    who: Who,
    during: During,
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Just this memory.")] = None,
) -> None:
    """Show who read a user's own memories, newest first."""
    with who.scope() as scope:
        output.show(scope.readers(id, **vars(during)), who.as_json)
