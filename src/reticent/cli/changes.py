"""The command that lists and follows changes."""

from typing import Annotated

from reticent.changes import operations as change_ops
from reticent.changes.models import Event
from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import option
from reticent.core.paging import Page
from reticent.errors import InvalidInput

commands = Group()


@commands.custom("changes", change_ops.list_changes, "query", without=["limit", "cursor"])
def changes(
    invocation: Invocation[Page[Event]],
    follow: Annotated[
        bool,
        option(
            "Keep showing changes as they happen, by default from now. With --json, one a line.", "--follow"
        ),
    ] = False,
) -> None:
    """Show what was created, modified, superseded, reverted and forgotten, oldest first."""
    arguments = invocation.arguments
    if "until" in arguments if follow else "since" not in arguments:
        raise InvalidInput("Give --since, such as --since monday; or --follow, which takes no --until.")
    with invocation.open_scope() as scope:
        if follow:
            for event in scope.follow(**arguments):
                print(output.as_json(event) if invocation.as_json else _format_event(event), flush=True)
        events = scope.changes(**arguments)
    if invocation.as_json:
        output.show_json(Page(events, None))
    elif events:
        print("\n".join(map(_format_event, events)))
    else:
        output.note(f"Nothing changed in {invocation.scope_flags.describe()}")


def _format_event(event: Event) -> str:
    author = f" by {event.user}" if event.user else ""
    lines = [f"{event.at.astimezone():%Y-%m-%d %H:%M}  {event.change}{author}  [{event.memory_id}]"]
    for sign, text in (("-", event.before), ("+", event.after)):
        lines += [f"    {sign} {line}" for line in (text or "").splitlines()]
    return "\n".join(map(output.escape, lines))
