"""Commands and link codes."""

import re

import pytest

from tests.support import postgres
from tests.support.platforms import ANA, BEN, ELI, GROUP, MAX, everything

CHAT, PHONE = f"telegram:{GROUP}", "447700900123"
WANDA = f"whatsapp:+{PHONE}"


def code_in(text):
    return re.search(r"LINK[-\w]+", text)[0]


def test_remember_keeps_a_note_for_where_it_was_said(store, telegram, staff):
    here = telegram.say(ANA, "/remember The gate code is 4411").split()[-1]
    alone = telegram.whisper(ANA, "/remember My PIN is 9090").split()[-1]
    assert [store.scope(user="ana").get(id).visibility for id in (here, alone)] == ["chat", "private"]
    assert re.match(r"Ana, [\d-]+: The gate code is 4411", telegram.say(ELI, "/recall gate code"))
    assert telegram.say(ANA, "/remember").startswith("Say what")


@pytest.mark.slow
def test_forget_obeys_the_rule(store, telegram, staff):
    telegram.join(MAX)
    first, second = (telegram.message(ELI, text) for text in ("The gate is green", "The shed is red"))
    for update in (first, second):
        telegram.exchange(update)
    assert "not yours" in telegram.say(ANA, "/forget", reply_to_message=first["message"])
    assert telegram.say(ELI, "/forget", reply_to_message=first["message"]) == "Forgotten."
    [left] = store.scope(chat=CHAT).messages()
    assert telegram.say(MAX, f"/forget {left.id}") == "Forgotten."
    for update in (first, telegram.edit(first, "The gate is blue")):
        telegram.exchange(update)
    assert store.scope(chat=CHAT).messages() == []
    assert telegram.whisper(BEN, f"/forget {staff.id}") == telegram.whisper(BEN, "/forget 7")
    assert store.scope(user="ana").get(staff.id)


def test_whoami_answers_only_in_private(telegram, staff):
    assert telegram.say(ANA, "/whoami") == "Sorry, I do that only in a private chat."
    assert telegram.whisper(ANA, "/whoami").startswith("You are ana\nRole: employee")


@pytest.mark.slow
def test_project_is_for_reticents_admins(store, telegram, staff):
    store.projects.put("villa", members=["ana", "eli"])
    store.scope(user="ana", project="villa").remember("The pool opens in June", visibility="team")
    telegram.join(MAX)
    assert telegram.say(ANA, "/project villa") == telegram.say(ANA, "/project moon")
    assert "June" not in telegram.say(ANA, "/recall pool")
    assert "no such project" in telegram.say(MAX, "/project moon")
    telegram.say(MAX, "/project villa")
    assert "June" in telegram.say(ANA, "/recall pool")
    telegram.say(MAX, "/project -")
    assert store.chats.get(CHAT).project is None


def test_user_outside_their_contexts_is_refused_politely(store, telegram, staff):
    store.users.put("ana", contexts=["private"])
    assert telegram.say(ANA, "/recall roof") == "Sorry, I may not do that for you here."


@pytest.mark.slow
def test_code_links_two_platforms_once_and_is_stored_nowhere(store, telegram, whatsapp, staff, url, tenant):
    whatsapp.say(PHONE, "I have a dog called Rex")
    code = code_in(telegram.whisper(ANA, "/link"))
    assert code not in everything(url, tenant)
    assert whatsapp.say(PHONE, code.lower()).startswith("Done")
    assert (store.users.get(WANDA).id, store.users.get(WANDA).role) == ("ana", "employee")
    assert "Rex" in telegram.whisper(ANA, "/recall dog")
    assert "wrong, used or expired" in whatsapp.say("4499", f"/link {code}")
    assert code not in everything(url, tenant).upper()


@pytest.mark.parametrize(
    "rights", [{"role": "admin"}, {"clearances": ["payroll"]}, {"contexts": ["private"]}]
)
def test_link_that_would_drop_or_lend_a_right_is_refused(store, telegram, whatsapp, staff, rights):
    before = store.users.put("wanda", aliases=[WANDA], **rights), store.users.get("ana")
    assert "would drop it" in whatsapp.say(PHONE, code_in(telegram.whisper(ANA, "/link")))
    assert (store.users.get(WANDA), store.users.get("ana")) == before


@pytest.mark.slow
def test_code_works_only_in_private_and_on_another_platform(store, telegram, whatsapp, staff, url, tenant):
    assert "LINK-" not in telegram.say(ANA, "/link")
    for shown in ("/link {}", "Look: {}", "/remember {}"):
        code = code_in(telegram.whisper(ANA, "/link"))
        telegram.say(ELI, shown.format(code))
        assert "wrong, used or expired" in whatsapp.say(PHONE, code)
        assert code not in everything(url, tenant)
    assert "another platform" in telegram.whisper(BEN, code_in(telegram.whisper(ANA, "/link")))
    assert store.users.get("ana").aliases == [f"telegram:{ANA}"]


@pytest.mark.slow
def test_code_expires_and_guesses_are_limited(telegram, whatsapp, url, tenant):
    def an_hour_passes():
        times = "expires_at = expires_at - interval '1 hour', tries_until = tries_until - interval '1 hour'"
        postgres.query(url, f"UPDATE reticent.bot_links SET {times} WHERE tenant = '{tenant}'")

    code = code_in(telegram.whisper(ANA, "/link"))
    for guess in range(5):
        assert "wrong" in whatsapp.say(PHONE, f"/link {guess}")
    whatsapp.say(PHONE, "/link")
    assert "too many" in whatsapp.say(PHONE, code)
    an_hour_passes()
    assert "expired" in whatsapp.say(PHONE, code)
    assert whatsapp.say(PHONE, code_in(telegram.whisper(ANA, "/link"))).startswith("Done")
