"""Commands for users, agents, projects, chats and tags."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli.flags import Common, DryRun, command, group, text
from reticent.cli.output import note, escape, show

if TYPE_CHECKING:
    from reticent import Move

Id = Annotated[str, typer.Argument(metavar="ID")]
UserId = Annotated[str, typer.Argument(metavar="USER")]
Alias = Annotated[str, typer.Argument(metavar="ALIAS")]
TagId = Annotated[str, typer.Argument(metavar="TAG")]
RetentionTier = Annotated[str | None, text("auto, or one of session, temporary, standard and eternal.")]
Confirm = Annotated[bool, text("Agree that new retention expires memories at once.", "--confirm")]

_REPLACES = "Repeatable; together they replace the old list, and '' empties it."


def _records(plural: str, help_: str) -> typer.Typer:
    app = group(plural, f"{help_} `put` changes only the fields given, and '' clears one.")

    @command(app, "list")
    def list_all(common: Common) -> None:
        """List all."""
        with common.open() as store:
            show(getattr(store, plural).list(), common.as_json)

    @command(app)
    def get(id: Id, common: Common) -> None:
        """Show one."""
        with common.open() as store:
            show(getattr(store, plural).get(id), common.as_json)

    return app


def _membership(app: typer.Typer, plural: str) -> None:
    @command(app)
    def add(id: Id, user: UserId, common: Common) -> None:
        """Bring a user in."""
        with common.open() as store:
            show(getattr(store, plural).add(id, user), common.as_json)

    @command(app)
    def remove(id: Id, user: UserId, common: Common) -> None:
        """Take a user out."""
        with common.open() as store:
            show(getattr(store, plural).remove(id, user), common.as_json)


def _put(plural: str, id: str, common: Common, **flags: Any) -> None:
    given = {name: value for name, value in flags.items() if value is not None}
    fields = {name: _cleared(name) if value in ("", [""]) else value for name, value in given.items()}
    with common.open() as store:
        show(getattr(store, plural).put(id, **fields), common.as_json)


def _cleared(name: str) -> list[str] | None:
    """An empty list of contexts or areas would mean nowhere, and none means everywhere."""
    return [] if name in ("clearances", "aliases", "expertise", "members", "participants") else None


def _show_move(move: "Move", common: Common) -> None:
    if common.as_json:
        show(move, True)
        return
    print(f"{'Would move' if move.dry_run else 'Moved'} {move.memories:,} memories.")
    for user, count in move.gains.items():
        print(f"{escape(user)} {'would gain' if move.dry_run else 'gained'} access to {count:,}.")
    if not move.gains:
        print("No one gains access.")


setup = typer.Typer()
users = _records("users", "People, their roles and their clearances. `reticent privacy erase` removes one.")
agents = _records("agents", "Assistants.")
projects = _records("projects", "Pieces of work, and their members.")
chats = _records("chats", "Rooms, and who is in them.")
tags = _records("tags", "Tags that need a clearance.")
apps = (setup, users, agents, projects, chats, tags)
_membership(projects, "projects")
_membership(chats, "chats")


@command(users, "put")
def put_user(
    id: Id,
    common: Common,
    role: Annotated[str | None, text("client (the default), employee or admin.")] = None,
    clearances: Annotated[list[str] | None, text(f"A restricted tag. {_REPLACES}", "--clearance")] = None,
    goal: Annotated[str | None, text("What they are working towards.")] = None,
    aliases: Annotated[list[str] | None, text(f"Such as telegram:123. {_REPLACES}", "--alias")] = None,
    contexts: Annotated[
        list[str] | None,
        text("Limit them to private, group or an area. Repeatable; '' lifts the limit.", "--context"),
    ] = None,
) -> None:
    """Create or change a user."""
    _put("users", **locals())


@command(users)
def add_alias(id: Id, alias: Alias, common: Common) -> None:
    """Give a user another name, such as telegram:123."""
    with common.open() as store:
        show(store.users.add_alias(id, alias), common.as_json)


@command(users)
def remove_alias(id: Id, alias: Alias, common: Common) -> None:
    """Take such a name away."""
    with common.open() as store:
        show(store.users.remove_alias(id, alias), common.as_json)


@command(users)
def add_clearance(id: Id, tag: TagId, common: Common) -> None:
    """Clear a user for one more tag."""
    with common.open() as store:
        show(store.users.add_clearance(id, tag), common.as_json)


@command(users)
def remove_clearance(id: Id, tag: TagId, common: Common) -> None:
    """Take one clearance away."""
    with common.open() as store:
        show(store.users.remove_clearance(id, tag), common.as_json)


@command(users)
def merge(
    id: Id, into: Annotated[str, typer.Argument(metavar="INTO")], common: Common, dry_run: DryRun = False
) -> None:
    """Make two users one, for good. INTO keeps its role and clearances, and ID becomes its alias."""
    with common.open() as store:
        _show_move(store.users.merge(id, into, dry_run=dry_run), common)


@command(projects)
def move(
    id: Id,
    to: Annotated[str, typer.Argument(metavar="TO")],
    common: Common,
    memories: Annotated[
        list[str] | None, text("Just this memory. Repeatable.", "--memory", metavar="ID")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Move a project's memories to another project."""
    with common.open() as store:
        _show_move(store.projects.move(id, to, memories=memories, dry_run=dry_run), common)


@command(setup)
def apply(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="YAML or JSON.")],
    common: Common,
    dry_run: DryRun = False,
) -> None:
    """Set users, agents, projects, chats, tags and keys from a file, all or none. It is safe to repeat."""
    from reticent.cli import setup_file

    wanted = setup_file.read(file)
    with common.open() as store:
        show(store.apply(wanted, dry_run=dry_run), common.as_json)
    if dry_run:
        note("This was a dry run. Nothing was changed.")


@command(agents, "put")
def put_agent(
    id: Id,
    common: Common,
    display_name: Annotated[str | None, text("The name to show.")] = None,
    call_name: Annotated[str | None, text("The name by which people address it.")] = None,
    role: Annotated[str | None, text("What it is there for.")] = None,
    system_prompt: Annotated[str | None, text("Its instructions.")] = None,
    expertise: Annotated[list[str] | None, text(f"A subject. {_REPLACES}")] = None,
    model: Annotated[str | None, text("Its language model.")] = None,
    model_tier: Annotated[
        str | None, text("premium, standard (the default), budget or ultra_budget.")
    ] = None,
    memory: Annotated[bool | None, text("Whether it stores and recalls.")] = None,
    quota: Annotated[str | None, text("The most memories that it may have.", metavar="N")] = None,
    retention_days: Annotated[str | None, text("How long its memories are kept.", metavar="N")] = None,
    confidence_floor: Annotated[
        str | None, text("Expire memories that decay below this.", metavar="NUMBER")
    ] = None,
    retention_tier: RetentionTier = None,
    framework: Annotated[str | None, text("GDPR, CCPA or HIPAA, for the audit report.")] = None,
    data_region: Annotated[str | None, text("Where its data is kept, for the audit report.")] = None,
    confirm: Confirm = False,
) -> None:
    """Create or change an agent."""
    _put("agents", **locals())


@command(projects, "put")
def put_project(
    id: Id,
    common: Common,
    members: Annotated[list[str] | None, text(f"A member. {_REPLACES}", "--member")] = None,
    name: Annotated[str | None, text("A name to show.")] = None,
    retention_tier: RetentionTier = None,
    confirm: Confirm = False,
) -> None:
    """Create or change a project."""
    _put("projects", **locals())


@command(chats, "put")
def put_chat(
    id: Id,
    common: Common,
    participants: Annotated[list[str] | None, text(f"A participant. {_REPLACES}", "--participant")] = None,
    project: Annotated[str | None, text("The project that it belongs to.")] = None,
    purpose: Annotated[str | None, text("What it is for.")] = None,
    strangers: Annotated[bool | None, text("Whether someone unknown may be listening.")] = None,
) -> None:
    """Create or change a chat."""
    _put("chats", **locals())


Areas = Annotated[
    list[str] | None, text("Return its memories only in this area. Repeatable; '' lifts the limit.", "--area")
]


@command(tags, "put")
def put_tag(
    id: Id,
    common: Common,
    restricted: Annotated[bool | None, text("Whether it needs a clearance.")] = None,
    areas: Areas = None,
) -> None:
    """Declare a tag."""
    _put("tags", **locals())


@command(tags)
def restrict(id: Id, common: Common, areas: Areas = None) -> None:
    """Keep shared memories with this tag to people who have its clearance."""
    _put("tags", id, common, restricted=True, areas=areas)


@command(tags)
def unrestrict(id: Id, common: Common) -> None:
    """Undo `restrict`."""
    _put("tags", id, common, restricted=False)
