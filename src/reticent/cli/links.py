"""Commands for links between memories."""

from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.memories import links as link_ops
from reticent.memories.links import Link
from reticent.memories.models import Memory

commands = Group()

Target = Annotated[str, typer.Argument(metavar="TARGET", help="Another memory's id, or a URL.")]


@commands.custom("link", link_ops.link, "id", "name", without=["to", "url"])
def link(invocation: Invocation[Link], target: Target) -> None:
    """Link a memory to another, or to a URL."""
    invocation.show(invocation.run(**_target_field(target)))


@commands.custom("unlink", link_ops.unlink, "id", "name", without=["to", "url", "read_at"])
def unlink(invocation: Invocation[None], target: Target) -> None:
    """Remove a link."""
    invocation.run(**_target_field(target))
    output.note("Unlinked.")


commands.add("links", link_ops.list_links, "id", summary="Show the links from and to a memory.")


@commands.custom("dependents", link_ops.list_dependents, "id")
def dependents(invocation: Invocation[list[Memory]]) -> None:
    """Show what depends on a memory, directly or indirectly."""
    memories = invocation.run()
    invocation.show(memories, output.show_memories)
    if not memories:
        output.note("Nothing depends on it.")


def _target_field(target: str) -> dict[str, Any]:
    return {"url" if ":" in target else "to": target}
