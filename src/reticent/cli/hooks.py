"""Commands for a coding agent's hooks."""

import getpass
import json
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from reticent.cli.commands import Group
from reticent.cli.output import note
from reticent.cli.shared_flags import Tenant, option
from reticent.errors import InvalidInput

commands = Group("hooks", "Give a coding agent a memory, through its hooks.")

Agent = Annotated[Literal["claude-code"], typer.Argument(metavar="AGENT", help="The agent: claude-code.")]
SettingsFile = Annotated[
    Path | None, option("The agent's settings file. By default, ~/.claude/settings.json.", metavar="FILE")
]


@commands.standalone("install")
def install(
    agent: Agent,
    user: Annotated[
        str | None, option("Whose memory it is. By default, your login name.", metavar="ID")
    ] = None,
    url: Annotated[
        str | None, option("A Reticent server to use. It needs a key.", "--url", metavar="URL")
    ] = None,
    key: Annotated[
        str | None, option("An API key, in place of RETICENT_KEY.", "--key", metavar="KEY")
    ] = None,
    tenant: Tenant = None,
    settings: SettingsFile = None,
    timeout: Annotated[float, option("How long a hook may hold up the agent.", metavar="SECONDS")] = 5,
) -> None:
    """Add the hooks to the agent's settings. They keep using the Reticent settings that are in force now."""
    from reticent.hooks import installer, stores
    from reticent.hooks.config import Config
    from reticent.resident.client import given_settings
    from reticent.settings import Settings

    if not 0 < timeout <= 600:
        raise InvalidInput("--timeout must be more than 0, and at most 600.")
    home = Settings.of({"tenant": tenant}).home.expanduser().absolute()
    variables = given_settings(os.environ, "RETICENT_") | {"RETICENT_HOME": str(home)}
    variables |= {"RETICENT_TENANT": tenant} if tenant else {}
    key = variables.pop("RETICENT_KEY", None) if key is None else key
    if key == "":
        raise InvalidInput("--key is empty. Give a key, or leave the flag out.")
    config = Config(getpass.getuser() if user is None else user, timeout, variables, url, key)
    # This finds a wrong key or user now, and downloads what the first hook would otherwise wait for.
    with stores.store_for(config._replace(timeout=600)) as store:
        store.scope(user=config.user, agent=agent).recall("Check the store, and load the model.")
    stores.close()
    installer.install(file := settings or installer.default_settings_file(), home, config)
    note(f"Added the hooks to {file}, for the user {config.user!r}. They apply to new sessions.")


@commands.standalone("uninstall")
def uninstall(agent: Agent, settings: SettingsFile = None) -> None:
    """Remove the hooks from the agent's settings. The memories stay."""
    from reticent.hooks import installer

    file = settings or installer.default_settings_file()
    note(
        f"Removed the hooks from {file}."
        if installer.uninstall(file)
        else f"{file} has no hooks of Reticent's."
    )


@commands.standalone("run")
def run(
    agent: Agent,
    config: Annotated[Path, typer.Argument(metavar="FILE", help="What `hooks install` recorded.")],
) -> None:
    """Answer the hook event on standard input. The agent runs this."""
    from reticent.hooks import claude_code

    print(json.dumps(claude_code.respond(config, sys.stdin.buffer.read())), flush=True)
