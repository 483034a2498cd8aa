"""What is particular to WhatsApp."""

import pytest

from reticent.errors import DatabaseDown
from tests.support import postgres
from tests.support.platforms import NUMBER, WHATSAPP_GROUP

CHAT = f"whatsapp:{WHATSAPP_GROUP}"


def test_handshake_echoes_the_challenge_for_the_right_token(whatsapp):
    def shake(token, mode="subscribe"):
        asked = {"hub.mode": mode, "hub.verify_token": token, "hub.challenge": "1158"}
        return whatsapp.server.get("/webhooks/whatsapp", params=asked)

    assert shake("hello").text == "1158"
    assert [shake("héllo").status_code, shake("").status_code, shake("hello", "other").status_code] == [
        403
    ] * 3


def test_batch_is_stored_whole_and_once(store, whatsapp):
    one, two, three = (whatsapp.item("4411", text, WHATSAPP_GROUP) for text in ("One", "Two", "Three"))
    photo = whatsapp.item("4422", None, WHATSAPP_GROUP, type="image", image={"id": "9", "caption": "Four"})
    batch = whatsapp.delivery({"messages": [two, {"id": 3}, one]}, {"messages": [three, photo]})
    assert whatsapp.exchange(batch) == whatsapp.exchange(batch) == ""
    assert [message.text for message in store.scope(chat=CHAT).messages()] == ["One", "Two", "Three", "Four"]


def test_half_done_batch_is_finished_by_its_repeat(whatsapp):
    batch = whatsapp.delivery({"messages": [whatsapp.item(phone, "/help") for phone in ("4411", "4422")]})
    whatsapp.script["send"] = [(503, {})]
    assert whatsapp.post(batch).status_code == 503
    whatsapp.exchange(batch)
    assert [message["to"] for message in whatsapp.sent] == ["+4422", "+4411"]


def test_statuses_and_other_numbers_are_only_acknowledged(store, whatsapp):
    statuses = {"statuses": [{"id": "wamid.1", "status": "read", "recipient_id": "4411"}]}
    other = {"metadata": {"phone_number_id": "2"}, "messages": [whatsapp.item("4411", "Hello")]}
    assert whatsapp.exchange(whatsapp.delivery(statuses, other)) == ""
    assert store.users.list() == []


def test_sender_is_one_person_with_or_without_a_phone_number(store, whatsapp):
    store.users.put("ana", role="employee", aliases=["whatsapp:+4411"])
    whatsapp.say(None, "I have a dog called Rex", from_user_id="GB.77")
    assert (whatsapp.sent[0]["recipient"], "to" in whatsapp.sent[0]) == ("GB.77", False)
    assert "Rex" in whatsapp.say("4411", "/recall dog", from_user_id="GB.77")
    assert whatsapp.say(None, "/whoami", from_user_id="GB.77").startswith("You are ana")
    whatsapp.say("4422", "Hello", from_user_id="GB.88")
    assert store.users.get("whatsapp:+4422").id == "whatsapp:GB.88"


def test_late_original_does_not_undo_an_edit(store, whatsapp):
    original = whatsapp.item("4411", "On Monday", WHATSAPP_GROUP)
    edit = {"original_message_id": original["id"], "message": {"type": "text", "text": {"body": "On Friday"}}}
    whatsapp.say("4411", None, WHATSAPP_GROUP, type="edit", edit=edit)
    whatsapp.exchange(whatsapp.delivery({"messages": [original]}))
    assert [message.text for message in store.scope(chat=CHAT).messages()] == ["On Friday"]


@pytest.mark.slow
def test_group_is_counted_and_follows_joins_and_leaves(store, whatsapp):
    def is_told():
        return "30%" in whatsapp.say("4411", f"@{NUMBER} what is the roof margin?", WHATSAPP_GROUP)

    for name, phone in (("ana", "4411"), ("eli", "4422")):
        store.users.put(name, role="employee", aliases=[f"whatsapp:+{phone}"])
    store.scope().remember("The roof quote leaves us a 30% margin")
    whatsapp.members = {"4411", "4422"}
    assert not is_told()
    whatsapp.exchange(whatsapp.change("added", "4422"))
    joined = whatsapp.change("added", "4433")
    whatsapp.exchange(whatsapp.change("removed", "4433"))
    whatsapp.exchange(joined)
    assert is_told()
    assert (whatsapp.sent[-1]["recipient_type"], whatsapp.sent[-1]["to"]) == ("group", WHATSAPP_GROUP)
    whatsapp.script["group"] = [(200, {"id": WHATSAPP_GROUP})]
    assert not is_told()
    # With only a count, a missed leave and a missed join would cancel out.
    whatsapp.members, whatsapp.shows_members = {"4411", "4499"}, False
    assert not is_told()
    whatsapp.shows_members = True
    assert not is_told()
    assert store.chats.get(CHAT).participants == ["ana"]


@pytest.mark.parametrize("is_late", [False, True])
def test_message_that_its_sender_deletes_is_forgotten(store, whatsapp, is_late):
    whatsapp.say("4411", "The gate is green", WHATSAPP_GROUP)
    original = whatsapp.item("4411", "My PIN is 4411", WHATSAPP_GROUP)
    revoke = {"original_message_id": original["id"]}
    deleted = whatsapp.item("4411", None, WHATSAPP_GROUP, type="revoke", revoke=revoke)
    for item in (deleted, original) if is_late else (original, deleted, original):
        assert whatsapp.exchange(whatsapp.delivery({"messages": [item]})) == ""
    assert [message.text for message in store.scope(chat=CHAT).messages()] == ["The gate is green"]


def test_reply_to_the_bot_is_answered_without_anyones_number(whatsapp):
    whatsapp.members = {"4411", "4422"}
    whatsapp.exchange(
        whatsapp.delivery({"messages": [whatsapp.item("4422", "The gate is green", WHATSAPP_GROUP)]})
    )
    answer = whatsapp.say(
        "4411", "What colour is the gate?", WHATSAPP_GROUP, context={"from": NUMBER, "id": "w"}
    )
    assert answer.startswith("Someone, ")


@pytest.mark.slow
def test_rate_limit_with_status_400_is_tried_again(whatsapp):
    whatsapp.script["send"] = [(400, {"error": {"code": 131056}})]
    assert "/recall" in whatsapp.say("4411", "/help")


@pytest.mark.parametrize("text", ["The code is 4411", "/remember The code is 4411"])
def test_deletion_finds_a_memory_that_was_stored_just_before_a_crash(
    store, whatsapp, monkeypatch, url, tenant, text
):
    def crash(*_, **__):
        raise DatabaseDown("The process is gone.")

    whatsapp.members = {"4411"}
    whatsapp.say("4411", "/remember The gate is green", WHATSAPP_GROUP)
    said = whatsapp.item("4411", text, WHATSAPP_GROUP)
    with monkeypatch.context() as patch:
        patch.setattr("reticent.bots.deliveries.save_progress", crash)
        assert whatsapp.post(whatsapp.delivery({"messages": [said]})).status_code == 503
    postgres.query(url, "UPDATE reticent.bot_messages SET claimed_until = now() WHERE tenant = %s", [tenant])
    whatsapp.say("4411", None, WHATSAPP_GROUP, revoke={"original_message_id": said["id"]})
    whatsapp.exchange(whatsapp.delivery({"messages": [said]}))
    assert [one.text for one in store.scope(chat=CHAT).memories()] == ["The gate is green"]


def test_batchs_later_message_waits_for_one_that_failed_in_its_chat(whatsapp):
    batch = whatsapp.delivery({"messages": [whatsapp.item("4411", text) for text in ("/help", "/whoami")]})
    whatsapp.script["send"] = [(503, {})]
    assert whatsapp.post(batch).status_code == 503
    whatsapp.exchange(batch)
    assert [text.startswith("You are") for text in whatsapp.texts] == [False, True]
