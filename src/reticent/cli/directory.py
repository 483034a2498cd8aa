"""Commands for users, agents, projects, chats and tags."""

from typing import Annotated, Any

import typer

from reticent.cli.flags import Common, command, group, text
from reticent.cli.output import show

Id = Annotated[str, typer.Argument(metavar="ID")]
UserId = Annotated[str, typer.Argument(metavar="USER")]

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
    fields: dict[str, Any] = {
        name: None if value == "" else [] if value == [""] else value for name, value in given.items()
    }
    with common.open() as store:
        show(getattr(store, plural).put(id, **fields), common.as_json)


users = _records("users", "People, their roles and their clearances.")
agents = _records("agents", "Assistants.")
projects = _records("projects", "Pieces of work, and their members.")
chats = _records("chats", "Rooms, and who is in them.")
tags = _records("tags", "Tags that need a clearance.")
apps = (users, agents, projects, chats, tags)
_membership(projects, "projects")
_membership(chats, "chats")


@command(users, "put")
def put_user(
    id: Id,
    common: Common,
    role: Annotated[str | None, text("client (the default), employee or admin.")] = None,
    clearances: Annotated[list[str] | None, text(f"A restricted tag. {_REPLACES}", "--clearance")] = None,
    goal: Annotated[str | None, text("What they are working towards.")] = None,
) -> None:
    """Create or change a user."""
    _put("users", **locals())


@command(agents, "put")
def put_agent(
    id: Id,
    common: Common,
    system_prompt: Annotated[str | None, text("Its instructions.")] = None,
    expertise: Annotated[list[str] | None, text(f"A subject. {_REPLACES}")] = None,
    model: Annotated[str | None, text("Its language model.")] = None,
) -> None:
    """Create or change an agent."""
    _put("agents", **locals())


@command(projects, "put")
def put_project(
    id: Id,
    common: Common,
    members: Annotated[list[str] | None, text(f"A member. {_REPLACES}", "--member")] = None,
    name: Annotated[str | None, text("A name to show.")] = None,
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


@command(tags, "put")
def put_tag(
    id: Id, common: Common, restricted: Annotated[bool | None, text("Whether it needs a clearance.")] = None
) -> None:
    """Declare a tag."""
    _put("tags", **locals())


@command(tags)
def restrict(id: Id, common: Common) -> None:
    """Keep shared memories with this tag to people who have its clearance."""
    _put("tags", id, common, restricted=True)


@command(tags)
def unrestrict(id: Id, common: Common) -> None:
    """Undo `restrict`."""
    _put("tags", id, common, restricted=False)
