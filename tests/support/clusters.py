"""Servers made for a test: primaries, their streaming replicas, older versions, and PgBouncer."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from reticent.db import private
from reticent.db.private import address, config, log, process
from reticent.db.private.account import Account
from reticent.db.private.layout import Layout
from reticent.db.private.locks import exclusive
from tests.support import interfaces, postgres

# "16", or the `bin` folder of any PostgreSQL that has pgvector.
OTHER_POSTGRES = "TESTS_POSTGRES"

_INSTALL = """
import asyncio, os, sys
from rattler import Gateway, VirtualPackage, install, solve

async def main(prefix, scratch):
    specs = ["postgresql 16.*", "pgvector ==0.7.4"]
    gateway = Gateway(cache_dir=scratch + "/index")
    records = await solve(["conda-forge"], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=scratch + "/packages", show_progress=False)

asyncio.run(main(*sys.argv[1:]))
os._exit(0)
"""


@dataclass
class Cluster:
    home: Path
    url: str
    # For a role that is no superuser, if there is one.
    owner_url: str | None = None

    def value(self, statement, *arguments):
        return postgres.value(self.url, statement, arguments or None)

    def start(self):
        private.ensure_running(self.home)

    def stop(self):
        private.stop(self.home)

    def catch_up_with(self, primary):
        # A commit that waits for the disk flushes all that came before it.
        primary.value("SELECT pg_logical_emit_message(true, 'tests', '')")
        position = primary.value("SELECT pg_current_wal_flush_lsn()")
        interfaces.wait_for(lambda: self.value("SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn", position))

    @contextmanager
    def paused(self):
        self.value("SELECT pg_wal_replay_pause()")
        interfaces.wait_for(lambda: self.value("SELECT pg_get_wal_replay_pause_state()") == "paused")
        try:
            yield
        finally:
            self.value("SELECT pg_wal_replay_resume()")

    def promote(self):
        assert self.value("SELECT pg_promote()")


@contextmanager
def _home():
    with tempfile.TemporaryDirectory(prefix="reticent-") as folder:
        try:
            yield Path(folder)
        finally:
            private.stop(Path(folder))


@contextmanager
def primary(programs=None):
    with _home() as home:
        if programs is not None:
            start_with(programs, home)
        yield Cluster(home, private.ensure_running(home))


@contextmanager
def replica_of(source):
    with _home() as home:
        layout = Layout.of(home)
        layout.create()
        # The server may not enter the source's home, so it streams through a second name for the socket.
        with _opened(source.url) as folder:
            copy = [private.binaries() / "pg_basebackup", "--checkpoint=fast", "--no-sync", "--no-manifest"]
            subprocess.run([*copy, "-d", source.url, "-D", layout.data], check=True)
            (layout.data / "standby.signal").touch()
            with (layout.data / "postgresql.auto.conf").open("a") as settings:
                settings.write(f"primary_conninfo = 'host={folder} port={address.PORT} user=postgres'\n")
            host = conninfo_to_dict(private.ensure_running(home))["host"]
            urls = (url and make_conninfo(url, host=host) for url in (source.url, source.owner_url))
            yield Cluster(home, *urls)


def either_of(*clusters):
    """A multi-host URL."""
    hosts = [conninfo_to_dict(cluster.url)["host"] for cluster in clusters]
    return make_conninfo(clusters[0].url, host=",".join(hosts))


@contextmanager
def _opened(url):
    """A folder of the server's own user, which holds its socket."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, address.SOCKET_NAME)
        socket.hardlink_to(Path(conninfo_to_dict(url)["host"], address.SOCKET_NAME))
        os.chown(folder, socket.stat().st_uid, -1)
        yield Path(folder)


@contextmanager
def pooler(url, size):
    """The URL of a PgBouncer in transaction mode, which keeps at most `size` connections to this database."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed; .ci/run installs it")
    upstream = " ".join(f"{name}={conninfo_to_dict(url)[name]}" for name in ("port", "dbname", "user"))
    with _opened(url) as folder:
        settings = folder / "pgbouncer.ini"
        settings.write_text(
            f"[databases]\npooled = host={folder} {upstream}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {size}\nquery_wait_timeout = 30\n"
        )
        # It will not run as root, and only the server's own user may use that socket.
        user = folder.stat().st_uid if os.geteuid() == 0 else None
        with subprocess.Popen([program, "--quiet", settings], user=user) as running:
            try:
                interfaces.wait_for(lambda: (folder / ".s.PGSQL.6432").exists() or running.poll() is not None)
                yield f"host={folder} port=6432 dbname=pooled user=any"
            finally:
                running.kill()


def older_programs():
    """The `bin` folder that TESTS_POSTGRES names, else that of PostgreSQL 16, installed on first use."""
    if (chosen := os.environ.get(OTHER_POSTGRES, "16")) != "16":
        return Path(chosen)
    cache = private.binaries().parents[1]
    prefix = cache / f"tests-postgresql-16-{platform.machine()}"
    with exclusive(cache / "install.lock"):
        if not (prefix / ".finished").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                subprocess.run([sys.executable, "-c", _INSTALL, prefix, scratch], check=True, umask=0o022)
            _relabel_pgvector(prefix)
            (prefix / ".finished").touch()
    return prefix / "bin"


def _relabel_pgvector(prefix):
    """conda-forge's newest pgvector for 16 is 0.7.4, which the migrations refuse by its number alone."""
    (control,) = prefix.glob("share/**/vector.control")
    control.write_text(control.read_text().replace("'0.7.4'", "'0.8-relabelled'"))
    control.with_name("vector--0.7.4--0.8-relabelled.sql").touch()


def start_with(programs, home):
    """Start a home's server from these programs. While it is up, Reticent takes it for its own."""
    layout, account = Layout.of(home), Account.choose()
    layout.create()
    # Version 15 returns to its working folder by the full path.
    home.chmod(0o711)
    with exclusive(layout.control_lock) as lock:
        account.prepare(layout)
        layout.data.mkdir(mode=0o700)
        creator = account.with_name()
        creator.own(layout.data)
        initdb = [
            programs / "initdb",
            "-U",
            "postgres",
            "-E",
            "UTF8",
            "--locale=C.UTF-8",
            "-A",
            "trust",
            "-N",
        ]
        with log.rotate_and_open(layout) as output:
            assert creator.run(initdb, layout.data, output=output, lock=lock), log.tail(layout)
        config.include_defaults(layout.data)
        process.start(layout, programs, account)
    url = address.url(layout)
    postgres.query(make_conninfo(url, dbname="postgres"), f"CREATE DATABASE {address.DATABASE}")


def chosen_programs():
    """The `bin` folder of the server that the suite runs on."""
    return older_programs() if OTHER_POSTGRES in os.environ else private.binaries()


def start_chosen(home):
    """Lets TESTS_POSTGRES choose the server of the whole suite."""
    if OTHER_POSTGRES in os.environ:
        start_with(older_programs(), home)
