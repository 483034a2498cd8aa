"""Requests in a bot's chats."""

import pytest

from tests.support import chat_model, texts
from tests.support.platforms import ANA, BEN, ELI, GROUP

PILLS = "I take sertraline, my medication for anxiety, every morning."
FORGET = "Please forget what I told you about my medication."


@pytest.mark.slow
def test_the_bot_says_what_it_did(store, telegram, staff):
    telegram.whisper(ANA, "I'm allergic to peanuts.")
    telegram.whisper(ANA, PILLS)
    assert telegram.whisper(ANA, FORGET).startswith("I have forgotten that.")
    shown = telegram.whisper(ANA, "What do you remember about me?")
    assert "peanuts" in shown
    assert "sertraline" not in shown
    assert telegram.whisper(ANA, "Undo that.") == "I have undone your last request."
    assert PILLS in texts(store.scope(user="ana").memories())


@pytest.mark.slow
def test_forwarded_and_quoted_words_ask_nothing(store, telegram, staff):
    telegram.whisper(ANA, PILLS)
    telegram.whisper(ANA, FORGET, forward_origin={"type": "hidden_user"})
    telegram.whisper(ANA, FORGET, entities=[{"type": "blockquote", "offset": 0, "length": len(FORGET)}])
    assert PILLS in texts(store.scope(user="ana").memories())


@pytest.mark.slow
def test_unaddressed_it_keeps_confidences_aloud_and_pins_nothing(store, telegram, staff):
    assert not telegram.exchange(telegram.message(ANA, "Remember that my gate code is 4711."))
    assert "not to anyone" not in str(telegram.exchange(telegram.message(ANA, "The roof leaks.")))
    said = telegram.exchange(telegram.message(ANA, "I am leaving in May. Don't tell Eli."))
    assert "no one but you" in str(said)
    assert "leaving" not in " ".join(texts(store.scope(user="eli").memories()))


@pytest.mark.slow
def test_in_a_reply_that_means_the_quoted_message(store, telegram, staff):
    first = telegram.message(ELI, "I was arrested in 2019.")
    for update in (first, telegram.message(ELI, "The roof leaks.")):
        telegram.exchange(update)
    telegram.exchange(telegram.message(ELI, "Forget that.", reply_to_message=first["message"]))
    assert texts(store.scope(user="eli").memories(kinds=["message"])) == ["The roof leaks.", "Forget that."]


@pytest.mark.slow
def test_a_model_is_told_and_its_reply_keeps_no_forgotten_value(restart, telegram, staff):
    with chat_model.serving() as model:
        store = restart(llm_url=model.url, llm_model="plain")
        telegram.whisper(ANA, "My locker code is 48213 and it is by the pool.")
        model.says = "48213 is gone."
        assert telegram.whisper(ANA, "Delete the code 48213 from your memory.") == model.says
        assert "I have removed that" in model.prompt
        assert "48213" not in model.prompt + " ".join(texts(store.scope(user="ana").memories()))


@pytest.mark.slow
@pytest.mark.parametrize("words", ["forget that", "@reticent_bot forget that", "keep that between us"])
@pytest.mark.parametrize("is_reply", [False, True])
def test_request_that_overtakes_its_message_still_applies_to_it(store, telegram, staff, words, is_reply):
    secret = telegram.message(ANA, "I was arrested in 2019.")
    request = telegram.message(ANA, words, **({"reply_to_message": secret["message"]} if is_reply else {}))
    telegram.exchange(request)
    assert telegram.exchange(secret)
    store.chats.put(f"telegram:{GROUP}", history="shared")
    telegram.join(BEN)
    assert "2019" not in telegram.say(BEN, "/recall arrested")
    assert ("2019" in telegram.whisper(ANA, "/recall arrested")) == ("keep" in words)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["reply", "message between", "topic", "another sender"])
def test_request_about_something_else_leaves_a_late_message(telegram, staff, case):
    telegram.exchange(other := telegram.message(ANA, "I take sertraline."))
    late = telegram.message(ELI if case == "another sender" else ANA, "The roofers come on 3 May.")
    if case == "message between":
        telegram.say(ANA, "I was arrested in 2019.")
    words = "forget what I said about sertraline" if case == "topic" else "forget that"
    assert telegram.say(ANA, words, **({"reply_to_message": other["message"]} if case == "reply" else {}))
    assert telegram.exchange(late) == ""
    assert "3 May" in telegram.say(ELI, "/recall roofers")


@pytest.mark.slow
def test_message_that_was_taken_back_before_it_came_reaches_no_model(telegram, restart):
    secret = telegram.message(ANA, PILLS, chat=ANA)
    telegram.whisper(ANA, "forget that")
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        assert telegram.exchange(secret).startswith("I have forgotten that.")
