"""One Hermes, set up by the guide's commands, with a Reticent server and a stand-in model on their own network."""

import os
import shlex
import subprocess
import uuid
from types import SimpleNamespace

import pytest

from reticent import Reticent
from tests.support import ROOT, chat_model, docs, interfaces
from tests.support import hermes as real
from tests.support.n8n import loopback_only


@pytest.fixture(scope="module")
def stage(url, tmp_path_factory):
    real.install()
    home, tenant = tmp_path_factory.mktemp("hermes") / "home", uuid.uuid4().hex
    with (
        loopback_only(),
        interfaces.serving(url) as server,
        chat_model.serving() as model,
        Reticent(database_url=url, tenant=tenant) as store,
    ):
        env = real.create_home(home, model.url, server.address)
        (example,) = docs.blocks(ROOT / "docs/guides/hermes.md", "sh")
        # Each program keeps to its own environment.
        hermes = shlex.join(["env", "-i", *(f"{name}={value}" for name, value in env.items()), "hermes"])
        programs = f'hermes() {{ {hermes} "$@"; }}; reticent() {{ {shlex.join(interfaces.RETICENT)} "$@"; }}'
        guide = subprocess.run(
            ["bash", "-euc", f"{programs}\n{example}"],
            env={
                **os.environ,
                "HERMES_HOME": str(home),
                "RETICENT_DATABASE_URL": url,
                "RETICENT_TENANT": tenant,
            },
            cwd=home.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert guide.returncode == 0, guide.stdout + guide.stderr
        with real.driving(env) as call:
            yield SimpleNamespace(
                call=call,
                model=model,
                store=store,
                server=server,
                home=home,
                example=example,
                printed=guide.stdout,
            )
