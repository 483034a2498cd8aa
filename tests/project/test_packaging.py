"""Installed outside the checkout, as users would."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from reticent.db import private
from tests.support import ROOT, docs, interfaces

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """A repository of the files as they are now, committed or not."""
    copy = tmp_path / "a checkout"
    ignored = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "node_modules", ".env")
    shutil.copytree(ROOT, copy, ignore=ignored)
    git = ["git", "-C", copy, "-c", "user.name=Tests", "-c", "user.email=tests@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *command)
    return copy


@pytest.fixture
def home(tmp_path):
    yield tmp_path / "home"
    private.stop(tmp_path / "home")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_default_install_runs_the_first_example_and_the_cli(source, checkout, tmp_path, home):
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    wanted = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout)
        (wanted,) = tmp_path.glob("reticent-*.whl")
        assert {"py.typed", "LICENSE"} <= {
            name.rpartition("/")[2] for name in zipfile.ZipFile(wanted).namelist()
        }
    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
    run(*pip, "--python", programs / "python", "install", wanted)
    shutil.rmtree(checkout)
    env = {**os.environ, "RETICENT_HOME": str(home)}
    example = docs.blocks(ROOT / "README.md", "python")[0]

    assert run(programs / "python", "-c", example, env=env).splitlines() == docs.promised_output(example)

    assert "3 May" in run(programs / "reticent", "recall", "roof", "--chat", "owners", env=env)
    assert int(run("du", "-sm", programs.parent).split()[0]) < 400
    for extra, command, more in [
        *[("server", command, {}) for command in ("serve", "start", "dashboard")],
        ("openai", "list", {"RETICENT_EMBEDDER": "m", "RETICENT_EMBEDDER_URL": "http://127.0.0.1:1/v1"}),
    ]:
        done = subprocess.run(
            [programs / "reticent", command], env=env | more, capture_output=True, text=True
        )
        assert f"needs the extra '{extra}'" in done.stderr
        assert "Traceback" not in done.stderr


def test_start_script_goes_from_a_bare_checkout_to_a_server(checkout, home):
    command = [checkout / "scripts/start", "--demo", "--port", "0"]
    with (
        interfaces.running(command, "Ctrl-C", RETICENT_HOME=str(home)) as server,
        interfaces.client(server) as client,
    ):
        assert client.get("/readyz").status_code == 200
        assert "Thursday" in server.log.read_text()
