"""Installing, starting and stopping the private server."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from reticent.db.private import binaries, ensure_running, stop
from reticent.errors import InvalidInput, Unavailable
from tests.db.private_server.running import (
    command,
    execute,
    python,
    server_pid,
    socket_folder,
    value,
    wait_for,
)


@pytest.mark.slow
def test_url_opens_a_utf8_database_with_pgvector_as_superuser(url):
    execute(url, "CREATE EXTENSION IF NOT EXISTS vector")
    assert value(url, "SELECT '[1,0]'::halfvec <=> '[0,1]'") == 1
    assert value(url, "SHOW is_superuser") == "on"
    assert value(
        url,
        "SELECT ARRAY[datname::text, pg_encoding_to_char(encoding), datlocprovider::text, datlocale]"
        " FROM pg_database WHERE datname = current_database()",
    ) == ["reticent", "UTF8", "b", "C.UTF-8"]


@pytest.mark.slow
def test_text_search_splits_at_punctuation_beyond_ascii(url):
    assert value(url, "SELECT tsvector_to_array(to_tsvector('simple', '“Été”—roof'))") == ["roof", "été"]


def test_psql_and_pg_dump_accept_the_url_whatever_pgport_says(url, shared_home):
    env = {**os.environ, "PGPORT": "1", "PGUSER": "stranger"}
    psql = [binaries(shared_home) / "psql", "-XAtc", "SELECT current_database()", url]
    assert subprocess.check_output(psql, env=env) == b"reticent\n"
    assert b"dump complete" in subprocess.check_output([binaries() / "pg_dump", url], env=env)


def test_server_is_durable_and_has_no_tcp(url):
    wanted = {"fsync": "on", "synchronous_commit": "on", "jit": "off", "listen_addresses": ""}
    assert {name: value(url, f"SHOW {name}") for name in wanted} == wanted
    assert value(url, "SHOW max_wal_size") == "2GB"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert value(url, "SELECT pg_size_bytes(current_setting('shared_buffers'))") <= min(memory / 4, 2**31)


def test_running_server_is_found_without_starting_or_installing_anything(url, shared_home):
    code = """
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and os._exit(9))
print(ensure_running(home), "rattler" in sys.modules)
"""
    done = python(code, shared_home)
    assert (done.stdout, done.stderr) == (f"{url} False\n", "")


def test_every_spelling_of_a_home_has_one_url(url, shared_home, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(shared_home)
    monkeypatch.chdir(tmp_path)
    assert ensure_running(Path("link")) == url


def test_offline_restart_keeps_the_url_the_data_and_alter_system(url, shared_home, offline):
    execute(url, "CREATE TABLE kept AS SELECT 7 AS n")
    execute(url, "ALTER SYSTEM SET work_mem = '5MB'")
    with psycopg.connect(url, autocommit=True):
        assert stop(shared_home) is True
    assert stop(shared_home) is False
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(url)
    assert python("print(ensure_running(home))", shared_home, **offline).stdout == f"{url}\n"
    assert value(url, "SELECT n FROM kept") == 7
    assert value(url, "SHOW work_mem") == "5MB"


def test_stopping_an_unused_home_creates_nothing(home):
    assert stop(home) is False
    assert not home.exists()


def test_server_outlives_ctrl_c_and_keeps_no_descriptor_of_the_caller(shared_home):
    stop(shared_home)
    read, write = os.pipe()
    code = "print(ensure_running(home), flush=True); time.sleep(600)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "pass_fds": [write]}
    interruptible = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with subprocess.Popen(command(interruptible + code, shared_home), process_group=0, **pipes) as caller:
        os.close(write)
        url = caller.stdout.readline().decode().strip()
        os.killpg(caller.pid, signal.SIGINT)
        assert b"KeyboardInterrupt" in caller.communicate(timeout=120)[1]
    with os.fdopen(read, "rb", buffering=0) as pipe:
        os.set_blocking(read, False)
        assert pipe.read() == b""
    assert value(url, "SELECT 1") == 1


@pytest.mark.slow
def test_processes_and_threads_that_start_at_once_share_one_server(home):
    code = "import psycopg; url = ensure_running(home); psycopg.connect(url).close(); print(url)"
    with ThreadPoolExecutor(7) as pool:
        processes = [pool.submit(python, code, home) for _ in range(4)]
        threads = [pool.submit(ensure_running, home) for _ in range(3)]
    urls = {each.result().stdout.strip() for each in processes} | {each.result() for each in threads}
    assert urls == {ensure_running(home)}
    assert (home / "postgres/server.log").read_text().count("ready to accept connections") == 1
    assert "ready to accept" not in (home / "postgres/server.log.1").read_text()


def test_committed_write_survives_sigkill(url, shared_home):
    execute(url, "CREATE TABLE survivor AS SELECT 7 AS n")
    os.kill(server_pid(shared_home), signal.SIGKILL)
    assert ensure_running(shared_home) == url
    assert value(url, "SELECT n FROM survivor") == 7


def test_after_a_reboot_a_reused_pid_is_neither_trusted_nor_signalled(url, shared_home):
    files = [shared_home / "postgres/data/postmaster.pid", shared_home / "postgres/socket/.s.PGSQL.5432.lock"]
    contents = [file.read_text().split("\n", 1)[1] for file in files]
    stop(shared_home)
    # PostgreSQL is fooled only by a process of its own user.
    user = files[0].parent.stat().st_uid if os.geteuid() == 0 else None
    with subprocess.Popen(["sleep", "600"], user=user) as bystander:
        try:
            for file, rest in zip(files, contents, strict=True):
                file.write_text(f"{bystander.pid}\n{rest}")
            assert stop(shared_home) is False
            assert ensure_running(shared_home) == url
            assert bystander.poll() is None
        finally:
            bystander.kill()


def test_link_removed_from_tmp_comes_back_without_a_restart(url, shared_home):
    pid = server_pid(shared_home)
    socket_folder(url).unlink()
    assert ensure_running(shared_home) == url
    assert value(url, "SELECT 1") == 1
    assert server_pid(shared_home) == pid


def test_deleted_socket_folder_comes_back(url, shared_home):
    shutil.rmtree(socket_folder(url).resolve())
    assert ensure_running(shared_home) == url
    assert value(url, "SELECT 1") == 1


@pytest.mark.slow
def test_creation_that_was_killed_is_done_again(home):
    binaries()
    with subprocess.Popen(command("ensure_running(home)", home)) as caller:
        wait_for((home / "postgres/data.new/PG_VERSION").exists)
        caller.kill()
    assert value(ensure_running(home), "SELECT current_database()") == "reticent"
    assert not (home / "postgres/data.new").exists()


def test_log_holds_no_text_of_users_even_when_a_session_crashes(url, shared_home):
    execute(url, "CREATE TABLE words (word text PRIMARY KEY); INSERT INTO words VALUES ('hush')")
    for query in (
        "INSERT INTO words VALUES ('hush')",
        "SELECT 'hush'::uuid",
        "hush",
        "DO $$ BEGIN RAISE WARNING 'hush'; RAISE 'hush'; END $$",
        "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60), 'hush'",
    ):
        with pytest.raises(psycopg.Error):
            execute(url, query)
    log = shared_home / "postgres/server.log"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("SELECT 'hush', %s", ["hush"])
        os.kill(connection.info.backend_pid, signal.SIGKILL)
        wait_for(lambda: "terminated by signal 9" in log.read_text())
    assert value(ensure_running(shared_home), "SELECT word FROM words") == "hush"
    assert "hush" not in log.read_text()


def test_failed_start_quotes_the_log(url, shared_home):
    stop(shared_home)
    settings = shared_home / "postgres/data/postgresql.auto.conf"
    before = settings.read_text()
    settings.write_text("no_such_setting = 1\n")
    try:
        with pytest.raises(Unavailable, match=r"(?s)did not start.*server\.log.*no_such_setting"):
            ensure_running(shared_home)
    finally:
        settings.write_text(before)


@pytest.mark.slow
def test_copy_of_a_stopped_home_starts(url, shared_home, home):
    execute(url, "CREATE TABLE copied AS SELECT 7 AS n")
    stop(shared_home)
    shutil.copytree(shared_home, home)
    (home / "postgres/data").chmod(0o755)
    assert value(ensure_running(home), "SELECT n FROM copied") == 7


@pytest.mark.slow
def test_data_keeps_its_major_version_and_a_failed_download_says_why(home, offline):
    (home / "postgres/data").mkdir(parents=True)
    (home / "postgres/data/PG_VERSION").write_text("17\n")
    done = python("ensure_running(home)", home, XDG_CACHE_HOME=str(home.parent / "cache"), **offline)
    assert "Unavailable: Cannot install PostgreSQL 17" in done.stderr
    assert "needs the network" in done.stderr


def test_damaged_data_is_reported_and_left_alone(home):
    (home / "postgres/data/base").mkdir(parents=True)
    with pytest.raises(Unavailable, match="PG_VERSION"):
        ensure_running(home)
    assert (home / "postgres/data/base").exists()


def test_unusable_home_is_refused_with_the_fix(tmp_path):
    (tmp_path / "file").touch()
    for bad in ("file", "file/below", "nul\0", "x" * 300):
        with pytest.raises((InvalidInput, Unavailable), match="RETICENT_HOME"):
            ensure_running(tmp_path / bad)


def test_windows_is_told_to_bring_a_database(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(Unavailable, match="RETICENT_DATABASE_URL"):
            ensure_running(tmp_path)


@pytest.mark.slow
def test_install_that_was_killed_is_done_again_once_under_any_umask(home):
    cache = home.parent / "a cache"
    env = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    with subprocess.Popen(command("binaries()", home), env=env, process_group=0) as caller:
        try:
            wait_for(lambda: any(cache.glob("reticent/postgresql-*/lib")) or caller.poll() is not None)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(caller.pid, signal.SIGKILL)
    assert not any(cache.glob("reticent/*/.finished"))
    code = "os.umask(0o077); print(ensure_running(home))"
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: python(code, home, XDG_CACHE_HOME=str(cache)), range(2)))
    assert sum(run.stderr.count("Installing PostgreSQL 18") for run in runs) == 1
    assert runs[0].stdout == runs[1].stdout
    execute(runs[0].stdout.strip(), "CREATE EXTENSION vector")
