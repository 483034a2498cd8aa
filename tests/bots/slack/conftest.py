import pytest

from tests.support import platforms
from tests.support import slack as stand_in


@pytest.fixture
def workspace(monkeypatch):
    # Slack's SDK ignores `no_proxy`.
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)
    # Each event is finished before it is acknowledged, however slow the machine is.
    monkeypatch.setattr("reticent.bots.slack.app._ACK_SECONDS", 120)
    with stand_in.serving() as slack:
        yield slack


@pytest.fixture
def restart(workspace, open_store):
    def start(**settings):
        store = open_store(**{**workspace.settings, **settings})
        platforms.connect(store, workspace)
        return store

    return start


@pytest.fixture
def slack(workspace, store):
    return workspace


@pytest.fixture
def margin(store):
    return store.scope().remember("The roof quote leaves us a 30% margin", visibility="team")
