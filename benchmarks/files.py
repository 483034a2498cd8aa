"""Time and peak memory of an import and of an ingest, at two sizes. Each runs in a process of its own."""

import json
import random
import resource
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.bench import Server, say
from benchmarks.peers import ROOT
from reticent import Reticent
from reticent.evaluation.cases import Case
from tests.support import office_files

_PAGE_CHARACTERS = 2_000


def run(server: Server, cases: list[Case]) -> dict[str, dict[str, float]]:
    said = [
        " ".join(message.text.encode("ascii", "ignore").decode().split())
        for case in cases
        for message in case.messages
    ]
    said, chance, figures = [words for words in said if words], random.Random(0), {}
    for count in (10_000, 100_000):
        began = datetime(2020, 1, 13)  # noqa: DTZ001 - WhatsApp gives no zone
        times = (began + timedelta(minutes=number + 600 * (number // 40)) for number in range(count))
        lines = (
            f"{at:%d/%m/%Y, %H:%M} - {chance.choice(['Ana', 'Ben'])}: {chance.choice(said)}\n" for at in times
        )
        (path := server.folder / f"chat_{count}.txt").write_text("".join(lines))
        figures[f"{count} messages"] = _measured(server, "import_file", path)
    for count in (100, 1_000):
        pages = [" ".join(chance.choices(said, k=40))[:_PAGE_CHARACTERS] for _ in range(count)]
        office_files.pdf(path := server.folder / f"book_{count}.pdf", pages)
        figures[f"{count} pages"] = _measured(server, "ingest", path)
    return figures


def _measured(server: Server, method: str, path: Path) -> dict[str, float]:
    say(f"Taking in {path.name}")
    command = [sys.executable, "-m", __name__, server.database(path.stem), method, path]
    return json.loads(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


def _peak_megabytes() -> float:
    # On Linux, getrusage also counts what the parent held when it forked.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    url, method, path = sys.argv[1:]
    with Reticent(url, tenant="default") as store:
        store.scope(user="warm").remember("Load the model before the clock starts.")
        start = time.perf_counter()
        report = getattr(store.scope(user="ana"), method)(path)
        print(
            json.dumps(
                {"added": report.added, "seconds": time.perf_counter() - start, "peak_mb": _peak_megabytes()}
            )
        )
