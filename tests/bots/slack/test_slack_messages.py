"""Threads, edits, deletions, markup and spoken requests."""

import pytest

from tests.support import chat_model, texts
from tests.support.slack import ANA, APP, BOT, CHANNEL, ELI

CHAT = f"slack:{CHANNEL}"


def stored(store):
    return texts(store.scope(chat=CHAT).messages())


@pytest.mark.slow
def test_answer_goes_into_the_thread_of_its_question(slack):
    slack.exchange(first := slack.message(ANA, f"<@{BOT}> /help"))
    assert slack.say(ELI, "Thanks", thread_ts=first["ts"], parent_user_id=ANA) == ""
    slack.ask(ELI, "/help", thread_ts=first["ts"], parent_user_id=ANA)
    slack.say(ELI, "And the roof?", thread_ts="1700000000.000100", parent_user_id=BOT)
    slack.whisper(ELI, "Hello")
    threads = [
        (CHANNEL, first["ts"]),
        (CHANNEL, first["ts"]),
        (CHANNEL, "1700000000.000100"),
        ("D0ELI", None),
    ]
    assert [(one["channel"], one.get("thread_ts")) for one in slack.sent] == threads


def test_edit_revises_and_an_earlier_version_changes_nothing(store, slack):
    said = slack.message(ANA, "The gate is green")
    edits = [slack.change(said, text=f"The gate is {colour}") for colour in ("red", "blue")]
    for event in (said, edits[1], edits[0], said, slack.change(said, reply_count=1)):
        slack.exchange(event)
    assert stored(store) == ["The gate is blue"]


@pytest.mark.parametrize("has_replies", [False, True])
@pytest.mark.parametrize(
    ("user", "text"),
    [(ANA, "The code is 4411"), (ANA, f"<@{BOT}> /remember The code is 4411"), (APP, "The code is 4411")],
)
def test_deletion_forgets(slack, user, text, has_replies):
    slack.exchange(said := slack.message(user, text))
    assert "4411" in slack.ask(ELI, "/recall code")
    tombstone = {**slack.change(said, text="This message was deleted.")}
    tombstone["message"] |= {"subtype": "tombstone", "user": "USLACKBOT"}
    for event in (tombstone if has_replies else slack.change(said, "message_deleted"), said):
        assert slack.exchange(event) == ""
    assert slack.ask(ELI, "/recall code") == "I remember nothing about that."


def test_deletion_that_overtakes_its_message_keeps_it_out(store, slack):
    said = slack.message(ANA, "The code is 4411")
    for event in (slack.change(said, "message_deleted"), said):
        slack.exchange(event)
    assert stored(store) == []


def test_deletion_forgets_in_private(slack):
    slack.exchange(said := slack.message(ANA, "My PIN is 9090", "D0ANA"))
    slack.exchange(slack.change(said, "message_deleted"))
    assert "9090" not in slack.whisper(ANA, "/recall PIN")


@pytest.mark.slow
@pytest.mark.parametrize("channel", [CHANNEL, "D0ANA"])
def test_deleting_the_bots_answer_forgets_it_and_not_the_question(slack, restart, margin, channel):
    with chat_model.serving() as model:
        store = restart(llm_url=model.url, llm_model="plain")
        slack.exchange(question := slack.message(ANA, f"<@{BOT}> What is the roof's margin?", channel))
    room = store.scope(chat=CHAT if channel == CHANNEL else f"slack:{ANA}")
    assert [one.role for one in room.messages()] == ["user", "assistant"]
    answer = question | {"user": BOT, "bot_id": "B0BOT", "text": model.says, "ts": slack.sent[-1]["ts"]}

    for _ in range(2):
        slack.exchange(slack.change(answer, "message_deleted"))

    assert [one.role for one in room.messages()] == ["user"]


def test_edit_that_removes_a_files_caption_forgets_it(store, slack):
    slack.exchange(said := slack.message(ANA, "The code is 4411", subtype="file_share"))
    slack.exchange(slack.change(said, text=""))
    assert stored(store) == []


@pytest.mark.slow
def test_channel_keeps_its_memory_under_a_new_id(store, slack):
    slack.exchange(said := slack.message(ANA, "The code is 4411"))
    slack.channels["G0VILLA"] = {**slack.channels.pop(CHANNEL), "id": "G0VILLA"}
    slack.exchange(slack.event("channel_id_changed", old_channel_id=CHANNEL, new_channel_id="G0VILLA"))
    assert "4411" in slack.ask(ELI, "/recall code", "G0VILLA")
    slack.exchange(slack.change({**said, "channel": "G0VILLA"}, "message_deleted"))
    assert stored(store) == []


def test_markup_is_stored_as_shown_and_sent_as_plain_text(store, slack):
    links = "<https://example.com/a?b=1&amp;c=2|the plan>, <mailto:bo@example.com|bo@example.com>"
    slack.say(
        ANA, f"<!here> <@{ELI}> the roof &amp; gate are in <#C0X|works>: {links} &lt;!channel&gt; &amp;lt;"
    )
    assert stored(store) == [
        "@here @Eli the roof & gate are in #works: the plan (https://example.com/a?b=1&c=2), "
        "bo@example.com <!channel> &lt;"
    ]
    assert "&lt;!channel&gt;" in slack.ask(ELI, "/recall roof and gate plan")
    assert [slack.sent[0][name] for name in ("mrkdwn", "unfurl_links", "unfurl_media")] == ["0"] * 3


def test_own_messages_and_notices_are_skipped_and_apps_are_never_answered(store, slack):
    slack.say(BOT, "I remember nothing about that.", bot_id="B0BOT")
    slack.say(ELI, f"<@{ELI}> has joined the channel", subtype="channel_join")
    assert slack.ask(APP, "/help", bot_id="B0APP") == ""
    assert slack.say(None, "/help", subtype="bot_message", bot_id="B0HOOK", username="Builds") == ""
    assert [(one.user, one.speaker) for one in store.scope(chat=CHAT).messages()] == [
        (None, "App"),
        (None, "Builds"),
    ]


@pytest.mark.slow
def test_spoken_request_is_followed_unless_it_is_quoted(slack):
    slack.whisper(ANA, "I take sertraline, my medication for anxiety, every morning.")
    request = "Please forget what I told you about my medication."
    slack.whisper(ANA, f"&gt; {request}")
    assert "sertraline" in slack.whisper(ANA, "/recall sertraline")
    assert slack.whisper(ANA, request).startswith("I have forgotten that.")
    assert "sertraline" not in slack.whisper(ANA, "/recall sertraline")


@pytest.mark.parametrize("words", ["forget that", "/forget"])
def test_in_a_thread_that_means_the_message_above(store, slack, words):
    slack.exchange(root := slack.message(ANA, "Any news?"))
    slack.say(ELI, "I was arrested in 2019.", thread_ts=root["ts"])
    slack.say(ELI, "The roof leaks.")
    slack.ask(ELI, words, thread_ts=root["ts"])
    assert stored(store)[:2] == ["Any news?", "The roof leaks."]


def test_deletion_forgets_the_note_that_the_message_asked_for(slack):
    slack.exchange(said := slack.message(ANA, f"<@{BOT}> remember that the code is 4411"))
    slack.exchange(slack.change(said, "message_deleted"))
    assert "4411" not in slack.ask(ELI, "/recall code")
