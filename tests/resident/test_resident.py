"""Commands run as real processes. Those that the resident process serves import no command line."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys
import threading
from typing import NamedTuple

import pytest

from reticent import __main__ as entry
from reticent.resident import client, protocol
from tests.support import resident
from tests.support.interfaces import wait_for

# The wait is lifted, so that a busy machine cannot make a command do without the resident process.
COMMAND = """
import os, sys
from reticent.__main__ import client, main
client.run.__kwdefaults__["wait"] = 300
try:
    main()
finally:
    with open(os.environ["IMPORTED"], "w") as file:
        file.write(" ".join(sys.modules))
"""


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    # The socket's path is longer than the system allows.
    with resident.home_in(tmp_path_factory.mktemp("resident") / ("long folder " * 9)) as home:
        assert client.start(client.folder_of(home), os.environ)
        yield home


@pytest.fixture
def shell(home, url, tenant, tmp_path):
    def run(*arguments, is_served=True, stdin="", stdout=subprocess.PIPE, **variables):
        settings = {"RETICENT_HOME": str(home), "RETICENT_DATABASE_URL": url, "RETICENT_TENANT": tenant}
        env = {**os.environ, **settings, "RETICENT_RESIDENT": None, **variables}
        env = {name: value for name, value in env.items() if value is not None}
        done = subprocess.run(
            [sys.executable, "-c", COMMAND, *arguments],
            env=env | {"IMPORTED": str(tmp_path / "imported")},
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )
        heavy = {"typer", "pydantic", "psycopg"} & set((tmp_path / "imported").read_text().split())
        assert (not heavy) == is_served, done.stderr
        return Ran(done.returncode, done.stdout, done.stderr)

    return run


@pytest.mark.slow
def test_output_and_status_are_those_of_a_command_that_runs_alone(shell, cli, ana):
    note = ana.remember("Le café ouvre à 8 h \x1b[31m 🙂")
    for arguments in (
        ["recall", "café", "--user", "ana"],
        ["recall", "café", "--user", "nobody"],
        ["context", "When does the café open?", "--user", "ana"],
        ["get", note.id, "--user", "ana", "--json"],
        ["get", note.id, "--user", "ben"],
        ["recall", "café", "--limit", "0"],
        ["recall", "--unknown"],
    ):
        alone = cli.run(*arguments)
        assert shell(*arguments) == (alone.status, alone.out, alone.err)


@pytest.mark.slow
def test_write_is_stored_once_and_logged_as_the_command_lines(shell, store, ana):
    id = shell("remember", "I keep bees", "--user", "ana", "--workflow", "hives").out.strip()

    assert [memory.id for memory in ana.memories()] == [id]
    (row,) = [row for row in store.audit.log().items if row.operation == "remember"]
    assert (row.source, row.workflow) == ("cli", "hives")


def test_what_another_process_forgot_is_not_shown_again(shell, ana):
    note = ana.remember("The gate code is 4411")
    recall = ("recall", "gate code", "--user", "ana")
    assert "4411" in shell(*recall, RETICENT_RESULT_CACHE="true").out

    ana.forget(note.id)

    assert shell(*recall, RETICENT_RESULT_CACHE="true").out == ""


def test_each_command_has_its_own_variables_and_dotenv(shell, ana, tenant, home, tmp_path):
    ana.remember("I keep bees")
    listing = ("list", "--user", "ana")
    assert "bees" in shell(*listing).out
    assert shell(*listing, RETICENT_TENANT=None).out == ""

    (tmp_path / ".env").write_text(f'RETICENT_TENANT={tenant}\nRETICENT_HOME="{home}"\n')

    assert "bees" in shell(*listing, RETICENT_TENANT=None, RETICENT_HOME=None).out
    assert shell(*listing, RETICENT_TENANT="another").out == ""


def test_terminal_gets_no_control_characters(shell, ana):
    ana.remember("Hello \x1b[2J", metadata={"note": "\x9b2J"})
    screen, terminal = os.openpty()
    shell("list", "--user", "ana", stdout=terminal)
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert r"Hello \x1b[2J" in shown


@pytest.mark.slow
def test_command_that_reads_standard_input_runs_by_itself(shell, ana):
    shell("remember", "-", "--user", "ana", stdin="From a pipe", is_served=False)
    assert [memory.text for memory in ana.memories()] == ["From a pipe"]


def test_only_its_owner_can_reach_the_socket(home):
    assert stat.S_IMODE(client.folder_of(home).stat().st_mode) == 0o700


@pytest.mark.slow
def test_first_command_starts_it_a_changed_environment_replaces_it_and_db_stop_ends_it(shell, tmp_path):
    with resident.home_in(tmp_path) as home:
        own = {"RETICENT_HOME": str(home)}
        assert shell("list", is_served=False, **own).status == 0
        assert shell("list", **own).status == 0

        assert shell("list", is_served=False, TZ="Pacific/Chatham", **own).status == 0
        wait_for(
            lambda: (
                client.start(home / "resident", {**os.environ, "TZ": "Pacific/Chatham"})
                and (home / "resident/socket").exists()
            )
        )
        assert shell("list", TZ="Pacific/Chatham", **own).status == 0

        assert shell("db", "stop", is_served=False, **own).err == "Stopped.\n"
        assert not client.stop(home)


@pytest.mark.parametrize("dotenv", [b"RETICENT_RESIDENT=false", b"\xff RETICENT_HOME=x"])
def test_it_is_not_used_if_switched_off_or_if_dotenv_is_unreadable(dotenv, tmp_path):
    assert client.folder_in_use({}) is not None
    (tmp_path / ".env").write_bytes(dotenv)
    assert client.folder_in_use({}) is None


@pytest.fixture
def listener(tmp_path, monkeypatch):
    """A socket in the place of the resident process's."""
    monkeypatch.setenv("RETICENT_HOME", str(tmp_path))
    monkeypatch.setenv("RETICENT_RESIDENT", "true")
    monkeypatch.setattr(client, "start", lambda *_: True)
    (folder := client.folder_of(tmp_path)).mkdir(mode=0o700)
    with socket.socket(socket.AF_UNIX) as listener:
        with protocol.socket_address(folder) as address:
            listener.bind(address)
        listener.listen()
        yield listener


def run_entry(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["reticent", *arguments])
    with pytest.raises(SystemExit) as ended:
        entry.main()
    return ended.value.code


@pytest.mark.usefixtures("cli")
def test_if_it_dies_after_the_request_a_read_runs_again_and_a_write_does_not(listener, ana, monkeypatch):
    def die_twice():
        for _ in range(2):
            with listener.accept()[0] as connection, connection.makefile() as lines:
                connection.sendall(protocol.READY)
                json.loads(lines.readline())

    monkeypatch.setitem(client.run.__kwdefaults__, "wait", 300)
    (thread := threading.Thread(target=die_twice, daemon=True)).start()

    assert run_entry(monkeypatch, "list", "--user", "ana") == 0
    assert "may have taken effect" in run_entry(monkeypatch, "remember", "Once", "--user", "ana")
    thread.join()
    assert list(ana.memories()) == []


@pytest.mark.usefixtures("cli")
@pytest.mark.parametrize("mode", [0o700, 0o777])
def test_busy_process_or_an_open_folder_is_sent_nothing(mode, listener, ana, tmp_path, monkeypatch):
    client.folder_of(tmp_path).chmod(mode)
    monkeypatch.setitem(client.run.__kwdefaults__, "wait", 0.01)

    assert run_entry(monkeypatch, "remember", "Once", "--user", "ana") == 0

    assert [memory.text for memory in ana.memories()] == ["Once"]
    listener.setblocking(False)
    if mode == 0o777:
        with pytest.raises(BlockingIOError):
            listener.accept()
    else:
        with listener.accept()[0] as connection:
            assert connection.recv(1) == b""


def serve_in_a_process(tmp_path, setup):
    """Start a server whose code is a folder of the test's, and whose commands do nothing."""
    (code := tmp_path / "code/resident").mkdir(parents=True)
    (code / "server.py").touch()
    program = f"""
import socket
from pathlib import Path
from reticent.resident import server
server.__file__, server._CHECK_SECONDS = {str(code / "server.py")!r}, 0.01
{setup}
Path("resident").mkdir(0o700)
listener = socket.socket(socket.AF_UNIX)
listener.bind("resident/socket")
listener.listen()
running = server.Server(listener.detach(), Path("resident").absolute())
print(flush=True)
running.serve(lambda: None)
"""
    process = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def test_it_ends_when_idle(tmp_path):
    with serve_in_a_process(tmp_path, "server.IDLE_SECONDS = 0.05") as process:
        assert process.wait() == 0
    assert not (tmp_path / "resident/socket").exists()


def test_it_ends_when_its_home_is_deleted(tmp_path):
    with serve_in_a_process(tmp_path, "") as process:
        shutil.rmtree(tmp_path / "resident")
        assert process.wait() == 0


def test_it_declines_and_ends_after_an_upgrade(tmp_path):
    with serve_in_a_process(tmp_path, "") as process:
        assert client.run(tmp_path / "resident", ["list"], os.environ, wait=300) == 0
        (tmp_path / "code/new.py").touch()
        with pytest.raises(client.NotRun):
            client.run(tmp_path / "resident", ["list"], os.environ, wait=300)
        assert process.wait() == 0
