"""Commands for what a tenant redacts before text is stored."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.flags import Common, command, group

app = group("redaction", "What the tenant redacts before text is stored.")


@command(app, "get")
def get_kinds(common: Common) -> None:
    """Show the kinds that are redacted."""
    with common.open() as store:
        _show(store.redaction.get(), common)


@command(app, "set")
def set_kinds(
    kinds: Annotated[
        str,
        typer.Argument(metavar="KINDS", help="Separated by commas, such as card,secret; or all, or none."),
    ],
    common: Common,
) -> None:
    """Redact exactly these kinds from now on. What is stored does not change."""
    wanted: Any = [] if kinds == "none" else kinds
    with common.open() as store:
        _show(store.redaction.set(wanted), common)


def _show(kinds: Sequence[str], common: Common) -> None:
    print(output.as_json({"kinds": kinds}) if common.as_json else ",".join(kinds) or "none")
