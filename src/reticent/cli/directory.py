"""Commands for users, agents, projects, groups, chats and tags."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from reticent.access import directory_operations as directory_ops
from reticent.access import setup as setup_ops
from reticent.access.models import Move, Tag
from reticent.access.setup_models import Applied
from reticent.cli import output, setup_file
from reticent.cli.commands import Group, Invocation
from reticent.core.operations import Operation


def _take_warnings(record: Any) -> Any:
    """Print a record's warnings to standard error, and return the record without them."""
    if not getattr(record, "warnings", None):
        return record
    for warning in record.warnings:
        output.note(f"Warning: {output.escape(warning)}")
    return replace(record, warnings=[])


def _show_changed(record: Any) -> None:
    output.show(_take_warnings(record))


def _record_group(
    name: str, description: str, list_all: Operation[Any], get: Operation[Any], put: Operation[Any]
) -> Group:
    group, singular = (
        Group(name, f"{description} `put` changes only the fields given, and '' clears one."),
        name[:-1],
    )
    group.add("list", list_all, summary=f"List all {name}.")
    group.add("get", get, "id", summary=f"Show one {singular}.")
    group.add(
        "put", put, "id", summary=f"Create or change one {singular}.", layout=_show_changed, clearable=True
    )
    return group


def _show_move(move: Move) -> None:
    print(f"{'Would move' if move.dry_run else 'Moved'} {move.memories:,} memories.")
    for user, count in move.gains.items():
        print(f"{output.escape(user)} {'would gain' if move.dry_run else 'gained'} access to {count:,}.")
    if not move.gains:
        print("No one gains access.")


commands = Group()


@commands.custom("apply", setup_ops.apply, without=["setup"])
def apply(
    invocation: Invocation[list[Applied]],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="YAML or JSON.")],
) -> None:
    """Set users, agents, projects, groups, chats, tags and keys from a file, all or none. It is safe to repeat."""
    applied = invocation.run(setup=setup_file.read(file))
    invocation.show(applied, lambda records: output.show(list(map(_take_warnings, records))))
    if invocation.arguments.get("dry_run"):
        output.note("This was a dry run. Nothing was changed.")


users = _record_group(
    "users",
    "People, their roles and their clearances. `reticent privacy erase` removes one.",
    directory_ops.list_users,
    directory_ops.get_user,
    directory_ops.put_user,
)
users.add(
    "add-alias",
    directory_ops.add_alias,
    "id",
    "alias",
    summary="Give a user another name, such as telegram:123.",
)
users.add("remove-alias", directory_ops.remove_alias, "id", "alias", summary="Remove one alias.")
users.add(
    "add-clearance", directory_ops.add_clearance, "id", "tag", summary="Give a user the clearance for a tag."
)
users.add("remove-clearance", directory_ops.remove_clearance, "id", "tag", summary="Remove one clearance.")
users.add(
    "merge",
    directory_ops.merge_user,
    "id",
    "into",
    summary="Merge two users permanently. INTO keeps its role and clearances, and ID becomes its alias.",
    layout=_show_move,
)

agents = _record_group(
    "agents", "Assistants.", directory_ops.list_agents, directory_ops.get_agent, directory_ops.put_agent
)

projects = _record_group(
    "projects",
    "Pieces of work, and their members.",
    directory_ops.list_projects,
    directory_ops.get_project,
    directory_ops.put_project,
)
projects.add("add", directory_ops.add_member, "id", "user", summary="Add a member.", layout=_show_changed)
projects.add("remove", directory_ops.remove_member, "id", "user", summary="Remove a member.")
projects.add(
    "move",
    directory_ops.move_memories,
    "id",
    "to",
    summary="Move a project's memories to another project.",
    layout=_show_move,
)

groups = _record_group(
    "groups",
    "People whom an audience can name together.",
    directory_ops.list_groups,
    directory_ops.get_group,
    directory_ops.put_group,
)
groups.add("add", directory_ops.add_group_member, "id", "user", summary="Add a member.", layout=_show_changed)
groups.add("remove", directory_ops.remove_group_member, "id", "user", summary="Remove a member.")

chats = _record_group(
    "chats",
    "Rooms, and who is in them.",
    directory_ops.list_chats,
    directory_ops.get_chat,
    directory_ops.put_chat,
)
chats.add(
    "add",
    directory_ops.add_participant,
    "id",
    "user",
    summary="Add a participant. With --history, also show them what was stored before they joined.",
    layout=_show_changed,
)
chats.add("remove", directory_ops.remove_participant, "id", "user", summary="Remove a participant.")

tags = _record_group(
    "tags",
    "Tags that need a clearance.",
    directory_ops.list_tags,
    directory_ops.get_tag,
    directory_ops.put_tag,
)


@tags.custom("restrict", directory_ops.put_tag, "id", without=["restricted"], clearable=True)
def restrict(invocation: Invocation[Tag]) -> None:
    """Limit memories with this tag to people who have its clearance, unless they are private."""
    invocation.show(invocation.run(restricted=True))


@tags.custom("unrestrict", directory_ops.put_tag, "id", without=["restricted", "areas"])
def unrestrict(invocation: Invocation[Tag]) -> None:
    """Undo `restrict`."""
    invocation.show(invocation.run(restricted=False))
