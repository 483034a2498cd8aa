import os
import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc has these arenas")

COMMAND_THEN_THREADS = """
import contextlib, ctypes, sys, threading
from reticent.cli import main

sys.argv = ["reticent", "--version"]
with contextlib.suppress(SystemExit):
    main()
together = threading.Barrier(6)
threads = [threading.Thread(target=lambda: (bytearray(10_000), together.wait())) for _ in range(6)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chosen", "arenas"),
    [({}, 2), ({"MALLOC_ARENA_MAX": "4"}, 4), ({"GLIBC_TUNABLES": "glibc.malloc.arena_max=3"}, 3)],
)
def test_a_commands_threads_share_two_heaps_unless_its_operator_chose_otherwise(chosen, arenas):
    env = {
        name: value
        for name, value in os.environ.items()
        if name not in ("MALLOC_ARENA_MAX", "GLIBC_TUNABLES")
    }

    done = subprocess.run(
        [sys.executable, "-c", COMMAND_THEN_THREADS],
        env=env | chosen,
        capture_output=True,
        text=True,
        check=True,
    )

    assert done.stderr.count("Arena ") == arenas
