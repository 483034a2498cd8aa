"""No delivery brings back what was erased, and the bot keeps no more than it needs."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from reticent.bots.bot import EventHandler
from reticent.bots.responder import Responder
from tests.support import postgres
from tests.support.platforms import ANA, BEN, ELI, GROUP, WHATSAPP_GROUP, everything

CHAT, PHONE, SUPERGROUP = f"telegram:{GROUP}", "447700900123", -1001234567890
DAY = 24 * 3600


def erase(store, **subject):
    assert store.privacy.receipt(store.privacy.erase(**subject, immediately=True).id).complete


@pytest.fixture
def a_month_passes(url, tenant, store):
    def passes():
        for table, column in {
            "bot_messages": "heard_at",
            "tombstones": "until",
            "erasures": "purged_at",
        }.items():
            earlier = (
                f"UPDATE reticent.{table} SET {column} = {column} - interval '31 days' WHERE tenant = %s"
            )
            postgres.query(url, earlier, [tenant])
        store.jobs.run("expire")

    return passes


@pytest.mark.slow
def test_nothing_from_before_an_erasure_brings_the_user_back(store, telegram, whatsapp, staff, url, tenant):
    said = [telegram.message(ANA, "My zqxwombat is ill", chat) for chat in (GROUP, ANA)]
    said.append(telegram.status(ANA, "member"))
    whatsapp.say(PHONE, re.search(r"LINK[-\w]+", telegram.whisper(ANA, "/link"))[0])
    items = [whatsapp.item(PHONE, "A zqxwombat", group) for group in (WHATSAPP_GROUP, None)]
    for update in said:
        telegram.exchange(update)
    whatsapp.exchange(whatsapp.delivery({"messages": items}))
    late = [telegram.message(ANA, "/remember the zqxwombat", chat) for chat in (GROUP, ANA)]
    erase(store, user="ana")

    telegram.set_clock(1)
    whatsapp.set_clock(1)
    edits = [telegram.edit(update, "My zqxwombat is well") for update in said[:2]]
    for update in (*said, *late, *edits, telegram.status(ANA, "left")):
        assert telegram.exchange(update) == ""
    for item in items:
        edit = {"original_message_id": item["id"], "message": {"text": {"body": "One zqxwombat"}}}
        assert whatsapp.exchange(whatsapp.delivery({"messages": [item]})) == ""
        assert whatsapp.say(PHONE, None, item.get("group_id"), edit=edit) == ""
    assert re.findall(rf"telegram:{ANA}|{PHONE}|\bana\b|zqxwombat", everything(url, tenant)) == []


@pytest.mark.slow
def test_new_message_starts_an_erased_user_afresh(store, telegram):
    telegram.members.add(ELI)
    old, joined = telegram.message(BEN, "I have a cat", BEN), telegram.status(BEN, "member")
    late = telegram.message(ELI, "Still on its way")
    for update in (old, joined):
        telegram.exchange(update)
    erase(store, user=f"telegram:{BEN}")
    telegram.set_clock(1)
    new = telegram.message(BEN, "I have a dog", BEN)
    for update in (new, old, joined, late, telegram.edit(new, "I have two dogs")):
        telegram.exchange(update)
    assert [one.text for one in store.scope(chat=f"telegram:{BEN}").messages()] == ["I have two dogs"]
    assert [one.text for one in store.scope(chat=CHAT).messages()] == ["Still on its way"]
    assert store.chats.get(CHAT).participants == [f"telegram:{ELI}"]
    telegram.join(BEN)
    telegram.exchange(telegram.status(BEN, "left"))
    assert store.chats.get(CHAT).participants == [f"telegram:{ELI}"]


@pytest.mark.parametrize("subject", [{"user": "ana"}, {"chat": CHAT}])
def test_erasure_that_awaits_its_purge_keeps_late_messages_out_and_follows_leaves(
    store, telegram, staff, subject
):
    late = telegram.message(ANA, "My cat is ill")
    store.privacy.erase(**subject)
    for update in (late, telegram.status(ANA, "left")):
        telegram.exchange(update)
    assert (store.scope(chat=CHAT).messages(), store.chats.get(CHAT).participants) == ([], ["eli"])


@pytest.mark.parametrize("immediately", [True, False])
@pytest.mark.parametrize(
    ("owner", "step", "text"),
    [
        (EventHandler, "_receive_message", "A zqxwombat"),
        (Responder, "store_message", "A zqxwombat"),
        (Responder, "reply", "/remember A zqxwombat"),
    ],
)
def test_erasure_between_the_bots_check_and_its_write_is_not_undone(
    store, telegram, staff, url, tenant, monkeypatch, owner, step, text, immediately
):
    original, erasures = getattr(owner, step), []

    def after_an_erasure(*arguments, **options):
        with ThreadPoolExecutor() as other:
            erasures.append(other.submit(store.privacy.erase, user="ana", immediately=immediately).result())
        return original(*arguments, **options)

    update = telegram.message(ANA, text)
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, after_an_erasure)
        telegram.post(update)
    assert telegram.exchange(update) == ""
    if not immediately:
        store.privacy.execute(erasures[0].id, immediately=True)
    assert re.findall(rf"telegram:{ANA}|\bana\b|zqxwombat", everything(url, tenant)) == []


def test_edit_does_not_undo_a_narrowed_erasure(store, telegram, staff):
    telegram.exchange(said := telegram.message(ANA, "My cat is ill"))
    erase(store, user="ana", confidence_below=1)
    telegram.exchange(telegram.edit(said, "My cat is very ill"))
    assert store.scope(chat=CHAT).messages() == []


@pytest.mark.slow
def test_nothing_from_before_an_erasure_brings_the_chat_back(store, telegram, staff, url, tenant):
    updates = [
        telegram.message(ANA, "Hello", SUPERGROUP),
        telegram.message(ANA, migrate_to_chat_id=SUPERGROUP),
        telegram.message(ANA, "/recall roof", SUPERGROUP),
        telegram.message(ELI, "Good morning"),
        telegram.status(BEN, "member"),
    ]
    for update in updates:
        telegram.exchange(update)
    erase(store, chat=CHAT)
    telegram.set_clock(1)
    for update in (*updates, telegram.status(BEN, "left")):
        telegram.exchange(update)
    assert re.findall("telegram:-", everything(url, tenant)) == []
    telegram.say(ANA, "Hello again", SUPERGROUP)
    assert [one.text for one in store.scope(chat=f"telegram:{SUPERGROUP}").messages()] == ["Hello again"]


def test_erasure_still_holds_once_its_mark_is_gone(store, telegram, a_month_passes):
    telegram.set_clock(-32 * DAY)
    telegram.exchange(said := telegram.message(BEN, "I have a cat", BEN))
    erase(store, user=f"telegram:{BEN}")
    a_month_passes()
    telegram.exchange(said)
    assert store.users.list() == []


@pytest.mark.slow
def test_old_messages_row_is_kept_only_as_long_as_its_memory(
    store, telegram, staff, a_month_passes, url, tenant
):
    # These messages are dated before the joins.
    store.chats.put(CHAT, history="shared")
    telegram.set_clock(-32 * DAY)
    kept, gone = (telegram.message(user, "/remember On Monday") for user in (ELI, ANA))
    for update in (kept, gone, telegram.message(ELI, "/help")):
        telegram.exchange(update)
    erase(store, user="ana", confidence_below=1)
    a_month_passes()
    telegram.set_clock(0)
    recent = telegram.message(ELI, "/help")
    assert telegram.exchange(recent)
    store.jobs.run("expire")

    assert postgres.value(url, "SELECT count(*) FROM reticent.bot_messages WHERE tenant = %s", [tenant]) == 2
    for update in (
        recent,
        telegram.edit(kept, "/remember On Friday"),
        telegram.edit(gone, "/remember Never"),
    ):
        assert telegram.exchange(update) == ""
    assert [one.text for one in store.scope(chat=CHAT).memories(sources=["telegram"])] == ["On Friday"]
    assert telegram.say(ELI, "/forget", reply_to_message=kept["message"]) == "Forgotten."


@pytest.mark.slow
@pytest.mark.parametrize("has_written_since", [False, True])
def test_erasure_spares_a_known_sender_who_shares_its_mark(store, telegram, url, tenant, has_written_since):
    twin = postgres.value(
        url,
        "SELECT n FROM generate_series(10000, 2000000) n"
        " WHERE reticent._tombstone('user', 'telegram:' || n) = reticent._tombstone('user', %s) LIMIT 1",
        [f"telegram:{BEN}"],
    )
    erased = f"telegram:{twin}"
    store.scope(user=erased).remember("I have a parrot")
    telegram.whisper(BEN, "I have a cat")
    late, later = (telegram.message(BEN, text, BEN) for text in ("I have a dog", "I have a fish"))
    erasure = store.privacy.erase(user=erased)
    if has_written_since:
        store.scope(user=erased).remember("I am back")
    store.privacy.execute(erasure.id, immediately=True)
    telegram.exchange(late)
    assert [one.text for one in store.scope(chat=f"telegram:{BEN}").messages()] == [
        "I have a cat",
        "I have a dog",
    ]

    erase(store, user=f"telegram:{BEN}")
    telegram.exchange(later)
    assert "fish" not in everything(url, tenant)
    kept = "SELECT count(*) FROM reticent.tombstones WHERE tenant = %s AND hashtext(%s) = ANY (spared)"
    assert postgres.value(url, kept, [tenant, f"user:telegram:{BEN}"]) == 0
