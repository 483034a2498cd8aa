"""These tests run servers of their own, and never the shared one."""

import socket

import pytest

from reticent.db.private import ensure_running, stop
from tests.db.private_server.running import AWKWARD, open_folder


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    """One home for most tests, with an awkward name, below folders that only its owner can enter."""
    home = tmp_path_factory.mktemp("private") / AWKWARD
    yield home
    stop(home)


@pytest.fixture
def url(shared_home):
    return ensure_running(shared_home)


@pytest.fixture
def home():
    with open_folder() as folder:
        yield folder / "home"
        stop(folder / "home")


@pytest.fixture
def offline():
    """Variables that send every download to a port of ours that refuses it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        names = {"https_proxy": proxy, "http_proxy": proxy, "all_proxy": proxy, "no_proxy": ""}
        yield names | {name.upper(): setting for name, setting in names.items()}
