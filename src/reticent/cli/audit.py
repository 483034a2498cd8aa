"""Commands that read the access log and the compliance log."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.cli.privacy import ERASURE_COLUMNS
from reticent.privacy import audit as audit_ops
from reticent.privacy import readers as reader_ops
from reticent.privacy.audit_models import AuditReport, Verification

commands = Group()
audit = Group("audit", "The access log and the compliance log.")

_ACCESS_COLUMNS = (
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
_COMPLIANCE_COLUMNS = (
    "number",
    "at",
    "action",
    "credential",
    "actor",
    "subject",
    "object",
    "reference",
    "details",
)

commands.add(
    "readers", reader_ops.list_readers, "id", summary="Show who read a user's own memories, newest first."
)

audit.add(
    "log",
    audit_ops.read_log,
    summary="Show the access log, newest first. --json has every column.",
    layout=partial(output.show, columns=_ACCESS_COLUMNS),
)
audit.add(
    "identify",
    audit_ops.identify,
    "pseudonym",
    summary="Print the user or the chat behind a pseudonym.",
    layout=lambda id: print(output.escape(id)),
)
audit.add(
    "compliance",
    audit_ops.read_compliance_log,
    summary="Show the compliance log, newest first.",
    layout=partial(output.show, columns=_COMPLIANCE_COLUMNS),
)


@audit.custom("verify", audit_ops.verify_log)
def verify(invocation: Invocation[Verification]) -> None:
    """Check the compliance log's hash chain, and print its head. Store that elsewhere, to detect later tampering."""
    verification = invocation.run()
    invocation.show(verification, lambda result: print(result.head))
    output.note(
        "\n".join(verification.problems) or f"All {verification.rows:,} rows are as they were written."
    )
    if not verification.ok:
        raise typer.Exit(1)


@audit.standalone("export")
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, or - for standard output.")],
) -> None:
    """Write the compliance log of all tenants, for `db restore --log`. Keep it apart from the database."""
    from reticent.backups import commands as backups

    output.note(f"Exported {backups.export_log(file):,} rows.")


def _show_report(report: AuditReport) -> None:
    print(
        f"{report.framework or 'All frameworks'}, {report.since:%Y-%m-%d %H:%M} to {report.until:%Y-%m-%d %H:%M} UTC"
    )
    for title, counts in (("Operations", report.operations), ("In the compliance log", report.actions)):
        print(f"\n{title}: {sum(counts.values()):,}")
        output.table([[f"  {name}", f"{count:,}"] for name, count in sorted(counts.items())])
    for title, records, columns in (
        ("Pending requests", report.pending, ERASURE_COLUMNS),
        ("Overdue requests", report.overdue, ERASURE_COLUMNS),
        ("Late purges", report.late_purges, ERASURE_COLUMNS),
        ("Legal holds", report.holds, ()),
        ("Agents", report.agents, ()),
    ):
        print(f"\n{title}: {len(records):,}")
        if records:
            output.show(records, columns)


audit.add(
    "report",
    audit_ops.audit_report,
    summary="Report what was done in a period, and what is open or late now.",
    layout=_show_report,
)
