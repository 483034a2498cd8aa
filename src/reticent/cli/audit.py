"""Commands that read the access log and the compliance log."""

from pathlib import Path
from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.flags import Common, During, Who, command, group, past, text
from reticent.cli.privacy import ERASURE_COLUMNS

app = typer.Typer()
audit = group("audit", "The access log and the compliance log.")
app.add_typer(audit)

_COLUMNS = (
    "at",
    "operation",
    "outcome",
    "user",
    "key_name",
    "viewed_as",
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
    viewed_as: Annotated[
        str | None, text("Calls of others who viewed the dashboard as this user.", metavar="ID")
    ] = None,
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
    print(output.as_json({"id": id}) if common.as_json else output.escape(id))


@command(audit)
def compliance(
    during: During,
    common: Common,
    action: Annotated[str | None, text("Such as erasure.approve, or a group such as erasure.")] = None,
    user: Annotated[str | None, text("Rows about or by this user, by id or pseudonym.", metavar="ID")] = None,
    cursor: Annotated[str | None, text("Go on after an earlier page.")] = None,
) -> None:
    """Show the compliance log, newest first."""
    with common.open() as store:
        page = store.audit.compliance_log(action=action, user=user, cursor=cursor, **vars(during))
    columns = ("number", "at", "action", "credential", "actor", "subject", "object", "reference", "details")
    output.show(page if common.as_json else page.items, common.as_json, columns)
    output.show_following(page.next)


@command(audit)
def verify(
    common: Common,
    head: Annotated[str | None, text("A head that was printed earlier, which must still be there.")] = None,
) -> None:
    """Check the compliance log's chain, and print its head. Keep that somewhere else."""
    with common.open() as store:
        found = store.audit.verify(head)
    print(output.as_json(found) if common.as_json else found.head)
    output.note("\n".join(found.problems) or f"All {found.rows:,} rows are as they were written.")
    if not found.ok:
        raise typer.Exit(1)


@command(audit)
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, or - for standard output.")],
) -> None:
    """Write the compliance log of all tenants, for `db restore --log`. Keep it apart from the database."""
    from reticent.backups import commands

    output.note(f"Exported {commands.export_log(file):,} rows.")


@command(audit)
def report(
    common: Common,
    since: Annotated[str | None, past("From this time on; by default 30 days before its end.")] = None,
    until: Annotated[str | None, past("Before this time.")] = None,
    framework: Annotated[str | None, text("Only what is labelled GDPR, CCPA or HIPAA.")] = None,
) -> None:
    """Report what was done in a period, and what is open or late now."""
    given: dict[str, Any] = {"since": since, "until": until, "framework": framework}
    with common.open() as store:
        found = store.audit.report(**given)
    if common.as_json:
        output.show(found, True)
        return
    print(
        f"{found.framework or 'All frameworks'}, {found.since:%Y-%m-%d %H:%M} to {found.until:%Y-%m-%d %H:%M} UTC"
    )
    for title, counts in (("Operations", found.operations), ("In the compliance log", found.actions)):
        print(f"\n{title}: {sum(counts.values()):,}")
        output.table([[f"  {name}", f"{count:,}"] for name, count in sorted(counts.items())])
    for title, records, columns in (
        ("Pending requests", found.pending, ERASURE_COLUMNS),
        ("Overdue requests", found.overdue, ERASURE_COLUMNS),
        ("Late purges", found.late_purges, ERASURE_COLUMNS),
        ("Legal holds", found.holds, ()),
        ("Agents", found.agents, ()),
    ):
        print(f"\n{title}: {len(records):,}")
        if records:
            output.show(records, False, columns)


@command(app)
def readers(
    who: Who,
    during: During,
    id: Annotated[str | None, typer.Argument(metavar="ID", help="Just this memory.")] = None,
) -> None:
    """Show who read a user's own memories, newest first."""
    with who.scope() as scope:
        output.show(scope.readers(id, **vars(during)), who.as_json)
