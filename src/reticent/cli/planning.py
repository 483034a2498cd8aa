"""Commands for links, branches and reviews."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.flags import MemoryId, Reach, Who, command, group, past, text
from reticent.errors import Conflict, InvalidInput

if TYPE_CHECKING:
    from reticent import Difference

app = typer.Typer()
branches = group("branches", "Alternative plans in a project. Other commands work in one with --branch.")
reviews = group("reviews", "What consolidation did or noticed.")
apps = (app, branches, reviews)

LinkName = Annotated[str, typer.Argument(metavar="NAME", help="depends_on, cites, contradicts, or your own.")]
Target = Annotated[str, typer.Argument(metavar="TARGET", help="Another memory's id, or a URL.")]
BranchName = Annotated[str, typer.Argument(metavar="NAME")]
ReviewId = Annotated[str, typer.Argument(metavar="ID", help="As `reviews list` shows it.")]


@command(app)
def link(
    id: MemoryId,
    name: LinkName,
    target: Target,
    who: Who,
    read_at: Annotated[str | None, past("When the URL was read.")] = None,
) -> None:
    """Link a memory to another, or to a URL."""
    with who.scope() as scope:
        output.show(scope.link(id, name, read_at=read_at, **_end(target)), who.as_json)


@command(app)
def unlink(id: MemoryId, name: LinkName, target: Target, who: Who) -> None:
    """Take a link away."""
    with who.scope() as scope:
        scope.unlink(id, name, **_end(target))
    output.note("Unlinked.")


@command(app)
def links(id: MemoryId, who: Who, reach: Reach) -> None:
    """Show the links from and to a memory."""
    with who.scope() as scope:
        output.show(scope.links(id, **reach.arguments()), who.as_json)


@command(app)
def dependents(
    id: MemoryId,
    who: Who,
    reach: Reach,
    name: Annotated[str, typer.Option(help="The links to follow.")] = "depends_on",
) -> None:
    """Show what depends on a memory, at any remove."""
    with who.scope() as scope:
        found = scope.dependents(id, name=name, **reach.arguments())
    output.show_memories(found, who.as_json)
    if not found:
        output.note("Nothing does.")


@command(branches)
def create(name: BranchName, who: Who) -> None:
    """Fork the project as it is now."""
    with who.scope() as scope:
        output.show(scope.create_branch(name), who.as_json)


@command(branches, "list")
def list_branches(who: Who) -> None:
    """List the project's branches."""
    with who.scope() as scope:
        output.show(scope.branches(), who.as_json)


@command(branches)
def compare(name: BranchName, who: Who) -> None:
    """Show what a branch has added, modified and forgotten."""
    with who.scope() as scope:
        differences = scope.compare_branch(name)
    if who.as_json or not differences:
        output.show(differences, who.as_json)
    else:
        _show_differences(differences)


@command(branches)
def merge(
    name: BranchName,
    who: Who,
    keep_branch: Annotated[
        list[str] | None, text("In this conflict the branch wins. Repeatable.", metavar="ID")
    ] = None,
    keep_main: Annotated[
        list[str] | None, text("In this conflict the project wins. Repeatable.", metavar="ID")
    ] = None,
) -> None:
    """Bring a branch's changes into the project, and close it."""
    if both := set(keep_branch or ()) & set(keep_main or ()):
        raise InvalidInput(f"{min(both)} is given to both --keep-branch and --keep-main. Choose one side.")
    keep: dict[str, Any] = dict.fromkeys(keep_branch or (), "branch") | dict.fromkeys(keep_main or (), "main")
    with who.scope() as scope:
        result = scope.merge_branch(name, keep=keep)
    if who.as_json:
        output.show(result, True)
    else:
        _show_differences(result.differences if result.merged else result.conflicts)
    if not result.merged:
        raise Conflict("Nothing was merged. For each conflict, give --keep-branch ID or --keep-main ID.")
    output.note("Merged.")


@command(branches)
def drop(name: BranchName, who: Who) -> None:
    """Close a branch, and forget what it added."""
    with who.scope() as scope:
        scope.drop_branch(name)
    output.note("Dropped.")


@command(reviews, "list")
def list_reviews(
    who: Who,
    status: Annotated[str, typer.Option(help="open, approved or rejected.")] = "open",
    limit: Annotated[int, typer.Option(help="The most to show.")] = 50,
    cursor: Annotated[str | None, text("Go on after an earlier page.")] = None,
) -> None:
    """List merges, look-alikes, contradictions and patterns, oldest first."""
    wanted: dict[str, Any] = {"status": status, "limit": limit, "cursor": cursor}
    with who.scope() as scope:
        page = scope.reviews(**wanted)
    if who.as_json:
        print(output.as_json(page))
        return
    for review in page.items:
        print(
            f"{review.kind}  [{review.id}]"
            + (f"  The model says: {review.opinion}" if review.opinion else "")
        )
        for memory in review.memories:
            output.show_memory(memory, "    ")
    output.show_following(page.next)
    if not page.items:
        output.note(f"There are none in {who.described()}")


@command(reviews)
def approve(
    id: ReviewId,
    who: Who,
    keep: Annotated[str | None, text("Of two notes, the one that stays.", metavar="ID")] = None,
    words: Annotated[str | None, text("The wording of a pattern.", "--text")] = None,
) -> None:
    """Accept a merge, keep one of two notes, or make a pattern a note of the team's."""
    with who.scope() as scope:
        memory = scope.approve(id, keep=keep, text=words)
    print(output.as_json({"memory": memory}) if who.as_json else memory.id if memory else "Approved.")


@command(reviews)
def reject(id: ReviewId, who: Who) -> None:
    """Undo a merge, keep both of two notes, or turn a pattern down."""
    with who.scope() as scope:
        scope.reject(id)
    output.note("Rejected.")


def _end(target: str) -> dict[str, Any]:
    return {"url" if ":" in target else "to": target}


def _show_differences(differences: list["Difference"]) -> None:
    for one in differences:
        print(f"{one.change}{', in conflict' if one.conflict else ''}  [{one.id}]")
        for side, memory in (
            ("base", one.base),
            ("branch", one.branch),
            ("main", one.main if one.conflict else None),
        ):
            if memory is not None:
                print(f"    {side:6}  {output.plain(memory.text)}")
