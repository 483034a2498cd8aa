"""Records this version's surface and its stored database. `scripts/snapshot` runs it."""

import gzip
import json
import os
import shutil
import tempfile
from importlib import metadata
from pathlib import Path

from reticent import Reticent
from reticent.backups import commands
from reticent.db import private
from tests.release import everything, surface
from tests.support import ROOT

STORED = Path(__file__).with_name("stored")


def record_surface(url):
    found = surface.current(url)
    earlier = surface.from_text(surface.PROMISED.read_text())
    for problem in surface.broken(earlier, found):
        print(f"A promise is broken: {problem}")
    promised = surface.documented(found, surface.words_in_docs(ROOT))
    # A name stays promised even if the docs no longer show it.
    for thing in earlier.keys() & found.keys():
        kept = {name for name in found[thing] if {name, f"{name}*"} & earlier[thing]}
        promised[thing] = promised.get(thing, set()) | kept
    surface.PROMISED.write_text(surface.as_text(promised))
    print(f"{surface.PROMISED.name}: {sum(map(len, promised.values())):,} names")


def record_database(url, folder):
    backup, log, expected = (
        folder / (metadata.version("reticent") + end) for end in (".backup", ".jsonl", ".json.gz")
    )
    key = everything.fill(url)
    with Reticent(url) as store:
        store.scope(user="late").remember("Erased after the backup")
        commands.back_up(backup, database_url=url)
        store.privacy.erase(user="late", immediately=True)
        heads = {"default": store.audit.verify().head, "other": None}
    commands.export_log(log, database_url=url)
    seen = everything.read(url)
    expected.write_bytes(
        gzip.compress(json.dumps({"key": key, "heads": heads, "seen": seen}).encode(), mtime=0)
    )
    STORED.mkdir(exist_ok=True)
    for file in (backup, log, expected):
        shutil.copyfile(file, STORED / file.name)
        print(f"stored/{file.name}: {file.stat().st_size:,} bytes")


def main():
    for name in [name for name in os.environ if name.startswith("RETICENT_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="reticent-snapshot-") as folder:
        os.chdir(folder)  # Away from any .env.
        os.environ["RETICENT_HOME"] = folder
        try:
            url = private.ensure_running(Path(folder))
            record_surface(url)
            record_database(url, Path(folder))
        finally:
            private.stop(Path(folder))


if __name__ == "__main__":
    main()
