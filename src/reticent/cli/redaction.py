"""Commands for what a tenant redacts before text is stored."""

from collections.abc import Sequence
from typing import Annotated

import typer

from reticent.cli.commands import Group, Invocation
from reticent.redaction import api as redaction_ops

commands = Group("redaction", "What the tenant redacts before text is stored.")


def _show_kinds(kinds: Sequence[str]) -> None:
    print(",".join(kinds) or "none")


commands.add(
    "get", redaction_ops.get_redaction, summary="Show the kinds that are redacted.", layout=_show_kinds
)


@commands.custom("set", redaction_ops.set_redaction)
def set_kinds(
    invocation: Invocation[Sequence[str]],
    kinds: Annotated[
        str,
        typer.Argument(metavar="KINDS", help="Separated by commas, such as card,secret; or all, or none."),
    ],
) -> None:
    """Redact exactly these kinds from now on. What is stored does not change."""
    invocation.show(invocation.run(kinds=[] if kinds == "none" else kinds), _show_kinds)
