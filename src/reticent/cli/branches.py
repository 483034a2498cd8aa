"""Commands for branches."""

from typing import Annotated

from reticent.branches import operations as branch_ops
from reticent.branches.models import Difference, Merge
from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import option
from reticent.errors import Conflict, InvalidInput

commands = Group("branches", "Alternative plans in a project. Other commands work in one with --branch.")


def _show_differences(differences: list[Difference]) -> None:
    for difference in differences:
        print(f"{difference.change}{', in conflict' if difference.conflict else ''}  [{difference.id}]")
        main = difference.main if difference.conflict else None
        for side, memory in (("base", difference.base), ("branch", difference.branch), ("main", main)):
            if memory is not None:
                print(f"    {side:6}  {output.escape(memory.text)}")
    if not differences:
        output.note("There are no differences.")


commands.add("create", branch_ops.create_branch, "name", summary="Fork the project as it is now.")
commands.add("list", branch_ops.list_branches, summary="List the project's branches.")
commands.add(
    "compare",
    branch_ops.compare_branch,
    "name",
    summary="Show what a branch has added, modified and forgotten.",
    layout=_show_differences,
)


@commands.custom("merge", branch_ops.merge_branch, "name", without=["keep"])
def merge(
    invocation: Invocation[Merge],
    keep_branch: Annotated[
        list[str] | None, option("In this conflict the branch wins. Repeatable.", metavar="ID")
    ] = None,
    keep_main: Annotated[
        list[str] | None, option("In this conflict the project wins. Repeatable.", metavar="ID")
    ] = None,
) -> None:
    """Bring a branch's changes into the project, and close it."""
    if both := set(keep_branch or ()) & set(keep_main or ()):
        raise InvalidInput(f"{min(both)} is given to both --keep-branch and --keep-main. Choose one side.")
    result = invocation.run(
        keep=dict.fromkeys(keep_branch or (), "branch") | dict.fromkeys(keep_main or (), "main")
    )
    invocation.show(result, _show_merge)
    if not result.merged:
        raise Conflict("Nothing was merged. For each conflict, give --keep-branch ID or --keep-main ID.")
    output.note("Merged.")


def _show_merge(result: Merge) -> None:
    _show_differences(result.differences if result.merged else result.conflicts)


commands.add("drop", branch_ops.drop_branch, "name", done="Dropped.")
