"""Flags that many commands share. A parameter typed as one of these classes becomes all of its flags."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli import moments, wording
from reticent.errors import ReticentError

if TYPE_CHECKING:
    from reticent import Reticent, Scope

Command = Callable[..., None]


def text(help_: str, *names: str, metavar: str = "TEXT") -> Any:
    return typer.Option(*names, help=help_, metavar=metavar, show_default=False)


def past(help_: str) -> Any:
    """A flag for a time that may be given in words, where "monday" is the last one."""
    return _moment(help_, is_ahead=False)


def future(help_: str) -> Any:
    return _moment(help_, is_ahead=True)


def _moment(help_: str, is_ahead: bool) -> Any:
    return typer.Option(
        help=help_,
        metavar="TIME",
        show_default=False,
        callback=lambda words: words and moments.read(words, is_ahead),
    )


@dataclasses.dataclass
class Common:
    tenant: Annotated[str | None, text("The tenant, in place of RETICENT_TENANT.", metavar="ID")] = None
    as_json: Annotated[bool, text("Print JSON, as the HTTP API would.", "--json")] = False

    def open(self, *, any_model: bool = False, **settings: Any) -> "Reticent":
        from reticent import hosting

        return hosting.open_for("cli", {"tenant": self.tenant, **settings}, any_model=any_model)


@dataclasses.dataclass
class Who(Common):
    user: Annotated[
        str | None, text("Who is asking. Without it, a service that reads as staff.", metavar="ID")
    ] = None
    agent: Annotated[str | None, text("The agent that is being spoken to.", metavar="ID")] = None
    project: Annotated[str | None, text("The project at hand.", metavar="ID")] = None
    chat: Annotated[str | None, text("The room, whose participants all hear the answer.", metavar="ID")] = (
        None
    )

    area: Annotated[str | None, text("The part of the application.", metavar="NAME")] = None
    branch: Annotated[str | None, text("An alternative plan in the project.", metavar="NAME")] = None
    workflow: Annotated[str | None, text("A label for the access log.", metavar="NAME")] = None

    @contextmanager
    def scope(self) -> Iterator["Scope"]:
        with self.open() as store:
            yield store.scope(**self.fields())

    def fields(self) -> dict[str, Any]:
        return {**self._named(), "workflow": self.workflow, "service": self.user is None}

    def described(self) -> str:
        named = ", ".join(f"{name} {value!r}" for name, value in self._named().items() if value is not None)
        if self.user is None:
            hint = "Private memories need --user" + ("." if self.chat else ", and a chat's need --chat.")
            return f"a scope with no user{named and f' ({named})'}. {hint}"
        return f"the scope of {named}." + (
            "" if self.project or self.chat else " Give --project to look in a project."
        )

    def _named(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("user", "agent", "project", "chat", "area", "branch")}


@dataclasses.dataclass
class Reach:
    projects: Annotated[
        list[str] | None,
        text("Also look in this project; '*' is all. Repeatable.", "--projects", metavar="ID"),
    ] = None

    def arguments(self) -> dict[str, Any]:
        return {**vars(self), "projects": "*" if self.projects == ["*"] else self.projects}


@dataclasses.dataclass
class View(Reach):
    as_of: Annotated[str | None, past("What was true at this time.")] = None
    known_at: Annotated[str | None, past("What was believed at this time.")] = None


@dataclasses.dataclass
class Narrowing(View):
    statuses: Annotated[
        list[str] | None, text("Keep decisions with this status. Repeatable.", "--status")
    ] = None
    document: Annotated[str | None, text("Keep this document's chunks.", metavar="NAME")] = None
    types: Annotated[list[str] | None, text("Keep this type. Repeatable.", "--type")] = None
    kinds: Annotated[
        list[str] | None, text("Keep note, message, chunk or summary. Repeatable.", "--kind")
    ] = None
    layers: Annotated[list[str] | None, text("Keep session, personal, project or ecosystem.", "--layer")] = (
        None
    )
    sources: Annotated[list[str] | None, text("Keep this source. Repeatable.", "--source")] = None
    tags: Annotated[list[str] | None, text("Require this tag. Repeatable.", "--tag")] = None
    session: Annotated[str | None, text("Keep this session.", metavar="ID")] = None
    where: Annotated[str | None, text('On metadata, such as {"floor": {"$gte": 2}}.', metavar="JSON")] = None
    since: Annotated[str | None, past("Keep what began at this time or later.")] = None
    until: Annotated[str | None, past("Keep what began before this time.")] = None

    def arguments(self) -> dict[str, Any]:
        return {**super().arguments(), "where": json_flag(self.where, "--where")}


@dataclasses.dataclass
class During:
    since: Annotated[str | None, past("From this time on.")] = None
    until: Annotated[str | None, past("Before this time.")] = None
    limit: Annotated[int, typer.Option(help="The most to show.")] = 50


MemoryId = Annotated[str, typer.Argument(metavar="ID", help="The memory's id.")]


@dataclasses.dataclass
class Content:
    """What both a new note and a revision may have."""

    visibility: Annotated[
        str | None,
        text(
            "chat, private, team or public. A new note's is chat with --chat, else private with --user, else team."
        ),
    ] = None
    tags: Annotated[list[str] | None, text("A tag. Repeatable.", "--tag")] = None
    metadata: Annotated[str | None, text("A JSON object to keep with it.", metavar="JSON")] = None
    valid_from: Annotated[str | None, past("When it became true; by default now.")] = None
    status: Annotated[str | None, text("A decision's: proposed, accepted, rejected or deprecated.")] = None
    rationale: Annotated[str | None, text("Why it was decided.")] = None
    options: Annotated[list[str] | None, text("An option that was considered. Repeatable.", "--option")] = (
        None
    )

    def arguments(self) -> dict[str, Any]:
        tags = [] if self.tags == [""] else self.tags
        return {**vars(self), "tags": tags, "metadata": json_flag(self.metadata, "--metadata")}


DryRun = Annotated[bool, text("Only show what would happen.", "--dry-run")]


def json_flag(value: str | None, flag: str) -> Any:
    from reticent.core.validation import parsed_json

    return parsed_json(value, flag)


def command(app: typer.Typer, name: str | None = None) -> Callable[[Command], Command]:
    def register(function: Command) -> Command:
        parameters = inspect.signature(function).parameters.values()
        groups = {p.name: p.annotation for p in parameters if dataclasses.is_dataclass(p.annotation)}
        flat = [p for p in parameters if p.name not in groups]
        flat += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]  # type: ignore[arg-type]

        @functools.wraps(function)
        def run(context: typer.Context, **given: Any) -> None:
            for parameter, group in groups.items():
                given[parameter] = group(**{f.name: given.pop(f.name) for f in dataclasses.fields(group)})  # type: ignore[operator]
            try:
                function(**given)
            except ReticentError as error:
                flags = {
                    p.name: p.opts[0] for p in context.command.params if p.name and p.opts[0].startswith("--")
                }
                error.args = (wording.reworded(str(error), flags),)
                raise

        flat.append(inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context))
        run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in flat}
        # The list of commands would cut this sentence short.
        app.command(name, short_help=re.split(r"(?<=\.)\s", function.__doc__ or "")[0])(run)
        return function

    return register


def group(name: str, help_: str) -> typer.Typer:
    return typer.Typer(name=name, help=help_, no_args_is_help=True)
