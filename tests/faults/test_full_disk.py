"""A small tmpfs, mounted on a temporary folder for the test, is filled. The store is never opened anew."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from reticent import Reticent, Unavailable
from reticent.db import private
from reticent.errors import DatabaseDown
from tests.faults.processes import own_home
from tests.support import interfaces, postgres

pytestmark = pytest.mark.slow


@contextmanager
def small_disk(megabytes):
    folder = Path(tempfile.mkdtemp(prefix="reticent-disk-"))
    try:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=755", "tmpfs", folder]
        if (mounted := subprocess.run(mount, capture_output=True, text=True)).returncode:
            pytest.skip(f"mounting a tmpfs is not allowed here: {mounted.stderr.strip()}")
        try:
            yield folder
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
    finally:
        folder.rmdir()


def fill(disk):
    assert disk.is_mount()
    assert shutil.disk_usage(disk).total < 2**28
    with (disk / "ballast").open("ab", buffering=0) as ballast, suppress(OSError):
        while True:
            ballast.write(bytes(2**20))


def write_until_refused(scope):
    """Return the texts that were acknowledged, and the error."""
    stored = []
    for batch in range(100):
        texts = [f"note {batch} {number}" for number in range(40)]
        try:
            scope.remember_many({"text": text, "metadata": {"pad": os.urandom(500).hex()}} for text in texts)
        except Unavailable as error:
            return stored, str(error)
        stored += texts
    pytest.fail("The disk never filled")


def assert_whole_and_working(store, stored):
    ana = store.scope(user="ana")
    assert sorted(memory.text for memory in ana.memories()) == sorted(stored)
    ana.remember("My puppy hates thunder")
    assert ana.recall("dog")[0].memory.text == "My puppy hates thunder"
    assert store.debug.drift(full=True).findings == []
    assert store.audit.verify().ok


def test_full_tablespace_refuses_writes_until_there_is_room():
    with small_disk(32) as disk, own_home() as home:
        url = private.ensure_running(home)
        (folder := disk / "tables").mkdir()
        os.chown(folder, (home / "postgres/data").stat().st_uid, -1)
        postgres.query(url, f"CREATE TABLESPACE small LOCATION '{folder}'")
        with postgres.database(url, "TABLESPACE small") as on_it, Reticent(on_it) as store:
            store.scope(user="ana").remember("I like tea")
            fill(disk)
            stored, error = write_until_refused(store.scope(user="ana"))
            assert "disk is full" in error
            (disk / "ballast").unlink()
            assert_whole_and_working(store, ["I like tea", *stored])


@pytest.fixture
def disk():
    with small_disk(160) as disk:
        yield disk
        (disk / "ballast").unlink(missing_ok=True)
        private.stop(disk)


def test_full_home_stops_postgres_which_is_started_again_once_there_is_room(disk):
    with Reticent(home=disk) as store:
        ana, url = store.scope(user="ana"), store.database_url
        ana.remember("I like tea")
        fill(disk)
        stored, error = write_until_refused(ana)
        assert "disk is full" in error

        def cannot_start():
            """PostgreSQL crashes for want of its next file of write-ahead log, and then cannot recover."""
            fill(disk)
            with suppress(psycopg.Error):
                postgres.query(url, "SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")
            try:
                ana.recall("tea")
            except Unavailable as error:
                return "private PostgreSQL server" in str(error) and error

        error = interfaces.wait_for(cannot_start, 60)
        assert isinstance(error, DatabaseDown)
        assert "disk is full" in str(error)
        (disk / "ballast").unlink()
        assert_whole_and_working(store, ["I like tea", *stored])


def test_first_use_on_a_full_disk_says_so_and_works_once_there_is_room(disk):
    fill(disk)
    for room in (0, 5 * 2**20):
        os.truncate(disk / "ballast", (disk / "ballast").stat().st_size - room)
        with pytest.raises(Unavailable, match="is full"):
            private.ensure_running(disk)
    (disk / "ballast").unlink()
    assert postgres.value(private.ensure_running(disk), "SELECT 1") == 1
