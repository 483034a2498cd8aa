import psycopg
import pytest

from tests.support import platforms
from tests.support import slack as stand_in


@pytest.fixture
def workspace(monkeypatch, url, tenant):
    # Slack's SDK ignores `no_proxy`.
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("reticent.bots.inbox_worker._POLL_SECONDS", 0.1)
    monkeypatch.setattr("reticent.bots.inbox_worker._MIN_RETRY_SECONDS", 0.1)
    count = "SELECT count(*) FROM reticent.bot_inbox WHERE tenant = %s"
    with stand_in.serving() as slack, psycopg.connect(url, autocommit=True) as connection:
        slack.waiting = lambda: connection.execute(count, [tenant]).fetchone()[0]
        yield slack


@pytest.fixture
def stop(workspace):
    def stop_bot():
        if hasattr(workspace, "app") and hasattr(workspace.app.state, "slack"):
            workspace.app.state.slack.close()

    return stop_bot


@pytest.fixture
def restart(workspace, open_store, stop):
    def start(**settings):
        stop()
        store = open_store(**{**workspace.settings, **settings})
        platforms.connect(store, workspace)
        workspace.app = workspace.server.app
        return store

    yield start
    stop()


@pytest.fixture
def slack(workspace, store):
    return workspace


@pytest.fixture
def environment(slack, url, tenant):
    settings = {**slack.settings, "database_url": url, "tenant": tenant, "serve_jobs": "false"}
    return {f"RETICENT_{name.upper()}": value for name, value in settings.items()}


@pytest.fixture
def margin(store):
    return store.scope().remember("The roof quote leaves us a 30% margin", visibility="team")
