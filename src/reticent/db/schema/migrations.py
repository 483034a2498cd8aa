"""The numbered migrations, which change tables and data. A released one is never edited."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Migration:
    """`up` and `down` run without the editable code. `data` runs after it, so it may call any function."""

    version: int
    name: str
    up: str = ""
    down: str = ""
    data: str = ""

    @property
    def checksum(self) -> str:
        # Git on Windows may change line endings, but reading as text has undone that.
        return hashlib.sha256(f"{self.up}\0{self.data}".encode()).hexdigest()


@cache
def migrations() -> list[Migration]:
    """Return one for each version. Versions that held only functions in 0.1.0 have no file, and do nothing."""
    found: dict[int, dict[str, str]] = {}
    for file in (files("reticent.db") / "migrations").iterdir():
        stem, part, _ = file.name.split(".")
        number, name = stem.split("_", 1)
        found.setdefault(int(number), {"name": name})[part] = file.read_text("utf-8")
    return [
        Migration(version, **found.get(version, {"name": "functions"}))
        for version in range(1, max(found) + 1)
    ]


def latest_version() -> int:
    return len(migrations())
