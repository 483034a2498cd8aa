"""The PostgreSQL programs, kept in a cache that all of a user's homes share."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from reticent.db.private.account import open_to_all
from reticent.db.private.locks import exclusive
from reticent.errors import Unavailable

_FINISHED = ".finished"
_DOWNLOAD_SECONDS = 30 * 60


def programs(major: int) -> Path:
    """Return the `bin` folder of that PostgreSQL, installing it with pgvector if it is not there."""
    cache = _cache()
    # Machines of different kinds may share a user's folder.
    prefix = cache / f"postgresql-{major}-{platform.machine()}"
    if not _is_complete(prefix):
        try:
            _create(cache)
            with exclusive(cache / "install.lock") as lock:
                if not _is_complete(prefix):
                    _install(major, prefix, lock)
        except OSError as error:
            raise Unavailable(
                f"Cannot install PostgreSQL {major} in {cache}: {error}. Set XDG_CACHE_HOME to a folder that "
                "you can write (as root, one that every user can enter), or set RETICENT_DATABASE_URL."
            ) from error
    return prefix / "bin"


def _cache() -> Path:
    cache = platformdirs.user_cache_path("reticent").resolve()
    if os.geteuid() != 0:
        return cache
    # PostgreSQL finds its own files by their real path, so root's stand-in must be able to follow it.
    if not (open_to_all(cache) and _only_root_writes(cache)):
        cache = platformdirs.site_cache_path("reticent").resolve()
    if cache.exists() and cache.stat().st_uid != 0:
        raise Unavailable(
            f"{cache} belongs to another user, so root will not run programs from it. Remove it."
        )
    return cache


def _only_root_writes(folder: Path) -> bool:
    # sudo may keep the caller's HOME.
    return all(part.stat().st_uid == 0 for part in (folder, *folder.parents) if part.exists())


def _create(cache: Path) -> None:
    for folder in reversed((cache, *cache.parents)):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            if os.geteuid() == 0:
                folder.chmod(0o755)


def _is_complete(prefix: Path) -> bool:
    return all((prefix / name).exists() for name in (_FINISHED, "bin/postgres", "bin/initdb"))


def _install(major: int, prefix: Path, lock: int) -> None:
    # The programs have their prefix written into them, so they cannot be built aside and renamed.
    downloads = prefix.with_name("downloads")
    (prefix / _FINISHED).unlink(missing_ok=True)
    for leftover in (prefix, downloads):
        if leftover.exists():
            shutil.rmtree(leftover)
    print(f"Installing PostgreSQL {major} and pgvector in {prefix} (first use only) ...", file=sys.stderr)
    try:
        failure = _download(major, prefix, downloads, lock)
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    if failure:
        raise Unavailable(
            f"Cannot install PostgreSQL {major} and pgvector from conda-forge. The first use needs the "
            "network: check it (and HTTPS_PROXY) and the free space, then try again, or set "
            f"RETICENT_DATABASE_URL.\n{failure}"
        )
    # Otherwise a power cut could keep the mark and lose the files.
    os.sync()
    (prefix / _FINISHED).touch()


def _download(major: int, prefix: Path, downloads: Path, lock: int) -> str | None:
    """Return what went wrong, if anything. A child has its own umask and event loop, and Ctrl-C ends it."""
    script = Path(__file__).with_name("download.py")
    try:
        done = subprocess.run(
            [sys.executable, "-P", script, str(major), prefix, downloads],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            pass_fds=[lock],
            umask=0o022,
            timeout=_DOWNLOAD_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"The download did not end in {_DOWNLOAD_SECONDS // 60} minutes."
    if done.returncode == 0:
        return None
    return done.stderr.decode(errors="replace").strip()[-1500:] or f"Exit status {done.returncode}."
