"""Commands for whole imports."""

from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.flags import Who, command, group, text

app = typer.Typer()
imports = group("imports", "List, narrow and forget whole imports.")
app.add_typer(imports)

ImportId = Annotated[str, typer.Argument(metavar="ID")]


@command(imports, "list")
def list_imports(who: Who) -> None:
    """List the imports with memories that the scope may forget."""
    with who.scope() as scope:
        output.show(scope.imports(), who.as_json)


@command(imports)
def narrow(
    id: ImportId,
    who: Who,
    visibility: Annotated[str | None, text("chat, private or team.")] = None,
    tags: Annotated[list[str] | None, text("A tag to add. Repeatable.", "--tag")] = None,
) -> None:
    """Give all of an import fewer readers."""
    given: dict[str, Any] = {"visibility": visibility, "tags": tags}
    with who.scope() as scope:
        _show("Narrowed", scope.narrow_import(id, **given), who.as_json)


@command(imports)
def forget(id: ImportId, who: Who) -> None:
    """Forget all of an import. It can be restored for 30 days."""
    with who.scope() as scope:
        _show("Forgotten", scope.forget_import(id), who.as_json)


@command(imports)
def restore(id: ImportId, who: Who) -> None:
    """Undo `imports forget`."""
    with who.scope() as scope:
        _show("Restored", scope.restore_import(id), who.as_json)


def _show(label: str, number: int, as_json: bool) -> None:
    print(output.as_json({"memories": number}) if as_json else f"{label}: {number:,}")
