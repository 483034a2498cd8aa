"""An acknowledged event is finished once and in order, whatever happens to the process that took it."""

import threading

import pytest
from fastapi.testclient import TestClient

from reticent.bots.inbox_worker import InboxWorker
from reticent.server.app import create_app
from tests.support import chat_model, interfaces, platforms, postgres, texts
from tests.support.interfaces import wait_for
from tests.support.slack import ANA, BOT, CHANNEL, ELI

CHAT, DM = f"slack:{CHANNEL}", "D0ANA"


def stored(store, chat=CHAT):
    return texts(store.scope(chat=chat).messages())


@pytest.fixture
def acknowledge_only(slack, restart, stop, monkeypatch):
    """Deliver events to a server that stops before it starts on any."""

    def deliver(*events):
        with monkeypatch.context() as patch:
            patch.setattr(InboxWorker, "_lease_chats", lambda self: None)
            restart()
            assert {slack.post(event).status_code for event in events} == {200}
            stop()

    return deliver


@pytest.fixture
def resume(slack, restart):
    """Start a server, which gets no delivery, and wait until it has emptied the inbox."""

    def run():
        restart()
        with slack.server:
            wait_for(lambda: not slack.waiting())

    return run


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "fatal"), [("socket", 0), ("http", 3)])
def test_killed_bot_finishes_what_it_acknowledged(store, slack, stop, environment, url, tenant, mode, fatal):
    slack.exchange(code := slack.message(ANA, "The code is 4411", DM))
    stop()
    events = [
        slack.message(ANA, "When does the plumber come?", DM),
        slack.change(code, "message_deleted"),
        slack.message(ANA, "I was arrested in 2019.", DM),
        slack.message(ANA, "forget that", DM),
        slack.message(ANA, "The gate is green", DM),
    ]
    is_asked, is_killed = threading.Event(), threading.Event()

    def answer(request):
        if "response_format" not in request and events[fatal]["text"] in request["messages"][-1]["content"]:
            is_asked.set()
            is_killed.wait(300)
        return "Noted."

    command = [*interfaces.RETICENT, "slack", *(["--port", "0"] if mode == "http" else [])]
    with chat_model.serving() as model:
        model.says = answer
        environment |= {"RETICENT_LLM_URL": model.url, "RETICENT_LLM_MODEL": "plain"}
        with interfaces.started(command, **environment) as (process, log):
            if mode == "http":
                address = interfaces.wait_until_ready(process, log, r"http://[\d.:]+(?=/webhooks)")
                with interfaces.client(interfaces.Server(address, process, log)) as slack.server:
                    assert {slack.post(event).status_code for event in events} == {200}
            else:
                socket = slack.sockets.get(timeout=300)
                for event in events:
                    assert slack.push(socket, event) == slack.acknowledged.get(timeout=120)
            assert is_asked.wait(120)
            process.kill()
        is_killed.set()
        assert slack.waiting() == 5 - fatal
        # Half a minute passes.
        postgres.query(url, "UPDATE reticent.bot_inbox SET leased_until = now() WHERE tenant = %s", [tenant])
        with interfaces.started(command, **environment):
            wait_for(lambda: not slack.waiting(), 240)
    said = [one.text for one in store.scope(chat=f"slack:{ANA}").messages() if one.role == "user"]
    assert said == ["When does the plumber come?", "forget that", "The gate is green"]
    assert len(slack.sent) == 1 + 4


@pytest.mark.slow
def test_every_kind_of_event_is_finished_after_a_restart(store, slack, acknowledge_only, resume):
    slack.exchange(gate := slack.message(ANA, "The gate is green"))
    slack.exchange(code := slack.message(ANA, "The code is 4411"))
    withdrawn = slack.message(ELI, "I resign")
    slack.change(withdrawn, "message_deleted")
    slack.channels[CHANNEL]["members"].remove(ELI)
    acknowledge_only(
        withdrawn,
        slack.change(gate, text="The gate is red"),
        slack.change(code, "message_deleted"),
        slack.message(ANA, "It needs oil", thread_ts=gate["ts"]),
        slack.message(ANA, f"<@{BOT}> /help", thread_ts=gate["ts"]),
        slack.event("member_left_channel", channel=CHANNEL, user=ELI),
    )
    resume()
    assert stored(store) == ["The gate is red", "It needs oil"]
    assert [one["thread_ts"] for one in slack.sent] == [gate["ts"]]
    assert store.chats.get(CHAT).participants == [f"slack:{ANA}"]


def test_inbox_holds_no_text_and_is_no_other_tenants(slack, acknowledge_only, open_store, url, tenant):
    said = slack.message(ANA, "My zqxword", username="zqxword", blocks=[{"text": "zqxword"}])
    acknowledge_only(said, slack.change(said, text="A zqxword"), slack.change(said, "message_deleted"))
    assert "zqxword" not in platforms.everything(url, tenant)
    other = open_store(**slack.settings, tenant=f"{tenant}-other")
    platforms.connect(other, slack)
    with slack.server:
        slack.post(slack.message(ELI, "Hello"))
        assert wait_for(lambda: other.chats.list() and stored(other)) == ["Hello"]
    assert slack.waiting() == 3


@pytest.mark.parametrize(("subject", "left"), [({"user": "ana"}, 1), ({"chat": CHAT}, 1)])
def test_erasure_takes_the_subjects_entries(store, slack, acknowledge_only, subject, left):
    store.users.put("ana", role="employee", aliases=[f"slack:{ANA}"])
    slack.say(ANA, "Hello")
    acknowledge_only(slack.message(ANA, "One"), slack.message(ELI, "Two"), slack.message(ANA, "Three", DM))
    assert store.privacy.preview(**subject).tables["bot_inbox"] == 2
    assert store.privacy.receipt(store.privacy.erase(**subject, immediately=True).id).complete
    assert slack.waiting() == left


def test_message_in_a_channel_that_the_bot_has_lost_is_skipped_aloud(slack, acknowledge_only, resume, caplog):
    acknowledge_only(slack.message(ANA, "Hello"))
    del slack.channels[CHANNEL]
    resume()
    assert "may no longer read it" in caplog.text


@pytest.mark.slow
def test_failing_event_holds_up_its_own_chat_but_no_deletion(store, slack, url, tenant):
    slack.exchange(code := slack.message(ANA, "The code is 4411"))
    slack.script["chat.postMessage"] = [(500, {})] * 10_000
    for event in (
        slack.message(ANA, f"<@{BOT}> /help"),
        slack.message(ANA, "The gate is green"),
        slack.change(code, "message_deleted"),
    ):
        slack.post(event)
    slack.create("C0OTHER", ANA, ELI, is_private=True)
    slack.post(slack.message(ELI, "Elsewhere", "C0OTHER"))
    wait_for(lambda: slack.waiting() == 2)
    assert (stored(store), stored(store, "slack:C0OTHER")) == ([], ["Elsewhere"])

    later = "UPDATE reticent.bot_inbox SET failed_at = failed_at - interval '5 minutes' WHERE tenant = %s"
    wait_for(lambda: postgres.query(url, f"{later} AND failed_at IS NOT NULL RETURNING id", [tenant]))
    wait_for(lambda: slack.waiting() == 1)
    assert stored(store) == ["The gate is green"]


@pytest.mark.slow
def test_two_servers_take_one_chats_events_in_order(store, slack, open_store):
    first = slack.server
    platforms.connect(open_store(**slack.settings), slack)
    with slack.server as second:
        for number in range(10):
            slack.server = (first, second)[number % 2]
            slack.post(slack.message(ANA, f"<@{BOT}> /remember Step {number}"))
        wait_for(lambda: not slack.waiting())
    room = store.scope(chat=CHAT)
    assert [room.get(text.split()[-1]).text for text in slack.texts] == [f"Step {each}" for each in range(10)]


@pytest.mark.slow
def test_whole_server_resumes_the_inbox_at_its_start(store, slack, acknowledge_only):
    acknowledge_only(slack.message(ANA, "The gate is green"))
    with TestClient(create_app(store)):
        wait_for(lambda: not slack.waiting())
    assert stored(store) == ["The gate is green"]
