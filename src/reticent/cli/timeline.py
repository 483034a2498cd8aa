"""Commands for versions and changes."""

from typing import TYPE_CHECKING, Annotated

import typer

from reticent.cli import output
from reticent.cli.flags import Content, MemoryId, Reach, Who, command, past, text
from reticent.cli.memories import read_words
from reticent.model.errors import InvalidInput

if TYPE_CHECKING:
    from reticent import Event, Memory

app = typer.Typer()


@command(app)
def revise(
    id: MemoryId,
    who: Who,
    content: Content,
    words: Annotated[
        str | None, typer.Argument(metavar="TEXT", help="The new text, or - for standard input.")
    ] = None,
    expected_version: Annotated[int | None, text("Refuse unless it is at this version.", metavar="N")] = None,
    detach: Annotated[bool, text("Free it from the memories that it was derived from.", "--detach")] = False,
) -> None:
    """Make a new version of a memory. What is left out stays as it is."""
    from reticent.model.revisions import why_not_current

    with who.scope() as scope:
        changes = {**content.arguments(), "expected_version": expected_version, "detach": detach}
        revised = scope.revise(id, words and read_words(words), **changes)
    _show_version(revised, who)
    if reason := why_not_current(revised):
        output.note(reason)


@command(app)
def revert(
    id: MemoryId,
    who: Who,
    version: Annotated[int | None, text("Go back to this version.", metavar="N")] = None,
) -> None:
    """Undo a memory's last revision."""
    with who.scope() as scope:
        _show_version(scope.revert(id, version=version), who)


@command(app)
def history(id: MemoryId, who: Who, reach: Reach) -> None:
    """Show a memory's versions."""
    with who.scope() as scope:
        versions = scope.history(id, **reach.arguments())
    output.show(
        versions, who.as_json, ("version", "recorded_at", "valid_from", "valid_until", "visibility", "text")
    )


@command(app)
def rate(
    id: MemoryId, stars: Annotated[float, typer.Argument(metavar="STARS", help="From 1 to 5.")], who: Who
) -> None:
    """Say how useful a memory was, which moves its confidence."""
    with who.scope() as scope:
        memory = scope.rate(id, stars)
    print(output.as_json(memory) if who.as_json else f"Its confidence is now {memory.confidence:.2f}.")


@command(app)
def changes(
    who: Who,
    reach: Reach,
    query: Annotated[
        str | None, typer.Argument(metavar="QUERY", help="Only changes on this subject.")
    ] = None,
    since: Annotated[str | None, past("Such as monday, '3 days ago' or 2026-05-03.")] = None,
    until: Annotated[str | None, past("Before this time.")] = None,
    kinds: Annotated[
        list[str] | None, text("Keep note, message, chunk or summary. Repeatable.", "--kind")
    ] = None,
    follow: Annotated[
        bool, text("Go on showing changes as they happen. With --json, one a line.", "--follow")
    ] = False,
) -> None:
    """Show what was created, modified, superseded, reverted and forgotten, oldest first."""
    wanted = {"query": query, "kinds": kinds, **reach.arguments()}
    with who.scope() as scope:
        if follow and until is None:
            for event in scope.follow(since=since, **wanted):
                print(output.as_json(event) if who.as_json else _described(event), flush=True)
        if follow or since is None:
            raise InvalidInput("Give --since, such as --since monday; or --follow, which takes no --until.")
        events = scope.changes(since, until, **wanted)
    if who.as_json:
        print(output.as_json({"items": events, "next": None}))
    elif events:
        print("\n".join(map(_described, events)))
    else:
        output.note(f"Nothing changed in {who.described()}")


def _described(event: "Event") -> str:
    by = f" by {event.user}" if event.user else ""
    lines = [f"{event.at.astimezone():%Y-%m-%d %H:%M}  {event.change}{by}  [{event.memory_id}]"]
    for sign, words in (("-", event.before), ("+", event.after)):
        lines += [f"    {sign} {line}" for line in (words or "").splitlines()]
    return "\n".join(map(output.plain, lines))


def _show_version(memory: "Memory", who: Who) -> None:
    if who.as_json:
        output.show(memory, True)
    else:
        output.show_memory(memory, f"v{memory.version}  ")
