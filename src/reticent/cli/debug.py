"""Commands for debugging."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

import typer

from reticent.cli import output, reports
from reticent.cli.flags import Common, DryRun, During, MemoryId, Narrowing, Who, command, group, past, text
from reticent.cli.memories import read_words

if TYPE_CHECKING:
    from reticent.diagnostics.health_models import Drift

debug = group("debug", "Look into the store without reading anyone's private text.")
app = typer.Typer()
apps = (debug, app)

Limit = Annotated[int, typer.Option(help="The most to show.")]
Cursor = Annotated[str | None, text("Go on after an earlier page.")]


@dataclasses.dataclass
class Whose:
    agent: Annotated[str | None, text("Only this agent's.", metavar="ID")] = None
    project: Annotated[str | None, text("Only this project's.", metavar="ID")] = None


@dataclasses.dataclass
class Which(Whose):
    user: Annotated[str | None, text("Only this user's, by id or pseudonym.", metavar="ID")] = None
    chat: Annotated[str | None, text("Only this chat's, by id or pseudonym.", metavar="ID")] = None
    kind: Annotated[str | None, text("note, message, chunk or summary.")] = None
    type: Annotated[str | None, text("Only this type.")] = None


@dataclasses.dataclass
class Depth:
    sample: Annotated[int, typer.Option(help="How many texts to embed again, to check their vectors.")] = 200
    full: Annotated[bool, text("Embed all of them again.", "--full")] = False


@command(debug, "list")
def list_memories(
    which: Which,
    common: Common,
    status: Annotated[str | None, text("Such as active, superseded, expired or forgotten.")] = None,
    at_risk: Annotated[bool, text("Only those that have faded or are expiring.", "--at-risk")] = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """List memories and how they have aged, newest first. --json has every column."""
    with common.open() as store:
        page = store.debug.list(**vars(which), status=status, at_risk=at_risk, limit=limit, cursor=cursor)  # type: ignore[arg-type]
    reports.show(page, common.as_json, reports.memories)


@command(debug)
def inspect(id: MemoryId, common: Common, limit: Limit = 50, cursor: Cursor = None) -> None:
    """Show a memory and its versions."""
    with common.open() as store:
        reports.show(store.debug.inspect(id, limit=limit, cursor=cursor), common.as_json, reports.inspection)


@command(debug)
def stats(
    whose: Whose,
    during: During,
    common: Common,
    workflow: Annotated[str | None, text("Only this workflow's calls.", metavar="NAME")] = None,
) -> None:
    """Show what is stored, and the calls by agent and workflow: by default, those of 30 days."""
    with common.open() as store:
        found = store.debug.stats(**vars(whose), **vars(during), workflow=workflow)
    reports.show(found, common.as_json, reports.stats)


@command(debug)
def decay(which: Which, common: Common) -> None:
    """Show memories by age, and how many are at risk. `debug list --at-risk` lists those."""
    with common.open() as store:
        output.show(store.debug.decay(**vars(which)), common.as_json)


@command(debug, "access-log")
def access_log(
    whose: Whose,
    during: During,
    common: Common,
    user: Annotated[str | None, text("Calls of this user, by id or pseudonym.", metavar="ID")] = None,
    memory: Annotated[str | None, text("Calls that touched this memory.", metavar="ID")] = None,
    operation: Annotated[str | None, text("Such as recall or debug.why.")] = None,
    workflow: Annotated[str | None, text("Calls of this workflow.", metavar="NAME")] = None,
    cursor: Cursor = None,
) -> None:
    """Show calls, newest first, with their totals and the most read memories."""
    filters = {name: value for name, value in locals().items() if name not in ("whose", "during", "common")}
    with common.open() as store:
        report = store.debug.access_log(**filters, **vars(whose), **vars(during))
    reports.show(report, common.as_json, reports.accesses)


@command(debug)
def why(
    id: MemoryId,
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help="Any text, in quotes; or - for standard input.")
    ],
    who: Who,
    filters: Narrowing,
    limit: Annotated[int, typer.Option(help="The recall's limit.")] = 10,
    min_score: Annotated[float | None, text("The recall's least score.", metavar="NUMBER")] = None,
    now: Annotated[str | None, past('The moment from which "last week" is counted.')] = None,
    recency: Annotated[float, text("How much it favours newer memories.", metavar="NUMBER")] = 0,
    policy: Annotated[str | None, text("The recall's policy.", metavar="NAME")] = None,
    task: Annotated[str | None, text("The task at hand.", metavar="NAME")] = None,
    budget: Annotated[float | None, text("What the policy may spend.", metavar="USD")] = None,
) -> None:
    """Say why a recall in a scope does or does not return a memory."""
    options = {name: value for name, value in locals().items() if name not in ("query", "who", "filters")}
    with who.open() as store:
        found = store.debug.why(query=read_words(query), **options, **who._named(), **filters.arguments())
    reports.show(found, who.as_json, reports.explanation)


@command(debug)
def drift(depth: Depth, common: Common) -> None:
    """Find what disagrees with the memories, the log or the model. It exits with 1 on a finding."""
    with common.open(any_model=True) as store:
        _end_with(store.debug.drift(**vars(depth)), common)


@command(debug)
def doctor(common: Common) -> None:
    """Check all that the store depends on, and say how to fix it. It exits with 1 if a check fails."""
    with common.open(any_model=True) as store:
        checks = store.debug.doctor()
    reports.show(checks, common.as_json, reports.checks)
    if any(check.status == "failed" for check in checks):
        raise typer.Exit(1)


@command(app)
def repair(depth: Depth, common: Common, dry_run: DryRun = False) -> None:
    """Repair what `debug drift` finds. It exits with 1 if something is left."""
    with common.open(any_model=True) as store:
        _end_with(store.debug.repair(**vars(depth), dry_run=dry_run), common)


def _end_with(found: "Drift", common: Common) -> None:
    reports.show(found, common.as_json, reports.drift)
    if not all(finding.repaired for finding in found.findings):
        raise typer.Exit(1)
