"""Commands that import a file, and manage whole imports."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import option
from reticent.errors import InvalidInput
from reticent.imports import operations as import_ops
from reticent.imports.models import ImportReport

commands = Group()
imports = Group("imports", "List, narrow and forget whole imports.")


@commands.custom("import", import_ops.import_file, without=["progress"])
def import_file(
    invocation: Invocation[ImportReport],
    path: Annotated[Path, typer.Argument(metavar="FILE")],
    users: Annotated[
        list[str] | None,
        option("The user for a speaker, owner or n8n session. Repeatable.", "--map", metavar="NAME=USER"),
    ] = None,
    columns: Annotated[
        list[str] | None, option("Such as text=Comment. Repeatable.", "--column", metavar="FIELD=COLUMN")
    ] = None,
) -> None:
    """Store what is new in an export of chats or memories."""
    user_map, column_map = _parse_pairs(users, "--map"), _parse_pairs(columns, "--column")
    with output.progress("Importing") as progress:
        report = invocation.run(path=path, users=user_map, columns=column_map, progress=progress)
    invocation.show(report, _show_report)


def _parse_pairs(values: list[str] | None, flag: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in values or ():
        name, sign, value = pair.partition("=")
        if not sign or pairs.setdefault(name, value) != value:
            raise InvalidInput(f"{flag} takes NAME=VALUE, once for each name, and got {pair!r}.")
    return pairs


def _show_report(report: ImportReport) -> None:
    def format_counts(counts: dict[str, int]) -> str:
        return output.escape(", ".join(f"{name} ({count:,})" for name, count in counts.items()))

    for warning in report.warnings:
        output.note(output.escape(warning))
    period = report.first_at and f"{report.first_at:%F %H:%M} to {report.last_at:%F %H:%M} UTC"
    rows = {
        "import": not report.dry_run and report.id,
        "format": report.format,
        "found": f"{report.found:,}",
        "would add" if report.dry_run else "added": f"{report.added:,}",
        "edited": report.updated > report.narrowed and f"{report.updated - report.narrowed:,}",
        "would narrow" if report.dry_run else "narrowed": report.narrowed and f"{report.narrowed:,}",
        "already there": report.unchanged and f"{report.unchanged:,}",
        "skipped": format_counts(report.skipped),
        "speakers": format_counts(report.speakers),
        "sessions": report.sessions and f"{report.sessions:,}",
        "dates": period,
        "time zone": f"{report.timezone}, for times without one",
    }
    output.table([[name, str(value)] for name, value in rows.items() if value])


def _show_count(label: str, count: int) -> None:
    print(f"{label}: {count:,}")


imports.add(
    "list", import_ops.list_imports, summary="List the imports with memories that the scope may forget."
)
imports.add(
    "narrow",
    import_ops.narrow_import,
    "id",
    summary="Reduce who may read an import.",
    layout=partial(_show_count, "Narrowed"),
)
imports.add(
    "forget",
    import_ops.forget_import,
    "id",
    summary="Forget all of an import. It can be restored for 30 days.",
    layout=partial(_show_count, "Forgotten"),
)
imports.add(
    "restore",
    import_ops.restore_import,
    "id",
    summary="Undo `imports forget`.",
    layout=partial(_show_count, "Restored"),
)
