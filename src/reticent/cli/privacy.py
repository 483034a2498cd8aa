"""Commands for erasure, legal holds and exports."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli import output, terminal
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import KeyFlags, option
from reticent.core.client import invoke
from reticent.errors import InvalidInput
from reticent.privacy import erasure as erasure_ops
from reticent.privacy import exports as export_ops
from reticent.privacy import holds as hold_ops
from reticent.privacy.models import Erasure, ErasurePreview, Receipt

commands = Group("privacy", "Erasure, legal holds and exports.", flags=KeyFlags)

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


def _show_preview(preview: ErasurePreview) -> None:
    print(
        f"It would take {preview.memories:,} memories, "
        f"and {preview.derived:,} of others that were derived from them."
    )
    output.table([[f"  {table}", f"{count:,}"] for table, count in sorted(preview.tables.items()) if count])
    _show_revisions(preview.revisions)
    _show_stranger_chats(preview.stranger_chats, is_purged=False)
    _show_mentions(preview.mentions)
    if preview.hold:
        print(f"The legal hold {preview.hold} would stop the purge.")


def _show_receipt(receipt: Receipt) -> None:
    print(f"Erasure {receipt.erasure}, of the {receipt.subject_kind} {receipt.pseudonym}")
    print(
        f"Purged {receipt.memories:,} memories and {receipt.derived:,} derived ones "
        f"at {receipt.purged_at:%F %H:%M} UTC."
    )
    rows = [
        [table, f"{receipt.found.get(table, 0):,}", f"{left:,}"]
        for table, left in sorted(receipt.remaining.items())
    ]
    output.table([["table", "found", "remaining"], *rows])
    print(
        f"{'Nothing remains' if receipt.complete else 'SOME ROWS REMAIN'}. In the compliance log: {receipt.log_head}"
    )
    _show_revisions(receipt.revisions)
    if receipt.kept:
        print(
            f"The {receipt.subject_kind} stays, with {receipt.kept:,} memories written after the execution."
        )
    if receipt.mentions:
        print(
            f"Mentions in others' memories: {receipt.mentions:,}, of which {receipt.mentions_remaining:,} remain."
        )


def _show_revisions(count: int | None) -> None:
    if count:
        print(f"Revisions of others' memories whose wording is taken out: {count:,}.")


def _show_stranger_chats(chats: list[str] | None, *, is_purged: bool) -> None:
    if chats:
        print(
            f"The user may still be listening, so {'these chats have' if is_purged else 'the purge gives these chats'} "
            "a stranger. Such a chat recalls no team, project or shared memories:"
        )
        print("\n".join(f"  {chat}" for chat in chats))
        print("Once the user has left a chat, this undoes it: reticent chats put CHAT --no-strangers")


def _show_mentions(ids: list[str] | None) -> None:
    if ids:
        print(f"{len(ids):,} memories of others mention the subject, and stay:")
        print("\n".join(f"  {id}" for id in ids))


commands.add(
    "preview",
    erasure_ops.preview_erasure,
    summary="Count what an erasure would remove.",
    layout=_show_preview,
)
commands.add(
    "request",
    erasure_ops.request_erasure,
    summary="Ask for an erasure, with --reason and --legal-basis, and print its id.",
    layout=output.show_id,
)
commands.add(
    "approve", erasure_ops.approve_erasure, "id", summary="Approve a request that another credential made."
)
commands.add(
    "reject", erasure_ops.reject_erasure, "id", summary="Reject a request that has not been executed."
)
commands.add("restore", erasure_ops.restore_erasure, "id", summary="Undo an execution, before its purge.")
commands.add("get", erasure_ops.get_erasure, "id", summary="Show a request.")
commands.add(
    "list",
    erasure_ops.list_erasures,
    summary="List the requests, newest first.",
    layout=partial(output.show, columns=ERASURE_COLUMNS),
)
commands.add(
    "receipt", erasure_ops.erasure_receipt, "id", summary="Show the proof of a purge.", layout=_show_receipt
)


@commands.custom("execute", erasure_ops.execute_erasure, "id")
def execute(invocation: Invocation[Erasure]) -> None:
    """Hide all that an approved request covers. It can be restored for 30 days, and is then purged."""
    _execute(invocation)


@commands.custom("erase", erasure_ops.erase)
def erase(invocation: Invocation[Erasure]) -> None:
    """Request, approve and execute in one step, with the database's own credentials."""
    _execute(invocation)


@commands.custom("erase-mentions", erasure_ops.erase_mentions, "id")
def erase_mentions(
    invocation: Invocation[Erasure],
    memories: Annotated[list[str] | None, typer.Argument(metavar="[MEMORY]...")] = None,
    every: Annotated[bool, option("Erase every mention.", "--all")] = False,
) -> None:
    """Erase the chosen memories among those that mention an erasure's subject."""
    if every == bool(memories):
        raise InvalidInput("Give either the ids of the memories to erase, or --all.")
    if every:
        with invocation.open_client() as client:
            memories = invoke(client, erasure_ops.get_erasure, id=invocation.arguments["id"]).mentions
    if not memories:
        raise InvalidInput("This erasure lists no mentions. It has them once it is executed.")
    _execute(invocation, memories=memories)


def _execute(invocation: Invocation[Erasure], **overrides: object) -> None:
    with invocation.open_client() as client:
        erasure = invoke(client, invocation.operation, **invocation.arguments | overrides)
        if invocation.as_json:
            output.show_json(erasure)
            return
        if erasure.status == "purged":
            _show_receipt(invoke(client, erasure_ops.erasure_receipt, id=erasure.id))
        else:
            print(
                f"Hid {erasure.memories:,} memories, and {erasure.derived:,} of others that were derived from them."
            )
            _show_revisions(erasure.revisions)
            print(f"Until {erasure.purge_at:%Y-%m-%d}, this undoes it: reticent privacy restore {erasure.id}")
    _show_stranger_chats(erasure.stranger_chats, is_purged=erasure.status == "purged")
    _show_mentions(erasure.mentions)
    if erasure.mentions:
        print(f"To erase some of them: reticent privacy erase-mentions {erasure.id} MEMORY...")


commands.add(
    "hold",
    hold_ops.place_hold,
    summary="Place a legal hold. Until it is released, nothing of the subject expires or is purged.",
)
commands.add("holds", hold_ops.list_holds, summary="List the legal holds.")
commands.add("release", hold_ops.release_hold, "id", summary="End a legal hold.")


@commands.custom("export", export_ops.export_subject, without=["format"])
def export(
    invocation: Invocation[Iterator[bytes]],
    file: Annotated[
        Path | None, option("A new file, in place of standard output.", "--output", metavar="FILE")
    ] = None,
    file_format: Annotated[
        str | None, option("json, jsonl or csv; by default as the file's name says.", "--format")
    ] = None,
) -> None:
    """Write a subject's profile and memories, in all their versions."""
    suffix = "" if file is None else file.suffix.lower()[1:]
    file_format = file_format or (suffix if suffix in ("jsonl", "csv") else "json")
    with invocation.open_client() as client:
        chunks = invoke(client, invocation.operation, format=file_format, **invocation.arguments)
        if file is None:
            terminal.print_file(chunks, is_json=file_format != "csv")
        else:
            _save(chunks, file)


def _save(chunks: Iterator[bytes], file: Path) -> None:
    """Only the file's owner may read it. After a failure, the partial file is removed."""
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            try:
                stream.writelines(chunks)
                stream.flush()
            except BaseException:
                file.unlink()
                raise
    except OSError as error:
        raise InvalidInput(f"Cannot write {file}: {error.strerror}. Choose another --output.") from None
