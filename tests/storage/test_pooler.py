"""Behind PgBouncer in transaction mode."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.support import faces, postgres, texts

pytestmark = pytest.mark.slow


def test_calls_that_alternate_between_users_carry_nothing_over(open_store, empty_database):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed; .ci/run installs it")
    server = conninfo_to_dict(empty_database)
    with tempfile.TemporaryDirectory() as folder:
        # The server's home is closed to PgBouncer's user, so its socket gets a second name here.
        socket = f".s.PGSQL.{server['port']}"
        Path(folder, socket).hardlink_to(Path(server["host"], socket))
        upstream = " ".join(f"{name}={server[name]}" for name in ("port", "dbname", "user"))
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\npooled = host={folder} {upstream}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 2\n"
        )
        # It will not run as root, and only the server's own user may use that socket.
        owner = Path(folder, socket).stat().st_uid
        os.chown(folder, owner, -1)
        with subprocess.Popen(
            [program, "--quiet", settings], user=owner if os.geteuid() == 0 else None
        ) as pooler:
            try:
                faces.wait_for(lambda: Path(folder, ".s.PGSQL.6432").exists() or pooler.poll() is not None)
                store = open_store(f"host={folder} port=6432 dbname=pooled user=any")
                for user in ("ana", "ben"):
                    store.scope(user=user).remember(f"The secret of {user}")

                def call(number):
                    user = ("ana", "ben")[number % 2]
                    return texts(store.scope(user=user).recall("secret")) == [f"The secret of {user}"]

                with ThreadPoolExecutor(8) as threads:
                    assert all(threads.map(call, range(1000)))
                connections = """SELECT count(*) FROM pg_stat_activity
                                 WHERE datname = current_database() AND backend_type = 'client backend'"""
                assert postgres.value(empty_database, connections) <= 3
                store.close()
            finally:
                pooler.kill()
