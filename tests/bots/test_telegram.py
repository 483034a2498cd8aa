"""Telegram's special messages, in the shapes of Bot API 10.3."""

from pathlib import Path

import psycopg
import pytest

from reticent import db
from reticent.bots import rooms
from reticent.bots.state import EventState
from tests.support import chat_model, postgres
from tests.support.platforms import ANA, BEN, DIRECT, ELI, GROUP, ZOE, everything

CHAT = f"telegram:{GROUP}"


@pytest.mark.slow
def test_each_direct_messages_topic_is_a_room_of_its_own(store, telegram, staff):
    telegram.direct(BEN, "My order number is 7788")
    assert "7788" not in telegram.direct(ZOE, "/recall order number")
    assert "7788" not in telegram.whisper(ZOE, "/recall order number")
    assert "7788" in telegram.whisper(BEN, "/recall order number")
    assert "7788" in telegram.direct(BEN, "/recall order number")
    assert (telegram.sent[-1]["chat_id"], telegram.sent[-1]["direct_messages_topic_id"]) == (DIRECT, BEN)


@pytest.mark.slow
def test_channels_admins_are_strangers_in_a_topic(store, telegram, staff):
    telegram.whisper(ANA, "/remember The roof is my private worry")
    assert telegram.direct(ANA, "/recall roof") == "I remember nothing about that."
    telegram.direct(ANA, "My order number is 7788")
    telegram.direct(ELI, "We will send it today", subscriber=ANA)
    assert "7788" not in telegram.whisper(ELI, "/recall order number")


def test_room_that_subscribers_once_shared_is_closed(store, telegram):
    chat = EventState(store).run(rooms.chat_at, f"telegram:{DIRECT}")
    store.chats.put(chat, participants=[f"telegram:{ANA}", f"telegram:{BEN}"])
    store.scope(user=f"telegram:{BEN}", chat=chat).add_messages([{"content": "My order number is 7788"}])
    assert "7788" not in telegram.whisper(ANA, "/recall order number")
    telegram.direct(ZOE, "Hello")
    assert store.chats.get(chat).participants == []


def test_topic_does_not_name_its_erased_subscriber(store, telegram, url, tenant):
    telegram.direct(BEN, "My order number is 7788")
    store.privacy.erase(user=f"telegram:{BEN}", immediately=True)
    assert f":{BEN}" not in everything(url, tenant)


@pytest.mark.slow
def test_ephemeral_commands_are_private_and_each_is_answered_once(store, telegram, staff):
    updates = [
        telegram.ephemeral(ANA, "/remember I am allergic to walnuts"),
        telegram.ephemeral(ELI, "/recall allergic"),
        telegram.ephemeral(ANA, "/recall allergic"),
    ]
    answers = [telegram.exchange(update) for update in (*updates, *updates)]
    assert [bool(answer) for answer in answers] == [True] * 3 + [False] * 3
    assert ("walnuts" in answers[1], "walnuts" in answers[2]) == (False, True)
    assert [(one["chat_id"], one["receiver_user_id"]) for one in telegram.sent] == [
        (GROUP, user) for user in (ANA, ELI, ANA)
    ]
    telegram.exchange(telegram.ephemeral(ANA, "/unknown My PIN is 9090"))
    assert store.scope(chat=CHAT).messages() == []
    assert "walnuts" not in telegram.say(ANA, "/recall allergic")


def test_answer_too_late_to_be_ephemeral_goes_to_the_private_chat(telegram, staff):
    telegram.script["sendMessage"] = [telegram.error(400)]
    assert "30%" in telegram.exchange(telegram.ephemeral(ANA, "/recall roof"))
    assert "30%" in telegram.say(ANA, "/recall roof", message_id=0)
    assert [one["chat_id"] for one in telegram.sent] == [ANA, ANA]


def test_rich_message_is_learnt_and_can_address_the_bot(store, telegram, staff):
    def paragraph(*text):
        return {"type": "paragraph", "text": list(text)}

    link = {"type": "url", "text": {"type": "bold", "text": "Tuesday"}, "url": "https://example.com"}
    items = [
        {"label": "1.", "blocks": [paragraph("Tiles")]},
        {"label": "2.", "blocks": [paragraph("Pipes")], "has_checkbox": True, "is_checked": True},
    ]
    blocks = [
        {"type": "heading", "size": 1, "text": "Works"},
        paragraph("The plumber comes on ", link),
        {"type": "details", "summary": "Tasks", "blocks": [{"type": "list", "items": items}]},
        {"type": "table", "cells": [[{"text": "Pipes"}, {}, {"text": "90"}]], "caption": "Costs"},
    ]
    assert telegram.say(ELI, rich_message={"blocks": blocks}) == ""
    [learnt] = store.scope(chat=CHAT).messages()
    assert learnt.text == (
        "Works\nThe plumber comes on Tuesday (https://example.com)\nTasks\n1. Tiles\n[x] Pipes\nPipes |  | 90\nCosts"
    )
    mention = {"type": "mention", "text": "@reticent_bot", "username": "reticent_bot"}
    question = {"blocks": [paragraph(mention, " when does the plumber come?")]}
    assert "Tuesday" in telegram.say(ANA, rich_message=question)


def test_polls_and_checklists_are_learnt(store, telegram, staff):
    telegram.say(ELI, poll={"question": "Which day?", "options": [{"text": "Monday"}, {"text": "Friday"}]})
    telegram.say(ELI, checklist={"title": "Shopping", "tasks": [{"id": 1, "text": "Milk"}]})
    texts = [one.text for one in store.scope(chat=CHAT).messages()]
    assert texts == ["Which day?\n- Monday\n- Friday", "Shopping\n- Milk"]


@pytest.mark.slow
def test_upgrade_makes_an_ephemeral_message_that_was_stored_for_the_group_private(
    store, telegram, staff, restart, url, tenant
):
    telegram.say(ANA, "The gate is green")
    with chat_model.serving() as model:
        restart(llm_url=model.url, llm_model="plain")
        telegram.say(ANA, "@reticent_bot is 9090 a good PIN?", message_id=555)
    for table in ("bot_messages", "memories"):
        renamed = f"UPDATE reticent.{table} SET ref = replace(ref, ':555', ':0') WHERE tenant = %s"
        postgres.query(url, renamed, [tenant])
    [upgrade] = (Path(db.__file__).parent / "migrations").glob("*_ephemeral_messages.data.sql")
    with psycopg.connect(url, options="-c search_path=reticent") as connection:
        connection.execute(upgrade.read_text())

    assert [one.text for one in store.scope(user="eli", chat=CHAT).messages()] == ["The gate is green"]
    own = store.scope(user="ana").memories(kinds=["message"])
    assert [one.visibility for one in own] == ["chat", "private", "private"]
    assert store.debug.drift(full=True).findings == []
