"""Commands for notes, messages and recall."""

import sys
from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.flags import Content, MemoryId, Narrowing, View, Who, command, future, json_flag, past, text
from reticent.errors import InvalidInput

app = typer.Typer()

_SKIPPED = {"policy": "the policy declined", "memory_off": "the agent's memory is off"}

Words = Annotated[str, typer.Argument(metavar="TEXT", help="The text, in quotes; or - for standard input.")]


@command(app)
def remember(
    words: Words,
    who: Who,
    content: Content,
    type: Annotated[str | None, text("A free label, such as decision or preference.")] = None,
    source: Annotated[str | None, text("Where it came from.")] = None,
    confidence: Annotated[float | None, text("From 0 to 1; by default 0.95.", metavar="NUMBER")] = None,
    key: Annotated[str | None, text("Notes with one key succeed each other.")] = None,
    supersedes: Annotated[
        list[str] | None, text("A memory that this one ends. Repeatable.", metavar="ID")
    ] = None,
    valid_until: Annotated[str | None, future("When it stops being true.")] = None,
    expires_at: Annotated[str | None, future("When to drop it, such as 2026-05-03 or 'in 3 days'.")] = None,
    derived_from: Annotated[
        list[str] | None, text("A memory it was made from. Repeatable.", metavar="ID")
    ] = None,
) -> None:
    """Store a note, and print its id."""
    note: dict[str, Any] = {
        name: value for name, value in locals().items() if name not in ("words", "who", "content")
    }
    with who.scope() as scope:
        memory = scope.remember(read_words(words), **note, **content.arguments())
    print(output.as_json(memory) if who.as_json else memory.id)


@command(app)
def recall(
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help="Any text, in quotes; or - for standard input.")
    ],
    who: Who,
    filters: Narrowing,
    limit: Annotated[int, typer.Option(help="The most hits to show.")] = 10,
    min_score: Annotated[
        float | None, text("Leave out hits that score less, from 0 to 1.", metavar="NUMBER")
    ] = None,
    now: Annotated[str | None, past('The moment from which "last week" is counted.')] = None,
    use: Annotated[bool, text("Count the hits as used.", "--use")] = False,
    explain: Annotated[bool, text("Show each signal's part in a hit.", "--explain")] = False,
    neighbours: Annotated[int, text("Show this many messages on each side of a hit.", metavar="N")] = 0,
    recency: Annotated[float, text("How much to favour newer memories, from 0 to 1.", metavar="NUMBER")] = 0,
    policy: Annotated[
        str | None, text("default, budget-constrained, quality-focused, or a task.", metavar="NAME")
    ] = None,
    task: Annotated[
        str | None, text("The task at hand. A known one keeps its types.", metavar="NAME")
    ] = None,
    budget: Annotated[float | None, text("What the policy may spend.", metavar="USD")] = None,
    vector: Annotated[bool, text("QUERY is an embedding, as a JSON list.", "--vector")] = False,
) -> None:
    """Find the memories that best answer a query."""
    options = {
        name: value for name, value in locals().items() if name not in ("query", "who", "filters", "vector")
    }
    from reticent.search.hits import hits_as_dict

    words = read_words(query)
    with who.scope() as scope:
        hits = scope.recall(json_flag(words, "QUERY") if vector else words, **options, **filters.arguments())
    if who.as_json:
        print(output.as_json(hits_as_dict(hits)))
    else:
        for hit in hits:
            output.show_hit(hit)
    if hits.skipped:
        output.note(f"Nothing was searched: {_SKIPPED[hits.skipped]}.")
    else:
        _explain_if_empty(hits, who)


@command(app, "list")
def list_memories(
    who: Who,
    filters: Narrowing,
    limit: Annotated[int | None, text("Show one page of this many, in place of all.", metavar="N")] = None,
    cursor: Annotated[str | None, text("Go on after an earlier page.")] = None,
) -> None:
    """List memories, oldest first."""
    following = None
    with who.scope() as scope:
        if limit is None and cursor is None:
            items = list(scope.memories(**filters.arguments()))
        else:
            page = scope.page(limit=50 if limit is None else limit, cursor=cursor, **filters.arguments())
            items, following = page.items, page.next
    if who.as_json:
        print(output.as_json({"items": items, "next": following}))
    else:
        for memory in items:
            output.show_memory(memory)
        output.show_following(following)
    _explain_if_empty(items, who)


@command(app)
def get(id: MemoryId, who: Who, reach: View) -> None:
    """Show one memory."""
    with who.scope() as scope:
        output.show(scope.get(id, **reach.arguments()), who.as_json)


@command(app)
def forget(id: MemoryId, who: Who) -> None:
    """Forget a memory. It can be restored for 30 days."""
    with who.scope() as scope:
        report = scope.forget(id)
    if who.as_json:
        output.show(report, json=True)
    elif report.derived:
        print(*report.derived, sep="\n")
    output.note(f"{report.summary()} For 30 days, `reticent restore` can bring it back.")


@command(app)
def restore(id: MemoryId, who: Who) -> None:
    """Bring back a forgotten memory, or an expired one within its grace."""
    with who.scope() as scope:
        scope.restore(id)
    output.note("Restored.")


@command(app)
def add_messages(
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(metavar="FILE", help="JSON Lines, or - for standard input.")
    ],
    who: Who,
    session: Annotated[str | None, text("The session's name.", metavar="ID")] = None,
) -> None:
    """Store messages, all or none. Each line is an object such as {"role": "user", "content": "Hello"}."""
    from reticent.files import json_lines
    from reticent.memories.drafts import Message

    lines = json_lines.read(file, str(file.name))
    given = [Message.of(line, named=f"{place}: message").given() for place, line in lines]
    if not given:
        raise InvalidInput(f"{file.name} has no messages.")
    with who.scope() as scope:
        added = scope.add_messages(given, session=session)
    print(output.as_json({"items": added}) if who.as_json else "\n".join(memory.id for memory in added))


@command(app)
def messages(
    who: Who,
    session: Annotated[str | None, typer.Argument(metavar="SESSION", help="The session's name.")] = None,
    limit: Annotated[int, typer.Option(help="The most messages to show.")] = 50,
) -> None:
    """Show the latest messages of a session, oldest first."""
    with who.scope() as scope:
        found = scope.messages(session, limit=limit)
    output.show_memories(found, who.as_json)
    _explain_if_empty(found, who)


@command(app)
def session_ttl(
    session: Annotated[str, typer.Argument(metavar="SESSION")],
    who: Who,
    seconds: Annotated[
        float | None, typer.Argument(metavar="SECONDS", help="Leave it out to lift the limit.")
    ] = None,
) -> None:
    """Let a session expire once it has had no message for this long."""
    with who.scope() as scope:
        count = scope.set_session_ttl(session, seconds)
    print(
        output.as_json({"memories": count})
        if who.as_json
        else f"Set, for {count:,} memories and those to come."
    )


def read_words(argument: str) -> str:
    if argument != "-":
        return argument
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").removesuffix("\n")
    except UnicodeError:
        raise InvalidInput("Standard input is not UTF-8 text. Convert it first.") from None


def _explain_if_empty(found: list[Any], who: Who) -> None:
    if not found:
        output.note(f"Nothing found in {who.described()}")
