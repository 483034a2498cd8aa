"""A program that fetches PostgreSQL and pgvector. Arguments: major version, prefix, scratch folder."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Client, Gateway, VirtualPackage, install, solve
from rattler.networking.middleware import RetryMiddleware


async def download(major: str, prefix: Path, scratch: Path) -> None:
    # The default client also consults the keyring, which a public channel does not need.
    client = Client([RetryMiddleware(3)])
    records = await solve(
        sources=["conda-forge"],
        specs=[f"postgresql {major}.*", "pgvector >=0.8"],
        gateway=Gateway(cache_dir=scratch / "index", client=client),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(
        records,
        target_prefix=prefix,
        cache_dir=scratch / "packages",
        client=client,
        execute_link_scripts=False,
        show_progress=False,
    )


def main() -> None:
    major, prefix, scratch = sys.argv[1:]
    try:
        asyncio.run(download(major, Path(prefix), Path(scratch)))
    except Exception as error:  # noqa: BLE001 - rattler's errors share no base class
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    # Rattler's threads may still be calling into Python, which is unsafe while it shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()
