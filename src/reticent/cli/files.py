"""Commands for documents and imports."""

import dataclasses
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.flags import DryRun, View, Who, command, group, json_flag, text
from reticent.errors import InvalidInput

if TYPE_CHECKING:
    from reticent import ImportReport, IngestReport

app = typer.Typer()
documents = group("documents", "List, read and forget whole documents.")
app.add_typer(documents)

Name = Annotated[str, typer.Argument(metavar="NAME")]


@dataclasses.dataclass
class Placing:
    visibility: Annotated[str | None, text("chat, private, team or public.")] = None
    tags: Annotated[list[str] | None, text("A tag. Repeatable.", "--tag")] = None
    encoding: Annotated[str | None, text("Such as cp1250, where it cannot be told.", metavar="NAME")] = None
    name: Annotated[str | None, text("In place of the file's or the folder's own name.", metavar="NAME")] = (
        None
    )
    bring_back: Annotated[
        str | None,
        text("Store again what was left out: forgotten, or all for erased data too.", metavar="WHAT"),
    ] = None


@command(app)
def ingest(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file or a folder.")],
    who: Who,
    placing: Placing,
    type: Annotated[str | None, text("A label for its chunks.")] = None,
    source: Annotated[str | None, text("Where it came from.")] = None,
    metadata: Annotated[str | None, text("A JSON object for each chunk.", metavar="JSON")] = None,
    rules: Annotated[Path | None, text("A YAML or JSON list of rules by path.", metavar="FILE")] = None,
    prune: Annotated[bool, text("Forget the documents whose files have vanished.", "--prune")] = False,
    replace: Annotated[bool, text("Replace colleagues' documents of the same name.", "--replace")] = False,
    watch: Annotated[bool, text("Go on, and follow the folder's changes.", "--watch")] = False,
) -> None:
    """Store a document, or each one in a folder. It exits with 1 if any could not be read."""
    from reticent import hosting
    from reticent.cli import setup_file

    given: dict[str, Any] = {**vars(placing), "type": type, "source": source, "prune": prune}
    given |= {
        "replace": replace,
        "metadata": json_flag(metadata, "--metadata"),
        "rules": rules and setup_file.read(rules, "rules"),
    }
    if watch:
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
        with who.scope() as scope:
            for report in hosting.watched(
                scope, path, given, rules, lambda file: setup_file.read(file, "rules")
            ):
                _show_ingested(report, who.as_json)
        return
    with who.scope() as scope, output.progress("Ingesting") as progress:
        report = scope.ingest(path, progress=progress, **given)
    _show_ingested(report, who.as_json)
    if report.failed:
        raise typer.Exit(1)


@command(app, "import")
def import_file(
    path: Annotated[Path, typer.Argument(metavar="FILE")],
    who: Who,
    placing: Placing,
    form: Annotated[
        str | None, text("whatsapp, telegram, chatgpt, mem0, n8n, csv, excel, jsonl or reticent.", "--format")
    ] = None,
    users: Annotated[
        list[str] | None,
        text("Whose a speaker, owner or n8n session is. Repeatable.", "--map", metavar="NAME=USER"),
    ] = None,
    columns: Annotated[
        list[str] | None, text("Such as text=Comment. Repeatable.", "--column", metavar="FIELD=COLUMN")
    ] = None,
    timezone: Annotated[str | None, text("For times without a zone; by default UTC.", metavar="ZONE")] = None,
    date_order: Annotated[str | None, text("dmy, mdy or ymd, where it cannot be told.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Store what is new in an export of chats or memories."""
    given: dict[str, Any] = {**vars(placing), "format": form, "timezone": timezone, "date_order": date_order}
    given |= {"users": _pairs(users, "--map"), "columns": _pairs(columns, "--column")}
    with who.scope() as scope, output.progress("Importing") as progress:
        report = scope.import_file(path, dry_run=dry_run, progress=progress, **given)
    if who.as_json:
        output.show(report, True)
    else:
        _show_imported(report)


@command(documents, "list")
def list_documents(who: Who, view: View) -> None:
    """List the documents that the room may read."""
    with who.scope() as scope:
        output.show(scope.documents(**view.arguments()), who.as_json)


@command(documents)
def read(name: Name, who: Who, view: View) -> None:
    """Print a document's text."""
    with who.scope() as scope:
        words = scope.read_document(name, **view.arguments())
    print(output.as_json({"name": name, "text": words}) if who.as_json else output.plain_lines(words))


@command(documents)
def forget(name: Name, who: Who) -> None:
    """Forget every version of a document. It can be restored for 30 days."""
    with who.scope() as scope:
        scope.forget_document(name)


@command(documents)
def restore(name: Name, who: Who) -> None:
    """Undo `documents forget`."""
    with who.scope() as scope:
        scope.restore_document(name)


def _pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or ():
        name, sign, value = pair.partition("=")
        if not sign or pairs.setdefault(name, value) != value:
            raise InvalidInput(f"{flag} takes NAME=VALUE, once for each name, and got {pair!r}.")
    return pairs


def _show_ingested(report: "IngestReport", as_json: bool) -> None:
    for line in (*report.warnings, *(f"Failed: {name}: {cause}" for name, cause in report.failed.items())):
        output.note(output.plain(line))
    kinds = ("new", "changed", "unchanged", "forgotten", "skipped", "failed")
    counts = ", ".join(f"{count:,} {kind}" for kind in kinds if (count := len(getattr(report, kind))))
    summary = f"Documents: {counts or 'none'}. Chunks: {report.added:,} stored, {report.embedded:,} embedded."
    print(output.as_json(report) if as_json else summary, flush=True)


def _show_imported(report: "ImportReport") -> None:
    def counted(counts: dict[str, int]) -> str:
        return output.plain(", ".join(f"{name} ({count:,})" for name, count in counts.items()))

    for warning in report.warnings:
        output.note(output.plain(warning))
    period = report.first_at and f"{report.first_at:%F %H:%M} to {report.last_at:%F %H:%M} UTC"
    rows = {
        "import": not report.dry_run and report.id,
        "format": report.format,
        "found": f"{report.found:,}",
        "would add" if report.dry_run else "added": f"{report.added:,}",
        "edited": report.updated > report.narrowed and f"{report.updated - report.narrowed:,}",
        "would narrow" if report.dry_run else "narrowed": report.narrowed and f"{report.narrowed:,}",
        "already there": report.unchanged and f"{report.unchanged:,}",
        "skipped": counted(report.skipped),
        "speakers": counted(report.speakers),
        "sessions": report.sessions and f"{report.sessions:,}",
        "dates": period,
        "time zone": f"{report.timezone}, for times without one",
    }
    output.table([[name, str(value)] for name, value in rows.items() if value])
