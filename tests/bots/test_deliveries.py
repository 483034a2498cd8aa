"""Secrets, repeats, order, limits and failures."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from reticent.bots.platform_client import split_message
from reticent.server.app import create_app
from reticent.store import application_of
from tests.support import chat_model, platforms
from tests.support.platforms import ANA, ELI, GROUP, SECRET, TOKEN

CHAT = f"telegram:{GROUP}"


def stored(store):
    return [memory.text for memory in store.scope(chat=CHAT).memories(layers=["session"])]


@pytest.mark.slow
def test_whole_server_takes_a_delivery_without_a_key(store, telegram):
    telegram.server = TestClient(create_app(store))
    assert "/recall" in telegram.say(ANA, "/help")


def test_webhooks_do_not_exist_without_their_secrets(telegram, whatsapp, restart):
    restart(telegram_secret=None, whatsapp_secret=None)
    assert telegram.post(telegram.message(ANA, "Hello"), secret="").status_code == 404
    assert whatsapp.post(whatsapp.message("4412", "Hello"), secret="").status_code == 404
    assert (
        whatsapp.server.get("/webhooks/whatsapp?hub.mode=subscribe&hub.verify_token=hello").status_code == 404
    )


@pytest.mark.parametrize("secret", ["", SECRET[:-1], SECRET + "x"])
def test_wrong_secret_stores_nothing(store, telegram, whatsapp, secret):
    assert telegram.post(telegram.message(ANA, "Hello"), secret).status_code == 403
    assert whatsapp.post(whatsapp.message("4412", "Hello"), secret).status_code == 403
    assert store.chats.list() == store.users.list() == []


def test_size_and_signature_are_checked_before_parsing(telegram, whatsapp):
    assert whatsapp.post(b"{", "wrong").status_code == 403
    assert whatsapp.post(b"{").status_code == whatsapp.post(b"[" * 10**5).status_code == 400
    assert whatsapp.post(b" " * 5 * 2**20).status_code == telegram.post(" " * 5 * 2**20).status_code == 413


@pytest.mark.parametrize(
    "odd", [[], None, {"update_id": 1, "poll": {}}, {"update_id": 1, "message": 3}, {"entry": 3}]
)
def test_what_is_no_message_is_acknowledged(store, telegram, whatsapp, odd):
    assert telegram.exchange(odd) == whatsapp.exchange(odd) == ""
    assert store.chats.list() == []


def test_text_that_postgres_cannot_hold_is_still_learnt(store, telegram):
    telegram.say(ANA, "one\0two \ud800")
    assert stored(store) == ["one\ufffdtwo \ufffd"]


def test_repeat_is_not_answered_again_by_another_server(store, telegram, restart):
    question = telegram.message(ANA, "@reticent_bot who fixes the roof?")
    assert telegram.exchange(question)
    restart()
    assert telegram.exchange(question) == ""
    assert len(stored(store)) == 1


@pytest.mark.slow
def test_repeat_during_the_answer_is_put_off(telegram, restart):
    is_asked, may_answer = threading.Event(), threading.Event()
    question = telegram.message(ANA, "@reticent_bot hello")
    with chat_model.serving() as model, ThreadPoolExecutor() as threads:
        model.says = lambda request: is_asked.set() or (may_answer.wait(60) and "Hello")
        restart(llm_url=model.url, llm_model="plain")
        first = threads.submit(telegram.post, question)
        assert is_asked.wait(60)
        restart()
        status = telegram.post(question).status_code
        may_answer.set()
    assert (status, first.result().status_code, telegram.texts) == (503, 200, ["Hello"])


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2, 0, 1), (0, 2, 1)])
@pytest.mark.parametrize("command", ["", "/remember "])
def test_latest_edit_stands_in_any_order(store, telegram, order, command):
    original = telegram.message(ANA, f"{command}On Monday")
    versions = [original, *(telegram.edit(original, f"{command}On {day}") for day in ("Tuesday", "Friday"))]
    for index in order:
        telegram.exchange(versions[index])
    assert [memory.text for memory in store.scope(chat=CHAT).memories()] == ["On Friday"]
    assert len(telegram.sent) == bool(command)


def test_delivery_that_was_not_stored_is_not_acknowledged(store, telegram, restart):
    restart(bot_agent="concierge")
    store.agents.put("concierge", quota=1)
    telegram.say(ANA, "First")
    second = telegram.message(ANA, "Second")
    assert telegram.post(second).status_code == 503
    store.agents.put("concierge", quota=None)
    telegram.exchange(second)
    assert stored(store) == ["First", "Second"]


def test_delivery_is_not_acknowledged_without_the_database(store, telegram):
    store.close()
    assert telegram.post(telegram.message(ANA, "Hello")).status_code == 503


@pytest.mark.parametrize(
    "text", ["word " * 2000, "🏠" * 5000, "a" + "🏠" * 2048, "line\n" * 2000, "x" * 4097]
)
def test_parts_fit_and_lose_nothing(text):
    assert "".join(split_message(text)) == text
    assert max(len(part.encode("utf-16-le")) for part in split_message(text)) <= 2 * 4096


@pytest.mark.slow
def test_long_answer_is_plain_text_and_goes_on_after_a_failure(store, telegram):
    text = "The <b>roof</b> needs *tiles* 🏠. " * 400
    store.scope(user=f"telegram:{ANA}").remember(text)
    question = telegram.message(ANA, "/recall roof tiles", chat=ANA)
    telegram.script["sendMessage"] = [None, telegram.error(502)]
    assert telegram.post(question).status_code == 503
    telegram.exchange(question)
    assert "".join(telegram.texts).count(text) == 1
    assert len(telegram.sent) == 4
    assert not any("parse_mode" in message for message in telegram.sent)


def test_short_rate_limit_is_waited_out_and_a_long_one_is_not_acknowledged(telegram, monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", type("Time", (), {"sleep": waits.append}))
    telegram.script["sendMessage"] = [
        telegram.error(429, retry_after=7),
        None,
        telegram.error(429, retry_after=900),
    ]
    assert "/recall" in telegram.say(ANA, "/help")
    assert telegram.post(telegram.message(ANA, "/help")).status_code == 503
    assert waits == [7]


def test_chat_that_blocked_the_bot_holds_nothing_up(store, telegram):
    telegram.script["sendMessage"] = [telegram.error(403)]
    assert telegram.say(ANA, "@reticent_bot hello") == ""
    assert stored(store) == ["@reticent_bot hello"]


@pytest.mark.slow
def test_logs_and_errors_have_no_token_number_or_text(telegram, whatsapp, caplog):
    caplog.set_level("DEBUG")
    telegram.script = {
        "getChat": [("hang up", None)],
        "sendMessage": [("hang up", None), telegram.error(500), telegram.error(403), telegram.error(401)],
    }
    whatsapp.script["send"] = [(500, {"error": {"message": "447700900123 zqxword"}})]
    responses = [telegram.post(telegram.message(ANA, "/recall zqxword")) for _ in range(5)]
    responses += [whatsapp.post(whatsapp.message("447700900123", text)) for text in ("zqxword", ["zqxword"])]
    assert [response.status_code for response in responses] == [503, 503, 200, 503, 200, 503, 200]
    told = caplog.text + "".join(response.text for response in responses)
    assert "not acknowledged" in told
    assert [word for word in ("zqxtoken", "447700900123", "zqxword", SECRET) if word in told] == []


@pytest.fixture
def polling(cli, telegram, monkeypatch):
    monkeypatch.setenv("RETICENT_TELEGRAM_URL", telegram.url)
    monkeypatch.setenv("RETICENT_TELEGRAM_TOKEN", TOKEN)
    return lambda: cli.run("telegram", "--once")


@pytest.mark.slow
def test_polling_confirms_only_what_it_has_dealt_with(store, telegram, polling):
    telegram.waiting = [
        telegram.message(ELI, "The roofers come on 3 May"),
        telegram.message(ANA, "/recall roofers"),
    ]
    telegram.script["sendMessage"] = [telegram.error(502)]
    assert polling().status != 0
    assert len(telegram.waiting) == 2
    assert polling().status == 0
    assert (telegram.waiting, len(stored(store)), len(telegram.sent)) == ([], 1, 1)
    assert "3 May" in telegram.texts[0]


def test_polling_outlasts_an_outage_and_ends_on_a_bad_token(store, telegram, monkeypatch):
    from reticent import Unavailable
    from reticent.bots.telegram.platform import Telegram

    waits, received = [], []
    monkeypatch.setattr("tenacity.nap.time", type("Time", (), {"sleep": waits.append}))
    telegram.waiting = [update := telegram.message(ANA, "Hello")]
    failures = [telegram.error(502), telegram.error(429, retry_after=60), None, telegram.error(401)]
    telegram.script["getUpdates"] = failures
    with pytest.raises(Unavailable, match="RETICENT_TELEGRAM_TOKEN"):
        Telegram(application_of(store).settings).poll(received.append)
    assert (waits, received) == ([5, 60], [update])


def test_polling_names_the_fix(telegram, polling, monkeypatch):
    telegram.script["getUpdates"] = [telegram.error(409)]
    assert "deleteWebhook" in polling().err
    monkeypatch.delenv("RETICENT_TELEGRAM_TOKEN")
    assert "RETICENT_TELEGRAM_TOKEN" in polling().err
    assert platforms.TOKEN not in polling().err


@pytest.mark.parametrize(
    ("before", "after", "left"),
    [
        ("The code is 4411", "", []),
        ("The code is 4411", "/help", []),
        ("/remember The code is 4411", "/remember", []),
        ("/remember The code is 4411", "Never mind", ["Never mind"]),
    ],
)
def test_edit_that_replaces_a_memory_with_something_else_forgets_it(store, telegram, before, after, left):
    telegram.exchange(original := telegram.message(ANA, before))
    telegram.exchange(telegram.edit(original, after))
    assert [memory.text for memory in store.scope(chat=CHAT).memories()] == left
