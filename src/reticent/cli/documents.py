"""Commands for documents."""

import signal
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli import output, setup_file
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import option
from reticent.documents import operations as document_ops
from reticent.documents.models import IngestReport
from reticent.documents.watching import watch_folder

commands = Group()
documents = Group("documents", "List, read and forget whole documents.")

_read_rules = partial(setup_file.read, expected="rules")


@commands.custom("ingest", document_ops.ingest, without=["progress"])
def ingest(
    invocation: Invocation[IngestReport],
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file or a folder.")],
    rules: Annotated[Path | None, option("A YAML or JSON list of rules by path.", metavar="FILE")] = None,
    watch: Annotated[bool, option("Keep running, and follow the folder's changes.", "--watch")] = False,
) -> None:
    """Store a document, or each one in a folder. It exits with 1 if any could not be read."""
    options = invocation.arguments | ({"rules": _read_rules(rules)} if rules else {})
    if watch:
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
        with invocation.open_scope() as scope:
            for report in watch_folder(scope, path, options, rules, _read_rules):
                _show_report(invocation, report)
        return
    with output.progress("Ingesting") as progress:
        report = invocation.run(path=path, progress=progress, **options)
    _show_report(invocation, report)
    if report.failed:
        raise typer.Exit(1)


def _show_report(invocation: Invocation[IngestReport], report: IngestReport) -> None:
    for line in (*report.warnings, *(f"Failed: {name}: {cause}" for name, cause in report.failed.items())):
        output.note(output.escape(line))
    invocation.show(report, _show_counts)


def _show_counts(report: IngestReport) -> None:
    kinds = ("new", "changed", "unchanged", "forgotten", "skipped", "failed")
    counts = ", ".join(f"{count:,} {kind}" for kind in kinds if (count := len(getattr(report, kind))))
    print(
        f"Documents: {counts or 'none'}. Chunks: {report.added:,} stored, {report.embedded:,} embedded.",
        flush=True,
    )


documents.add("list", document_ops.list_documents, summary="List the documents that the room may read.")
documents.add("read", document_ops.read_document, "name", summary="Print a document's text.")
documents.add("forget", document_ops.forget_document, "name")
documents.add("restore", document_ops.restore_document, "name", summary="Undo `documents forget`.")
