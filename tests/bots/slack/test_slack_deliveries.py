"""Events over HTTP and by Socket Mode: signatures, acknowledgements, retries and rate limits."""

import json
import logging
import os
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from reticent.bots.platforms import Platforms
from reticent.bots.slack.app import SlackApp
from reticent.errors import DatabaseDown
from reticent.store import application_of
from tests.support import ROOT, docs, interfaces, texts
from tests.support.interfaces import wait_for
from tests.support.slack import ANA, BOT, CHANNEL, ELI, MANIFEST, SECRET, TOKEN

CHAT, HELP = f"slack:{CHANNEL}", f"<@{BOT}> /help"


def database_is_down(*_, **__):
    raise DatabaseDown("The database did not answer.")


def test_only_a_fresh_request_with_the_right_signature_is_taken(store, slack, restart):
    event = slack.message(ANA, "Hello")
    refused = [
        slack.post(event, secret="another"),
        slack.post(event, age=360),
        slack.server.post("/webhooks/slack"),
    ]
    assert ([each.status_code for each in refused], store.users.list()) == ([403] * 3, [])
    challenge = json.dumps({"type": "url_verification", "challenge": "3eZbrw1a"}).encode()
    assert slack.post(challenge).json() == {"challenge": "3eZbrw1a"}
    restart(slack_secret=None)
    assert slack.post(event).status_code == 404


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"7", b"\xff", b"{}", b'{"type": "event_callback", "event": 7}']
)
def test_body_that_is_no_event_is_refused(slack, body):
    assert 400 <= slack.post(body).status_code < 500


@pytest.mark.parametrize("fields", [{"ts": "soon"}, {"text": 7}, {"user": "a b"}, {"channel": None}])
def test_event_of_an_unknown_shape_is_acknowledged_with_a_warning(store, slack, caplog, fields):
    assert slack.exchange(slack.message(ANA, "Hello") | fields) == ""
    assert ("unknown shape" in caplog.text, store.users.list()) == (True, [])


def test_event_that_fails_or_is_repeated_is_answered_once(slack):
    event, slack.script["chat.postMessage"] = slack.message(ANA, HELP), [slack.error("internal_error")]
    assert [slack.post(event, retry=number).status_code for number in range(3)] == [200] * 3
    slack.exchange(event)
    assert len(slack.sent) == 1


def test_rate_limit_is_waited_out_unless_it_is_long(slack, monkeypatch):
    def limit(seconds):
        return 429, {"ok": False, "error": "ratelimited"}, ("Retry-After", str(seconds))

    waits = []
    monkeypatch.setattr("tenacity.nap.time", type("Time", (), {"sleep": waits.append}))
    slack.script |= {
        "conversations.members": [None, limit(7)],
        "chat.postMessage": [limit(3), None, limit(60)],
    }
    assert ("/recall" in slack.say(ANA, HELP), waits) == (True, [7, 3])
    assert ("/recall" in slack.say(ANA, HELP), waits) == (True, [7, 3])


@pytest.mark.slow
def test_message_is_learnt_where_the_bot_may_not_post(store, slack, caplog):
    slack.script["chat.postMessage"] = [slack.error("restricted_action")]
    assert slack.ask(ANA, "the roof leaks") == ""
    assert texts(store.scope(chat=CHAT).messages()) == ["@Bot the roof leaks"]
    assert "restricted_action" in caplog.text


def test_asker_is_told_once_that_the_database_is_down(store, slack, monkeypatch):
    hello, question = slack.message(ELI, "Hello"), slack.message(ANA, HELP)
    with monkeypatch.context() as patch:
        patch.setattr("reticent.bots.state.transact", database_is_down)
        responses = [
            slack.post(hello),
            slack.post(question),
            slack.post(question, retry=1),
        ]
    assert [each.status_code for each in responses] == [503] * 3
    assert [text[:28] for text in slack.texts] == ["Sorry, I cannot reach my mem"]
    # Slack need not repeat them.
    assert "/recall" in wait_for(lambda: slack.texts[1:])[0]
    assert texts(store.scope(chat=CHAT).messages()) == ["Hello"]


def test_logs_hold_no_token_and_no_text(slack, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "reticent")
    slack.script["chat.postMessage"] = [("hang up", None)]
    event = slack.message(ANA, f"<@{BOT}> /remember zqxword")
    slack.post(event, secret="another"), slack.exchange(event)
    assert "will be tried again" in caplog.text
    assert [word for word in (TOKEN, SECRET, "zqxword") if word in caplog.text] == []


@pytest.mark.slow
def test_socket_mode_acknowledges_only_what_is_recorded_and_reconnects(store, slack, monkeypatch):
    app = SlackApp(store, Platforms(application_of(store).settings))
    question = slack.message(ANA, HELP)
    with closing(app), app.socket_mode():
        socket = slack.sockets.get(timeout=120)
        with monkeypatch.context() as patch:
            patch.setattr("reticent.bots.state.transact", database_is_down)
            slack.push(socket, question)
            wait_for(lambda: slack.texts)
        socket.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
        retry = slack.push(slack.sockets.get(timeout=120), question, retry=1)
        assert slack.acknowledged.get(timeout=120) == retry
        wait_for(lambda: not slack.waiting())
    assert ["/recall" in text for text in slack.texts] == [False, True]


@pytest.mark.parametrize(
    ("setting", "value", "flags"),
    [
        ("TOKEN", "wrong", []),
        ("APP_TOKEN", "wrong", []),
        ("APP_TOKEN", None, []),
        ("SECRET", None, ["--port", 0]),
    ],
)
def test_command_names_the_setting_that_is_wrong(cli, environment, monkeypatch, setting, value, flags):
    for name, each in (environment | {f"RETICENT_SLACK_{setting}": value}).items():
        if each:
            monkeypatch.setenv(name, each)
    ran = cli.run("slack", *flags)
    assert (ran.status != 0, f"RETICENT_SLACK_{setting}" in ran.err) == (True, True)


def test_command_prints_the_manifest(cli):
    assert yaml.safe_load(cli("slack", "--manifest")) == MANIFEST


@pytest.mark.slow
def test_command_takes_events_on_a_port(slack, environment):
    command = [*interfaces.RETICENT, "slack", "--port", "0"]
    with (
        interfaces.running(command, "/webhooks/slack", **environment) as server,
        interfaces.client(server) as client,
    ):
        slack.server = client
        assert slack.post(slack.message(ANA, HELP)).status_code == 200
        assert "/recall" in wait_for(lambda: slack.texts)[0]
        assert client.get("/v1/memories").status_code == 404


@pytest.mark.slow
def test_guides_example_runs_by_socket_mode(slack, environment):
    page = ROOT / "docs/guides/slack.md"
    code = (
        docs.blocks(page, "sh")[0]
        .replace("xoxb-...", TOKEN)
        .replace("xapp-...", slack.settings["slack_app_token"])
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-ec", code.replace("\nreticent slack\n", "\nexec reticent slack\n")]
    [(_, question), (_, answer)] = (
        line.split(": ", 1) for line in docs.blocks(page, "text")[0].splitlines()[:2]
    )
    with interfaces.started(command, **environment, PATH=path) as (process, log):
        interfaces.wait_until_ready(process, log, "listening to the Slack workspace")
        id = slack.push(
            slack.sockets.get(timeout=120), slack.message(ANA, question.replace("@Reticent", f"<@{BOT}>"))
        )
        assert slack.acknowledged.get(timeout=120) == id
        assert answer.split(": ")[1] in wait_for(lambda: slack.texts)[0]
    assert process.returncode == 0
