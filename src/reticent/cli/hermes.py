"""The command that gives Hermes Agent its memory provider."""

from pathlib import Path
from typing import Annotated

from reticent.cli.commands import Group
from reticent.cli.shared_flags import option

commands = Group("hermes", "The memory provider for Hermes Agent.")


@commands.standalone("install")
def install(
    home: Annotated[
        Path | None, option("The Hermes profile's folder, in place of HERMES_HOME.", metavar="FOLDER")
    ] = None,
) -> None:
    """Copy the provider into Hermes's plugins, or update it there."""
    from reticent.integrations import hermes

    print(f"Installed in {hermes.install(home)}. Switch it on with: hermes memory setup reticent")
