"""The command that an MCP client starts."""

import dataclasses
from typing import Annotated, ClassVar

from reticent.cli.commands import Group
from reticent.cli.shared_flags import ScopeFlags, option

commands = Group()


@dataclasses.dataclass
class _McpFlags(ScopeFlags):
    # There is no --json, since only the protocol is printed.
    as_json: ClassVar[bool] = False  # type: ignore[misc]


@commands.standalone("mcp", _McpFlags)
def mcp(
    flags: _McpFlags,
    key: Annotated[
        str | None,
        option("Act with this key's rights and bindings, in place of RETICENT_KEY.", metavar="KEY"),
    ] = None,
    read_only: Annotated[bool, option("Offer only the tools that read.", "--read-only")] = False,
    allow_sharing: Annotated[
        bool, option("Let the model give a new note an audience.", "--allow-sharing")
    ] = False,
) -> None:
    """Serve memory as MCP tools on stdin and stdout, in the scope of these flags."""
    from reticent.mcp import stdio
    from reticent.store import application_of, create_unopened
    from reticent.telemetry import logs, traces

    with create_unopened("mcp", {"tenant": flags.tenant}) as store, traces.export_spans():
        logs.to_stderr(application_of(store).settings.log_level)
        stdio.serve(
            store,
            flags.scope_arguments(),
            key=key,
            tenant=flags.tenant,
            read_only=read_only,
            allow_sharing=allow_sharing,
        )
