"""A group's memory is told only to those whom the platform confirms at the time."""

import re

import pytest

from tests.support import chat_model
from tests.support.platforms import ANA, BEN, ELI, GROUP, SUPERGROUP, WHATSAPP_GROUP, ZOE

CHAT = f"telegram:{GROUP}"


@pytest.fixture
def plumber(telegram, staff):
    telegram.say(ANA, "The plumber comes on Tuesday")


@pytest.mark.parametrize("question", ["/recall plumber", "When does the plumber come?"])
def test_member_whose_leave_never_arrived_hears_nothing_in_private(store, telegram, plumber, question):
    assert "Tuesday" in telegram.whisper(ELI, question)
    telegram.members.remove(ELI)
    assert "Tuesday" not in telegram.whisper(ELI, question)
    assert store.chats.get(CHAT).participants == ["ana"]


@pytest.mark.slow
def test_model_is_not_shown_a_group_that_is_not_confirmed(telegram, plumber, restart):
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        telegram.script["getChatMember"] = [(500, {})]
        telegram.whisper(ELI, "When does the plumber come?")
        assert "Tuesday" not in model.prompt
        telegram.whisper(ELI, "When does the plumber come?")
        assert "Tuesday" in model.prompt


@pytest.mark.slow
@pytest.mark.parametrize("method", ["getChat", "getChatMember"])
@pytest.mark.parametrize("failure", [(500, {}), (403, {}), (200, {"ok": True})])
def test_unconfirmed_group_is_left_out_of_that_answer_only(store, telegram, plumber, method, failure):
    store.chats.put("on-the-web", participants=["eli", "max"])
    store.scope(user="max", chat="on-the-web").remember("The plumber costs 90", visibility="chat")
    telegram.whisper(ELI, "My plumber is called Bo")
    telegram.script[method] = [failure]
    answer = telegram.whisper(ELI, "/recall plumber")
    assert ("Tuesday" in answer, "costs 90" in answer, "called Bo" in answer) == (False, True, True)
    assert "Tuesday" in telegram.whisper(ELI, "/recall plumber")


@pytest.mark.slow
def test_supergroup_is_asked_at_its_new_address(telegram, plumber):
    telegram.say(ANA, migrate_to_chat_id=SUPERGROUP)
    answer, asked = telegram.answer, []
    telegram.answer = lambda path, headers, body: asked.append(body["chat_id"]) or answer(path, headers, body)
    assert "Tuesday" in telegram.whisper(ELI, "/recall plumber")
    assert set(asked) == {SUPERGROUP, ELI}


@pytest.mark.slow
def test_commenter_who_is_no_member_is_learnt_from_but_never_joins(store, telegram, staff):
    chat, telegram.about = f"telegram:{SUPERGROUP}", {"linked_chat_id": -1009}
    telegram.exchange(comment := telegram.message(BEN, "Nice post", SUPERGROUP))
    telegram.say(ANA, "The plumber comes on Tuesday", SUPERGROUP)
    assert store.chats.get(chat).participants == ["ana"]
    assert "Tuesday" not in telegram.whisper(BEN, "/recall plumber")
    assert [one.user for one in store.scope(chat=chat).messages()] == [f"telegram:{BEN}", "ana"]
    assert "only from members" in telegram.say(BEN, "/remember this", SUPERGROUP)
    assert telegram.say(BEN, "/forget", SUPERGROUP, reply_to_message=comment["message"]) == "Forgotten."


@pytest.mark.slow
def test_group_on_a_linked_platform_is_confirmed_too(store, telegram, whatsapp, plumber, restart):
    whatsapp.say("4422", re.search(r"LINK[-\w]+", telegram.whisper(ELI, "/link"))[0])
    whatsapp.members = {"4411", "4422"}
    whatsapp.say("4422", "The roofer comes on Friday", WHATSAPP_GROUP)
    assert "Friday" in telegram.whisper(ELI, "/recall roofer")
    whatsapp.shows_members = False
    assert "Friday" not in telegram.whisper(ELI, "/recall roofer")
    whatsapp.shows_members = True
    restart(whatsapp_token=None)
    assert "Friday" not in telegram.whisper(ELI, "/recall roofer")
    restart()
    assert "Tuesday" in whatsapp.say("4422", "/recall plumber")
    telegram.members.remove(ELI)
    assert "Tuesday" not in whatsapp.say("4422", "/recall plumber")


def test_group_of_one_does_not_hear_private_memories(telegram):
    telegram.whisper(ANA, "/remember I am allergic to walnuts")
    assert "walnuts" not in telegram.say(ANA, "/recall allergic")


@pytest.mark.slow
def test_answer_is_withheld_from_someone_who_joins_while_the_model_writes(telegram, staff, restart):
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        model.says = lambda request: telegram.members.add(ZOE) or "It is 30%."
        assert telegram.say(ANA, "@reticent_bot what is the roof margin?") == "I remember nothing about that."
        assert "30% margin" in model.prompt


def test_group_that_joins_a_community_has_strangers_at_once(store, telegram, staff):
    telegram.say(ANA, "/recall roof")
    assert not store.chats.get(CHAT).strangers
    telegram.say(ANA, community_chat_added={"community": {"id": 5, "name": "Builders"}})
    assert store.chats.get(CHAT).strangers
