"""Installs programs from conda-forge, for the tests that need one."""

import asyncio
import os
import subprocess
import sys

from tests.support import ROOT


def install(folder, *specs):
    """The programs are then in `folder / "bin"`."""
    subprocess.run([sys.executable, "-m", __name__, folder, *specs], check=True, cwd=ROOT)


async def _install(folder, *specs):
    import rattler

    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(*sys.argv[1:]))
    # Rattler's threads may still be calling into Python, which is unsafe while it shuts down.
    os._exit(0)
