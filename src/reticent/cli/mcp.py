"""The command that an MCP client starts."""

import dataclasses
from typing import Annotated, ClassVar

import typer

from reticent.cli.flags import Who, command, text

app = typer.Typer()


@dataclasses.dataclass
class _Asking(Who):
    # No flag: the protocol is all that is printed.
    as_json: ClassVar[bool] = False  # type: ignore[misc]


@command(app)
def mcp(
    who: _Asking,
    key: Annotated[
        str | None, text("Act with this key's rights and bindings, in place of RETICENT_KEY.", metavar="KEY")
    ] = None,
    read_only: Annotated[bool, text("Offer only the tools that read.", "--read-only")] = False,
) -> None:
    """Serve memory as MCP tools on stdin and stdout, in the scope of these flags."""
    from reticent import hosting
    from reticent.mcp import stdio
    from reticent.telemetry import logs, traces

    with hosting.open_for("mcp", {"tenant": who.tenant}) as store, traces.exporting():
        logs.to_stderr(hosting.settings_of(store).log_level)
        stdio.serve(store, who.fields(), key=key, tenant=who.tenant, read_only=read_only)
