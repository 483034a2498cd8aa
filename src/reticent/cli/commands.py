"""Builds commands from operations. A command names its operation, its positional fields and its layout."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, TypedDict, TypeVar, Unpack

import typer

from reticent.cli import output
from reticent.cli.parameters import field_parameters, parse_arguments
from reticent.cli.shared_flags import ScopeFlags, StoreFlags
from reticent.core.client import Client, invoke
from reticent.core.http_forms import response_body
from reticent.core.operations import Operation
from reticent.core.validation import Input, format_path
from reticent.diagnostics.ids import complete_id
from reticent.errors import ReticentError
from reticent.scope import Scope

R = TypeVar("R")
Function = Callable[..., None]

_ID_PREFIX = re.compile(r"(?i)(?:[0-9a-f]-?){4,31}")


class CommandOptions(TypedDict, total=False):
    # Fields that get no flag.
    without: Collection[str]
    # A field's flag or placeholder, where that does not follow from its name.
    spellings: Mapping[str, str]
    # The fields that '' clears. True means every flag.
    clearable: Collection[str] | bool


@dataclasses.dataclass(frozen=True)
class Invocation(Generic[R]):
    """One use of a command: its operation, with the request's fields as they were parsed."""

    operation: Operation[R]
    arguments: dict[str, Any]
    flags: StoreFlags
    # The fields whose ids may have been shortened.
    id_fields: Collection[str] = ()

    @property
    def as_json(self) -> bool:
        return self.flags.as_json

    @property
    def scope_flags(self) -> ScopeFlags:
        assert isinstance(self.flags, ScopeFlags), "The operation is not scoped."
        return self.flags

    def run(self, *, any_model: bool = False, **overrides: object) -> R:
        """`any_model` opens a store even if another embedding model made its vectors."""
        with self.open_client(any_model=any_model) as client:
            return invoke(client, self.operation, **self.arguments | overrides)

    @contextmanager
    def open_client(self, *, any_model: bool = False) -> Iterator[Client]:
        with self.flags.open_store(any_model=any_model) as store:
            self._complete_ids(store)
            yield self.flags.client_of(store)

    @contextmanager
    def open_scope(self) -> Iterator[Scope]:
        with self.flags.open_store() as store:
            self._complete_ids(store)
            yield self.scope_flags.client_of(store)

    def _complete_ids(self, store: Client) -> None:
        def complete(id: str) -> str:
            return invoke(store, complete_id, prefix=id) if _ID_PREFIX.fullmatch(id) else id

        for name in self.id_fields:
            if given := self.arguments.get(name):
                self.arguments[name] = (
                    list(map(complete, given)) if isinstance(given, list) else complete(given)
                )

    def show(self, result: R, layout: Callable[[R], object] = output.show) -> None:
        """Print the result with `layout`, or with --json as the body of its HTTP response."""
        if not self.as_json:
            layout(result)
            return
        request = (self.operation.request_type or Input).model_construct(**self.arguments)
        if (body := response_body(self.operation).encode(result, request)) is not None:
            output.show_json(body)


class Group:
    """Commands under one name, such as `reticent users`. Without a name, they are at the top level."""

    def __init__(
        self, name: str | None = None, description: str = "", *, flags: type[StoreFlags] = StoreFlags
    ) -> None:
        self.app = typer.Typer(
            name=name, help=description, short_help=_first_sentence(description), no_args_is_help=True
        )
        # Those that have a command here, and so need no default command.
        self.operations: set[Operation[Any]] = set()
        self._store_flags = flags

    def add(
        self,
        name: str,
        operation: Operation[R],
        *positional: str,
        summary: str | None = None,
        layout: Callable[[R], object] = output.show,
        done: str | None = None,
        **options: Unpack[CommandOptions],
    ) -> None:
        """Add a command that runs an operation and prints its result. `done` then goes to standard error."""

        def run(invocation: Invocation[R]) -> None:
            invocation.show(invocation.run(), layout)
            if done:
                output.note(done)

        run.__doc__ = summary or operation.description
        self.custom(name, operation, *positional, **options)(run)

    def custom(
        self, name: str, operation: Operation[Any], *positional: str, **options: Unpack[CommandOptions]
    ) -> Callable[[Function], Function]:
        """Add a command whose function runs the operation itself.

        The function's first parameter is the `Invocation`. Its others are Typer's arguments and flags.
        """
        self.operations.add(operation)

        def register(function: Function) -> Function:
            own = list(inspect.signature(function).parameters.values())[1:]
            # A flag that the function declares replaces the field of the same name.
            without = [*options.get("without", ()), *(parameter.name for parameter in own)]
            fields = field_parameters(operation, positional, **{**options, "without": without})  # type: ignore[arg-type]
            flags_type = ScopeFlags if operation.scoped else self._store_flags

            def run(values: dict[str, Any]) -> None:
                invocation = Invocation(
                    operation,
                    parse_arguments(fields, values),
                    _collect(flags_type, values),
                    [field.name for field in fields if field.takes_uuids],
                )
                function(invocation, **{parameter.name: values[parameter.name] for parameter in own})

            parameters = [*(field.declaration() for field in fields), *own, *_flags_of(flags_type)]
            self._register(name, function.__doc__ or "", parameters, run)
            return function

        return register

    def standalone(
        self, name: str, flags_type: type[StoreFlags] | None = None
    ) -> Callable[[Function], Function]:
        """Add a command with no request model. With `flags_type`, the function's first parameter gets those flags."""

        def register(function: Function) -> Function:
            own = list(inspect.signature(function).parameters.values())[1 if flags_type else 0 :]

            def run(values: dict[str, Any]) -> None:
                flags = [_collect(flags_type, values)] if flags_type else []
                function(*flags, **{parameter.name: values[parameter.name] for parameter in own})

            self._register(
                name, function.__doc__ or "", own + (_flags_of(flags_type) if flags_type else []), run
            )
            return function

        return register

    def _register(
        self,
        name: str,
        description: str,
        parameters: list[inspect.Parameter],
        run: Callable[[dict[str, Any]], None],
    ) -> None:
        def callback(typer_context: typer.Context, **values: Any) -> None:
            with _errors_naming_flags(typer_context):
                run(values)

        # Typer reads a command's parameters from its function's signature.
        context = inspect.Parameter("typer_context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
        parameters = [context, *(parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters)]
        vars(callback)["__signature__"] = inspect.Signature(parameters)
        callback.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        self.app.command(name, help=description, short_help=_first_sentence(description))(callback)


def default_commands(operations: Collection[Operation[Any]]) -> Group:
    """Name a command after each operation. Its required fields are positional."""
    group = Group()
    for operation in operations:
        fields = operation.request_type.model_fields if operation.request_type else {}
        required = [name for name, field in fields.items() if field.is_required()]
        group.add(operation.name.replace("_", "-"), operation, *required)
    return group


@contextmanager
def _errors_naming_flags(context: typer.Context) -> Iterator[None]:
    """Make a validation error name the flag that was typed, in place of the request's field."""
    try:
        yield
    except ReticentError as error:
        flags = {
            param.name: param.opts[0] for param in context.command.params if param.opts[0].startswith("--")
        }
        path = error.field_path
        if path and (flag := flags.get(str(path[0]))):
            # An index means nothing to someone who repeated a flag.
            is_item = len(path) == 2 and isinstance(path[1], int)
            error.args = (f"{flag if is_item else format_path(path, flag)} {error.field_problem}",)
        raise


def _first_sentence(description: str) -> str:
    """For the list of commands, where Typer's own summary would be cut short."""
    return re.split(r"(?<=\.)\s", description)[0]


def _flags_of(flags_type: type) -> list[inspect.Parameter]:
    return list(inspect.signature(flags_type).parameters.values())


def _collect(flags_type: type[R], values: Mapping[str, Any]) -> R:
    return flags_type(**{flag.name: values[flag.name] for flag in _flags_of(flags_type)})
