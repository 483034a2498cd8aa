"""What `reticent hooks install` records for the hooks. It may hold a key, so only its owner can read the file."""

import json
from pathlib import Path
from typing import NamedTuple, Self


class Config(NamedTuple):
    user: str
    # Seconds that a hook may hold up the agent.
    timeout: float
    # The RETICENT_* variables at the time of the install.
    settings: dict[str, str]
    # A server to use, in place of a store on this machine.
    url: str | None = None
    key: str | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))

    def timeout_for(self, event: object) -> float:
        """The first hook may have to start the database. It runs while the user types."""
        return self.timeout * (3 if event == "SessionStart" else 1)
