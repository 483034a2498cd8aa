"""Commands for erasure, legal holds and exports."""

import dataclasses
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli import output, terminal
from reticent.cli.flags import Common, command, group, text
from reticent.errors import InvalidInput

if TYPE_CHECKING:
    from reticent import Erasure, Receipt
    from reticent.privacy.api import Privacy

app = group("privacy", "Erasure, legal holds and exports.")

ERASURE_COLUMNS = (
    "id",
    "status",
    "subject_kind",
    "subject",
    "framework",
    "requested_at",
    "due_at",
    "purge_at",
)
Id = Annotated[str, typer.Argument(metavar="ID")]
Immediately = Annotated[bool, text("Purge at once. That cannot be undone.", "--immediately")]


@dataclasses.dataclass
class Acting(Common):
    key: Annotated[
        str | None,
        typer.Option(
            help="Act with this API key, as a second person must to approve.",
            envvar="RETICENT_KEY",
            metavar="KEY",
        ),
    ] = None

    @contextmanager
    def privacy(self) -> Iterator["Privacy"]:
        with self.open() as store:
            yield (store if self.key is None else store.authenticate(self.key)).privacy


@dataclasses.dataclass
class Subject:
    user: Annotated[str | None, text("The subject is this user.", metavar="ID")] = None
    agent: Annotated[str | None, text("The subject is this agent.", metavar="ID")] = None
    project: Annotated[str | None, text("The subject is this project.", metavar="ID")] = None
    chat: Annotated[str | None, text("The subject is this chat.", metavar="ID")] = None

    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclasses.dataclass
class Selection(Subject):
    types: Annotated[list[str] | None, text("Only memories of this type. Repeatable.", "--type")] = None
    older_than_days: Annotated[int | None, text("Only memories older than this.", metavar="N")] = None
    confidence_below: Annotated[float | None, text("Only those with less confidence.", metavar="NUMBER")] = (
        None
    )
    other_names: Annotated[
        list[str] | None,
        text("Another name of the subject, to find mentions by. Repeatable.", "--other-name"),
    ] = None


@dataclasses.dataclass
class Grounds(Selection):
    reason: Annotated[str | None, text("Why. The purge removes it.")] = None
    legal_basis: Annotated[str | None, text("Such as 'GDPR Art. 17'.")] = None
    framework: Annotated[str | None, text("GDPR, CCPA or HIPAA.")] = None


@command(app)
def preview(selection: Selection, acting: Acting) -> None:
    """Count what an erasure would take."""
    with acting.privacy() as privacy:
        found = privacy.preview(**selection.arguments())
    if acting.as_json:
        output.show(found, True)
        return
    print(
        f"It would take {found.memories:,} memories, and {found.derived:,} of others that were derived from them."
    )
    output.table([[f"  {table}", f"{count:,}"] for table, count in sorted(found.tables.items()) if count])
    _show_revisions(found.revisions)
    _show_mentions(found.mentions)
    if found.hold:
        print(f"The legal hold {found.hold} would stop the purge.")


@command(app)
def request(grounds: Grounds, acting: Acting) -> None:
    """Ask for an erasure, with --reason and --legal-basis, and print its id."""
    with acting.privacy() as privacy:
        erasure = privacy.request(**grounds.arguments())
    print(output.as_json(erasure) if acting.as_json else erasure.id)


def _step(verb: str, help_: str) -> None:
    def take(id: Id, acting: Acting) -> None:
        with acting.privacy() as privacy:
            output.show(getattr(privacy, verb)(id), acting.as_json)

    take.__doc__ = help_
    command(app, verb)(take)


_step("approve", "Approve a request that another credential made.")
_step("reject", "Turn down a request that has not been executed.")
_step("restore", "Undo an execution, before its purge.")
_step("get", "Show a request.")
_step("release", "End a legal hold.")


@command(app)
def execute(id: Id, acting: Acting, immediately: Immediately = False) -> None:
    """Hide all that an approved request takes. It can be restored for 30 days, and is then purged."""
    with acting.privacy() as privacy:
        _show_outcome(privacy, privacy.execute(id, immediately=immediately), acting)


@command(app)
def erase(grounds: Grounds, acting: Acting, immediately: Immediately = False) -> None:
    """Request, approve and execute in one step, with the database's own credentials."""
    with acting.privacy() as privacy:
        _show_outcome(privacy, privacy.erase(immediately=immediately, **grounds.arguments()), acting)


@command(app, "erase-mentions")
def erase_mentions(
    id: Id,
    acting: Acting,
    memories: Annotated[list[str] | None, typer.Argument(metavar="[MEMORY]...")] = None,
    every: Annotated[bool, text("Erase every mention.", "--all")] = False,
    immediately: Immediately = False,
) -> None:
    """Erase the chosen memories among those that mention an erasure's subject."""
    if every == bool(memories):
        raise InvalidInput("Give either the ids of the memories to erase, or --all.")
    with acting.privacy() as privacy:
        if not (chosen := memories or privacy.get(id).mentions):
            raise InvalidInput("This erasure lists no mentions. It has them once it is executed.")
        _show_outcome(privacy, privacy.erase_mentions(id, chosen, immediately=immediately), acting)


@command(app, "list")
def list_erasures(
    acting: Acting,
    status: Annotated[str | None, text("Such as requested, approved, executed or purged.")] = None,
    user: Annotated[str | None, text("Those about this user.", metavar="ID")] = None,
    limit: Annotated[int, typer.Option(help="The most to show.")] = 50,
    cursor: Annotated[str | None, text("Go on after an earlier page.")] = None,
) -> None:
    """List the requests, newest first."""
    given: dict[str, Any] = {"status": status, "user": user, "limit": limit, "cursor": cursor}
    with acting.privacy() as privacy:
        page = privacy.list(**given)
    output.show(page if acting.as_json else page.items, acting.as_json, ERASURE_COLUMNS)
    output.show_following(page.next)


@command(app)
def receipt(id: Id, acting: Acting) -> None:
    """Show the proof of a purge."""
    with acting.privacy() as privacy:
        found = privacy.receipt(id)
    if acting.as_json:
        output.show(found, True)
    else:
        _show_receipt(found)


@command(app)
def hold(
    subject: Subject, acting: Acting, reason: Annotated[str, text("Why, such as a case's number.")]
) -> None:
    """Place a legal hold. Until it is released, nothing of the subject expires or is purged."""
    with acting.privacy() as privacy:
        output.show(privacy.hold(reason=reason, **subject.arguments()), acting.as_json)


@command(app)
def holds(acting: Acting) -> None:
    """List the legal holds."""
    with acting.privacy() as privacy:
        output.show(privacy.holds(), acting.as_json)


@command(app)
def export(
    subject: Subject,
    acting: Acting,
    file: Annotated[
        Path | None, text("A new file, in place of standard output.", "--output", metavar="FILE")
    ] = None,
    form: Annotated[
        str | None, text("json, jsonl or csv; by default as the file's name says.", "--format")
    ] = None,
    with_access: Annotated[bool, text("Add the access history.", "--with-access")] = False,
) -> None:
    """Write a subject's profile and memories, in all their versions."""
    suffix = "" if file is None else file.suffix.lower()[1:]
    given: dict[str, Any] = {"format": form or (suffix if suffix in ("jsonl", "csv") else "json")}
    with acting.privacy() as privacy:
        pieces = privacy.export(with_access=with_access, **given, **subject.arguments())
        if file is None:
            terminal.print_file(pieces, is_json=given["format"] != "csv")
        else:
            _save(pieces, file)


def _save(pieces: Iterator[bytes], file: Path) -> None:
    """Only its owner may read it, and half an export is not left behind."""
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as opened:
            try:
                opened.writelines(pieces)
                opened.flush()
            except BaseException:
                file.unlink()
                raise
    except OSError as error:
        raise InvalidInput(f"Cannot write {file}: {error.strerror}. Choose another --output.") from None


def _show_outcome(privacy: "Privacy", erasure: "Erasure", acting: Acting) -> None:
    if acting.as_json:
        output.show(erasure, True)
        return
    if erasure.status == "purged":
        _show_receipt(privacy.receipt(erasure.id))
    else:
        print(
            f"Hid {erasure.memories:,} memories, and {erasure.derived:,} of others that were derived from them."
        )
        _show_revisions(erasure.revisions)
        print(f"Until {erasure.purge_at:%Y-%m-%d}, this undoes it: reticent privacy restore {erasure.id}")
    _show_mentions(erasure.mentions)
    if erasure.mentions:
        print(f"To erase some of them: reticent privacy erase-mentions {erasure.id} MEMORY...")


def _show_receipt(found: "Receipt") -> None:
    print(f"Erasure {found.erasure}, of the {found.subject_kind} {found.pseudonym}")
    print(
        f"Purged {found.memories:,} memories and {found.derived:,} derived ones at {found.purged_at:%F %H:%M} UTC."
    )
    rows = [
        [table, f"{found.found.get(table, 0):,}", f"{left:,}"]
        for table, left in sorted(found.remaining.items())
    ]
    output.table([["table", "found", "remaining"], *rows])
    print(
        f"{'Nothing remains' if found.complete else 'SOME ROWS REMAIN'}. In the compliance log: {found.log_head}"
    )
    _show_revisions(found.revisions)
    if found.kept:
        print(f"The {found.subject_kind} stays, with {found.kept:,} memories written after the execution.")
    if found.mentions:
        print(
            f"Mentions in others' memories: {found.mentions:,}, of which {found.mentions_remaining:,} remain."
        )


def _show_revisions(count: int | None) -> None:
    if count:
        print(f"Revisions of others' memories whose wording is taken out: {count:,}.")


def _show_mentions(ids: list[str] | None) -> None:
    if ids:
        print(f"{len(ids):,} memories of others mention the subject, and stay:")
        print("\n".join(f"  {id}" for id in ids))
