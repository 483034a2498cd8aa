"""Who is taken to be listening, and what they are told."""

from datetime import UTC, datetime, timedelta

import pytest

from reticent.bots import rooms
from reticent.bots.state import EventState
from tests.support import chat_model, postgres
from tests.support.platforms import ANA, BEN, BOT, ELI, GROUP, ZOE

CHAT, SUPERGROUP = f"telegram:{GROUP}", -1001234567890
ASKING = ["/recall roof margin", "@reticent_bot what is the roof margin?"]


@pytest.mark.slow
def test_bot_learns_in_silence_and_answers_with_speaker_and_date(store, telegram, staff):
    assert telegram.say(ELI, "The plumber comes on Tuesday") == ""
    [learnt] = store.scope(chat=CHAT).messages()
    assert learnt.user == "eli"
    telegram.say(ELI, "@reticent_bot does the plumber come?")
    answer = telegram.say(ANA, "When does the plumber come, @Reticent_Bot?")
    assert answer == f"Eli, {learnt.valid_from:%Y-%m-%d}: The plumber comes on Tuesday\n{learnt.id}"
    assert [message.role for message in store.scope(chat=CHAT).messages()] == ["user"] * 3


@pytest.mark.slow
def test_only_what_is_meant_for_this_bot_is_answered(telegram):
    quoted = {"message_id": 900, "from": BOT}
    assert telegram.say(ANA, "And the roof?", reply_to_message=quoted) == "I remember nothing about that."
    assert telegram.say(ANA, "/recall@reticent_bot volcanoes") == "I remember nothing about that."
    assert telegram.say(ANA, "Hello", reply_to_message={**quoted, "forum_topic_created": {}}) == ""
    assert telegram.say(ANA, "/help", forward_origin={"type": "hidden_user"}) == ""
    for text in ("/recall@other_bot roof", "@reticent_bot2 roof", "mail me@reticent_bot.org", "/dice"):
        assert telegram.say(ANA, text) == ""


@pytest.mark.slow
@pytest.mark.parametrize("question", ASKING)
def test_group_is_counted_before_every_answer(store, telegram, staff, question):
    assert "30%" in telegram.say(ANA, question)
    telegram.members.add(ZOE)
    assert "30%" not in telegram.say(ANA, question)
    assert store.chats.get(CHAT).strangers
    telegram.members.remove(ZOE)
    assert "30%" in telegram.say(ANA, question)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["getChat", "getChatMemberCount", "getChatMember"])
@pytest.mark.parametrize("failure", [(500, {}), (400, {}), (200, {"ok": True}), ("hang up", None)])
def test_failed_count_means_strangers(telegram, staff, method, failure):
    assert "30%" in telegram.say(ANA, ASKING[0])
    telegram.script[method] = [failure]
    assert telegram.say(ANA, ASKING[0]) == "I remember nothing about that."


def test_unseen_swap_with_an_equal_count_is_noticed(store, telegram, staff):
    telegram.members = {ANA, ZOE}
    assert "30%" not in telegram.say(ANA, ASKING[0])
    assert store.chats.get(CHAT).participants == ["ana"]


@pytest.mark.parametrize(
    "about",
    [
        {"username": "villa"},
        {"active_usernames": ["villa"]},
        {"linked_chat_id": -1009},
        {"community": {"id": 5, "name": "Builders"}},
        {"location": {"location": {"latitude": 38.7, "longitude": -9.1}, "address": "Lisbon"}},
        {"join_by_request": True},
        {"is_direct_messages": True},
        {"parent_chat": {"id": -1009, "type": "channel"}},
    ],
)
def test_group_that_outsiders_can_read_has_strangers(telegram, staff, about):
    telegram.about = about
    assert "30%" not in telegram.say(ANA, ASKING[0])


def test_slow_count_does_not_overrule_a_later_one(store, staff):
    state = EventState(store)
    began, people = state.run(rooms.participants, CHAT)
    state.run(rooms.apply_member_check, CHAT, [], None, state.run(rooms.participants, CHAT)[0])
    state.run(rooms.apply_member_check, CHAT, [], set(people), began)
    assert store.chats.get(CHAT).strangers


@pytest.mark.slow
def test_with_strangers_the_bot_still_learns_and_tells_the_chats_own(telegram, staff):
    telegram.members.add(ZOE)
    telegram.say(ANA, ASKING[0])
    telegram.say(ELI, "The roof quote came today")
    answer = telegram.say(ANA, "/recall roof quote")
    assert ("came today" in answer, "30%" in answer) == (True, False)


@pytest.mark.slow
def test_client_narrows_the_room_until_they_leave(telegram, staff):
    telegram.join(BEN)
    assert "30%" not in telegram.say(ANA, ASKING[0])
    telegram.members.remove(BEN)
    telegram.say(BEN, left_chat_member=telegram.user(BEN))
    assert "30%" in telegram.say(ANA, ASKING[0])


@pytest.mark.slow
def test_late_join_or_message_does_not_undo_a_leave(store, telegram, staff):
    joined, said = telegram.status(BEN, "member"), telegram.message(BEN, "Goodbye")
    for update in (telegram.status(BEN, "kicked"), joined, said):
        telegram.exchange(update)
    assert store.chats.get(CHAT).participants == ["ana", "eli"]
    assert [message.user for message in store.scope(chat=CHAT).messages()] == [f"telegram:{BEN}"]
    left, back = telegram.status(ELI, "left"), telegram.status(ELI, "member")
    for update in (back, left):
        telegram.exchange(update)
    assert "eli" in store.chats.get(CHAT).participants


def test_leave_still_stands_after_a_merge(store, telegram, staff):
    joined = telegram.status(BEN, "member")
    telegram.exchange(telegram.status(BEN, "left"))
    store.users.merge(f"telegram:{BEN}", "max")
    telegram.exchange(joined)
    assert store.chats.get(CHAT).participants == ["ana", "eli"]


def test_sender_chat_is_no_person(store, telegram, staff):
    anonymous = {"sender_chat": telegram.chat(GROUP)}
    telegram.say(ZOE, "The gate is green", **anonymous)
    assert [(one.user, one.speaker) for one in store.scope(chat=CHAT).messages()] == [(None, "Villa")]
    assert "30%" not in telegram.say(ANA, ASKING[0], **anonymous)
    for command in ("/remember this", f"/forget {staff.id}", "/project villa"):
        assert telegram.say(ANA, command, **anonymous).startswith("Sorry")
    assert [user.id for user in store.users] == ["ana", "eli", "max"]


@pytest.mark.slow
@pytest.mark.parametrize("is_late", [False, True])
def test_supergroup_keeps_the_memory(store, telegram, staff, is_late):
    store.projects.put("villa")
    store.chats.put(CHAT, project="villa")
    telegram.say(ELI, "The plumber comes on Tuesday", message_id=500)
    news = [
        telegram.message(ANA, migrate_to_chat_id=SUPERGROUP),
        telegram.message(ANA, chat=SUPERGROUP, migrate_from_chat_id=GROUP),
    ]
    said = [telegram.message(ELI, "The plumber costs 90", chat=SUPERGROUP, message_id=500)]
    for update in (said + news + said) if is_late else (news + said):
        telegram.exchange(update)
    answer = telegram.say(ANA, "/recall plumber", chat=SUPERGROUP)
    assert ("Tuesday" in answer, "costs 90" in answer, telegram.sent[-1]["chat_id"]) == (
        True,
        True,
        SUPERGROUP,
    )
    assert [(chat.id, chat.project) for chat in store.chats] == [(CHAT, "villa")]
    assert len(store.scope(chat=CHAT).messages()) == 2
    assert store.debug.drift(full=True).findings == []


def test_hold_on_a_supergroup_covers_what_its_group_had_said(store, telegram, staff):
    note = store.scope(chat=CHAT).remember("For today", expires_at=datetime.now(UTC) + timedelta(days=1))
    telegram.say(ELI, "Hello", chat=SUPERGROUP)
    store.privacy.hold(chat=f"telegram:{SUPERGROUP}", reason="Case 7")
    telegram.exchange(telegram.message(ANA, migrate_to_chat_id=SUPERGROUP))
    lapse = "SELECT lapses_at FROM reticent.memories WHERE id = %s"
    assert postgres.value(store.database_url, lapse, [note.id]) is None


@pytest.mark.slow
def test_private_words_stay_out_of_the_group(telegram, staff):
    telegram.whisper(ANA, "I am allergic to walnuts")
    assert "walnuts" in telegram.whisper(ANA, "What am I allergic to?")
    assert "walnuts" not in telegram.say(ANA, "/recall allergic") + telegram.whisper(ELI, "/recall allergic")


@pytest.mark.slow
def test_models_answer_is_stored_once_and_rests_on_its_sources(store, telegram, staff, restart):
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        model.says = "It is 30%."
        assert telegram.say(ANA, ASKING[1]) == "It is 30%."
        assert ("30% margin" in model.prompt, model.prompt.count("what is the roof margin")) == (True, 1)
        question, answer = store.scope(chat=CHAT).messages()
        assert (question.text, answer.derived_from) == (ASKING[1], [staff.id])
        telegram.members.add(ZOE)
        telegram.say(ANA, ASKING[1])
        assert "30%" not in model.prompt


@pytest.mark.slow
def test_answer_goes_with_its_question(store, telegram, staff, restart):
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        telegram.say(ANA, ASKING[1])
        question, _ = store.scope(chat=CHAT).messages()

        assert telegram.say(ANA, f"/forget {question.id}") == "Forgotten, with 1 memory that came from it."
        assert store.scope(chat=CHAT).messages() == []


@pytest.mark.slow
def test_memories_answer_when_the_model_fails(telegram, staff, restart):
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        model.by_model["plain"] = 400
        assert staff.text in telegram.say(ANA, ASKING[1])
