"""Installs the memory provider for Hermes Agent.

Hermes pins its dependencies, and some conflict with those of Reticent's server. The provider is therefore a folder that
is copied into Hermes's plugins. It imports nothing of Reticent, and calls the server over HTTP.
"""

import os
import shutil
import sys
from pathlib import Path

from reticent.errors import InvalidInput

__all__ = ["install"]


def install(home: Path | None = None) -> Path:
    """Copy the provider into a Hermes profile's folder, over any earlier copy, and return where it is."""
    default = Path("~/AppData/Local/hermes" if sys.platform == "win32" else "~/.hermes")
    home = Path(home or os.environ.get("HERMES_HOME") or default).expanduser()
    if not home.is_dir():
        raise InvalidInput(f"Hermes has no folder at {home}. Run `hermes setup` first, or set HERMES_HOME.")
    target = home / "plugins" / "reticent"
    try:
        shutil.copytree(
            Path(__file__).with_name("plugin"),
            target,
            ignore=shutil.ignore_patterns("__pycache__"),
            dirs_exist_ok=True,
        )
    except OSError as error:
        raise InvalidInput(f"The provider could not be copied to {target}: {error}") from None
    return target
