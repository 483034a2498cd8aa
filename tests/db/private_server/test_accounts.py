"""Which account the private server runs as, and whom it keeps out."""

import os
import shutil

import pytest

from reticent.db.private import binaries, ensure_running
from reticent.errors import InvalidInput
from tests.db.private_server.running import (
    AWKWARD,
    open_folder,
    python,
    server_pid,
)

NOBODY = 65534
# After the imports, since this Python may lie where that user cannot read.
AS_NOBODY = f"""
import psycopg, platformdirs.unix
os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
"""

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.mark.slow
@needs_root
def test_root_leaves_the_folders_above_closed(url, shared_home):
    assert shared_home.parent.stat().st_mode & 0o777 == 0o700
    assert shared_home.parent.stat().st_uid == 0


@pytest.mark.slow
@needs_root
def test_nobody_can_neither_connect_nor_read_in_a_home_open_to_all(home):
    home.mkdir(mode=0o755)
    ensure_running(home)
    code = f"""
def refused(action):
    try:
        action()
    except (PermissionError, psycopg.OperationalError) as error:
        return "denied" in str(error) or "not permitted" in str(error)
print(
    refused(lambda: psycopg.connect({ensure_running(home)!r})),
    refused((home / "postgres/data/PG_VERSION").read_bytes),
    refused((home / "postgres/server.log").read_bytes),
    refused(lambda: os.kill({server_pid(home)}, 0)),
)
"""
    assert python(AS_NOBODY + code, home).stdout == "True True True True\n"


@pytest.mark.slow
@needs_root
def test_ordinary_user_runs_a_server_that_root_does_not_take_over():
    with open_folder() as folder:
        # That user's cache borrows root's programs, to spare a download.
        prefix = binaries().parent
        (folder / "reticent").mkdir()
        (folder / "reticent" / prefix.name).symlink_to(prefix)
        os.chown(folder, NOBODY, NOBODY)
        home = folder / AWKWARD
        code = """
try:
    psycopg.connect(ensure_running(home)).close()
finally:
    print(stop(home))
"""
        done = python(AS_NOBODY + code, home, XDG_CACHE_HOME=str(folder))
        assert (done.stdout, done.stderr) == ("True\n", "")
        assert (home / "postgres").stat().st_mode & 0o777 == 0o700
        with pytest.raises(InvalidInput, match="belongs to another user"):
            ensure_running(home)


def with_capabilities(*names):
    if not shutil.which("setpriv"):
        pytest.skip("dropping capabilities needs setpriv, from util-linux")
    return ["setpriv", "--no-new-privs", "--inh-caps=-all", "--bounding-set=-all,+" + ",+".join(names)]


@pytest.mark.slow
@needs_root
def test_root_needs_only_capabilities_that_a_container_has_by_default(home):
    binaries()
    home.mkdir(mode=0o700)
    through = with_capabilities("chown", "dac_override", "fowner", "kill", "setgid", "setuid")
    code = "import psycopg; psycopg.connect(ensure_running(home)).close(); print(stop(home))"
    assert python(code, home, through=through).stdout == "True\n"


@needs_root
def test_root_that_cannot_become_another_user_is_told_what_to_do(home):
    done = python("ensure_running(home)", home, through=with_capabilities("dac_override"))
    assert "Unavailable: PostgreSQL will not run as root" in done.stderr
    assert "Run as an ordinary user" in done.stderr
