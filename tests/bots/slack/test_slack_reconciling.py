"""Deletions and edits reach memory though their events never arrived."""

import queue
from contextlib import closing

import pytest

from reticent.bots.platforms import Platforms
from reticent.bots.slack.app import SlackApp
from reticent.bots.slack.reconciler import Reconciler
from reticent.store import application_of
from tests.support import chat_model, texts
from tests.support.interfaces import wait_for
from tests.support.slack import ANA, APP, BOT, CHANNEL, ELI

pytestmark = pytest.mark.slow

CHAT, DM, DAY = f"slack:{CHANNEL}", "D0ANA", 24 * 3600


def stored(store, chat=CHAT):
    return sorted(texts(store.scope(chat=chat).memories()))


def heard(slack, *arguments, **fields):
    slack.exchange(event := slack.message(*arguments, **fields))
    return event


@pytest.fixture
def passes(stop, monkeypatch):
    """Whether each finished pass was complete."""
    results, check = queue.Queue(), Reconciler._check_channels

    def check_and_report(self, finished):
        results.put(is_complete := check(self, finished))
        return is_complete

    def watch():
        stop()
        monkeypatch.setattr(Reconciler, "_check_channels", check_and_report)
        monkeypatch.setattr("reticent.bots.slack.channel_history._PAUSE_SECONDS", 0)
        return results

    return watch


@pytest.fixture
def come_back(slack, restart, passes):
    def run():
        results = passes()
        restart()
        with slack.server:
            is_complete = results.get(timeout=60)
            wait_for(lambda: not slack.waiting())
        return is_complete

    return run


def test_missed_deletions_are_forgotten_and_the_rest_stays(store, slack, come_back):
    before_the_bot = slack.message(ELI, "An old thread")
    parent, emptied = heard(slack, ANA, "Plans"), heard(slack, ANA, "A caption")
    replaced = heard(slack, ANA, "A parent")
    deleted = [
        heard(slack, ANA, "The code is 4411"),
        heard(slack, APP, "Build 7 failed"),
        heard(slack, ANA, f"<@{BOT}> /remember The safe is 9090"),
        heard(slack, ANA, "My PIN is 1234", DM),
    ]
    for number, thread in enumerate((parent, before_the_bot, replaced)):
        deleted.append(heard(slack, ELI, "Oops", thread_ts=thread["ts"]))
        heard(slack, ELI, f"Reply {number}", thread_ts=thread["ts"])
    heard(slack, ANA, "I like tea", DM)
    for event in deleted:
        slack.change(event, "message_deleted")
    slack.change(emptied, text="")
    next(each for each in slack.history if each["ts"] == replaced["ts"])["subtype"] = "tombstone"
    answers = len(slack.sent)

    assert come_back()
    assert stored(store) == ["Plans", "Reply 0", "Reply 1", "Reply 2"]
    assert texts(store.scope(chat=f"slack:{ANA}").messages()) == ["I like tea"]
    assert len(slack.sent) == answers


def test_missed_edits_revise_once_and_are_not_answered(store, slack, come_back):
    parent = heard(slack, ANA, "The gate is green")
    reply = heard(slack, ELI, "The door is green", thread_ts=parent["ts"])
    note = heard(slack, ANA, f"<@{BOT}> /remember The roof is green")
    private = heard(slack, ANA, "My car is green", DM)
    slack.exchange(slack.change(parent, text="The gate is blue"))
    for event in (parent, reply, note, private):
        slack.change(event, text=event["text"].replace("green", "red"))
    answers = len(slack.sent)

    assert come_back()
    assert come_back()
    versions = {one.text: one.version for one in store.scope(chat=CHAT).memories()}
    assert versions == {"The gate is red": 3, "The door is red": 2, "The roof is red": 2}
    assert texts(store.scope(chat=f"slack:{ANA}").messages()) == ["My car is red"]
    assert len(slack.sent) == answers


def test_missed_deletion_of_an_answer_forgets_it(store, slack, restart, come_back):
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        for model.says in ("In March.", "In April."):
            slack.ask(ANA, "When is the boiler serviced?")
    slack.history.pop()
    assert come_back()
    assert [text for text in stored(store) if text.startswith("In ")] == ["In March."]


@pytest.mark.parametrize(("hides", "kept"), [(True, ["First", "Second"]), (False, ["First"])])
def test_old_message_counts_as_deleted_only_if_an_older_one_is_shown(store, slack, come_back, hides, kept):
    slack.set_clock(-100 * DAY)
    _, second = heard(slack, ANA, "First"), heard(slack, ANA, "Second")
    slack.set_clock(-DAY)
    slack.change(heard(slack, ANA, "Third"), "message_deleted")
    if hides:
        slack.hidden_until = float(second["ts"]) + 10 * DAY
    else:
        slack.change(second, "message_deleted")
    assert come_back()
    assert stored(store) == kept


@pytest.mark.parametrize("method", ["conversations.history", "conversations.replies"])
@pytest.mark.parametrize(
    "code", ["not_in_channel", "channel_not_found", "internal_error", "invalid_auth", None]
)
def test_error_is_not_taken_for_a_deletion_and_holds_up_no_other_channel(
    store, slack, come_back, method, code
):
    slack.change(heard(slack, ANA, "My PIN is 1234", DM), "message_deleted")
    heard(slack, ANA, "The gate is green")
    slack.history.clear()
    slack.script[method] = [slack.error(code) if code else (200, {"ok": True})]
    assert come_back() == (code in ("not_in_channel", "channel_not_found"))
    assert (stored(store), store.scope(chat=f"slack:{ANA}").messages()) == (["The gate is green"], [])


def test_rate_limits_are_waited_out_and_a_failed_pass_is_repeated(store, slack, restart, passes, monkeypatch):
    slack.change(heard(slack, ANA, "The code is 4411"), "message_deleted")
    results = passes()
    monkeypatch.setattr("reticent.bots.slack.reconciler._RETRY_SECONDS", 0.05)
    slack.script["conversations.history"] = [slack.error("internal_error"), slack.error("ratelimited")]
    restart()
    with slack.server:
        assert [results.get(timeout=60) for _ in range(2)] == [False, True]
    assert stored(store) == []


def test_channel_is_checked_under_its_new_id(store, slack, come_back):
    slack.create("G0OLD", ANA, ELI, is_private=True)
    said = [heard(slack, ANA, text, "G0OLD") for text in ("The code is 4411", "The gate is green")]
    slack.channels["C0OLD"] = slack.channels.pop("G0OLD") | {"id": "C0OLD"}
    slack.exchange(slack.event("channel_id_changed", old_channel_id="G0OLD", new_channel_id="C0OLD"))
    slack.history = [said[1] | {"channel": "C0OLD"}]
    assert come_back()
    assert stored(store, "slack:G0OLD") == ["The gate is green"]


def test_reconnection_starts_a_pass(store, slack, passes):
    said = heard(slack, ANA, "The code is 4411")
    results = passes()
    with closing(SlackApp(store, Platforms(application_of(store).settings))) as app:
        assert results.get(timeout=60)
        with app.socket_mode():
            assert results.get(timeout=60)
            assert stored(store) == ["The code is 4411"]
            slack.change(said, "message_deleted")
            slack.sockets.get(timeout=60).send('{"type": "disconnect", "reason": "refresh_requested"}')
            assert results.get(timeout=60)
    assert stored(store) == []
