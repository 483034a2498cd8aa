"""A WhatsApp account follows its person, and a phone number can pass to someone else.

WhatsApp gives a person a new user id with each new number, and older deliveries have no user ids.
"""

import pytest

from tests.support.platforms import NUMBER, WHATSAPP_GROUP, everything

OLD, NEW = "447700900111", "447700900222"


@pytest.fixture(params=["named by an operator", "named after the account"])
def enrol(request, store, whatsapp):
    """Makes the holder of the old number an employee, with a private note and a private message."""

    def enrol(user_id):
        if request.param == "named by an operator":
            store.users.put("ana", aliases=[f"whatsapp:+{OLD}"])
        whatsapp.say(OLD, "My dog is called Rex")
        whatsapp.say(OLD, "/remember My dog is ill", from_user_id=user_id)
        store.users.put(f"whatsapp:+{OLD}", role="employee", clearances=["payroll"])

    return enrol


def is_the_person(whatsapp, phone, user_id):
    told = "".join(whatsapp.say(phone, text, from_user_id=user_id) for text in ("/whoami", "/recall dog"))
    [answer] = {word in told for word in ("Role: employee", "payroll", "Rex", "is ill")}
    return answer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ids", "notice"),
    [
        ((None, None, None), {"wa_id": NEW}),
        ((None, None, None), {"kind": "customer_changed_number", "new_wa_id": NEW}),
        (("GB.1", "GB.2", "GB.9"), {"wa_id": NEW, "user_id": "GB.2", "previous_user_id": "GB.1"}),
        (("GB.1", "GB.2", "GB.9"), {"wa_id": NEW, "user_id": "GB.2"}),
        (("GB.1", "GB.2", "GB.9"), {"wa_id": NEW}),
        ((None, "GB.2", "GB.9"), {"wa_id": NEW, "user_id": "GB.2"}),
    ],
)
def test_account_follows_the_person_to_their_new_number(store, whatsapp, enrol, ids, notice):
    enrol(ids[0])
    change = whatsapp.system(OLD, **notice)
    for _repeat in range(2):
        assert whatsapp.exchange(change) == ""
        assert is_the_person(whatsapp, NEW, ids[1])
        assert not is_the_person(whatsapp, OLD, ids[2])
    assert (len(store.users.list()), store.debug.drift(full=True).findings) == (2, [])


@pytest.mark.slow
@pytest.mark.parametrize("way", ["field", "words", "update"])
def test_account_follows_a_new_user_id_whose_number_is_hidden(whatsapp, enrol, way):
    enrol("GB.1")
    given = {"field": {"previous_user_id": "GB.1"}, "words": {"body": "User W changed from GB.1 to GB.2"}}
    change = whatsapp.system(None, "user_changed_user_id", user_id="GB.2", **given.get(way, {}))
    if way == "update":
        update = {"user_id": {"previous": "GB.1", "current": "GB.2"}, **whatsapp.item(None, None)}
        change = whatsapp.delivery({"user_id_update": [update]}, field="user_id_update")
    whatsapp.exchange(change)
    assert is_the_person(whatsapp, None, "GB.2")
    assert not is_the_person(whatsapp, OLD, None)


def test_number_never_joins_two_user_ids_even_if_the_notice_is_missed(store, whatsapp, enrol):
    enrol("GB.1")
    assert not is_the_person(whatsapp, OLD, "GB.9")
    assert not is_the_person(whatsapp, OLD, None)
    assert is_the_person(whatsapp, None, "GB.1")
    assert store.users.get(f"whatsapp:+{OLD}").id == "whatsapp:GB.9"


@pytest.mark.parametrize("user_id", ["GB.1", "GB.2"])
def test_notice_without_user_ids_admits_only_the_first_one_seen(whatsapp, enrol, user_id):
    enrol("GB.1")
    whatsapp.exchange(change := whatsapp.system(OLD, wa_id=NEW))
    assert is_the_person(whatsapp, NEW, user_id)
    whatsapp.exchange(change)
    assert not is_the_person(whatsapp, NEW, "GB.9")


@pytest.mark.slow
def test_late_notice_finds_the_person_after_both_have_written(whatsapp, enrol):
    enrol("GB.1")
    change = whatsapp.system(OLD, wa_id=NEW, user_id="GB.2", previous_user_id="GB.1")
    whatsapp.say(NEW, "Hello", from_user_id="GB.2")
    whatsapp.say(OLD, "Hello", from_user_id="GB.9")
    whatsapp.exchange(change)
    assert (is_the_person(whatsapp, NEW, "GB.2"), is_the_person(whatsapp, OLD, "GB.9")) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("user_id", [None, "GB.1"])
def test_late_message_from_the_old_number_is_learnt_but_not_answered_there(whatsapp, enrol, user_id):
    enrol(user_id)
    late = [whatsapp.message(OLD, text, from_user_id=user_id) for text in ("My cat is Tom", "/recall dog")]
    whatsapp.exchange(whatsapp.system(OLD, wa_id=NEW))
    whatsapp.say(OLD, "Hello")
    assert [whatsapp.exchange(one) for one in late] == ["", ""]
    assert ("Tom" in whatsapp.say(NEW, "/recall cat"), "Tom" in whatsapp.say(OLD, "/recall cat")) == (
        True,
        False,
    )


@pytest.mark.slow
def test_new_number_does_not_bring_its_previous_holders_account(whatsapp, enrol):
    enrol(None)
    whatsapp.say(NEW, "My bike is red")
    whatsapp.exchange(whatsapp.system(NEW, wa_id=OLD))
    assert not is_the_person(whatsapp, OLD, None)
    assert "red" in whatsapp.say(OLD, "/recall bike")


def test_number_that_an_operator_reassigns_leaves_its_private_chat_behind(store, whatsapp):
    store.users.put("ana", aliases=[f"whatsapp:+{OLD}"])
    whatsapp.say(OLD, "My dog is called Rex")
    store.users.put("ana", aliases=[])
    assert "Rex" not in whatsapp.say(OLD, "/recall dog")
    assert "Rex" in store.scope(user="ana").recall("dog")[0].memory.text


def test_listed_member_with_another_user_id_is_a_stranger(store, whatsapp):
    store.scope().remember("The roof quote leaves us a 30% margin")
    whatsapp.members, whatsapp.user_ids = {OLD, NEW}, {OLD: "GB.1", NEW: "GB.2"}
    for phone, user_id in whatsapp.user_ids.items():
        whatsapp.say(phone, "Hello", WHATSAPP_GROUP, from_user_id=user_id)
        store.users.put(f"whatsapp:{user_id}", role="employee")
    assert "30%" in whatsapp.say(NEW, f"@{NUMBER} roof margin?", WHATSAPP_GROUP)
    whatsapp.user_ids[OLD] = "GB.9"
    assert "30%" not in whatsapp.say(NEW, f"@{NUMBER} roof margin?", WHATSAPP_GROUP)


def test_open_erasure_does_not_let_the_next_holder_in(store, whatsapp, enrol):
    enrol("GB.1")
    store.privacy.request(user="whatsapp:GB.1", reason="They asked", legal_basis="GDPR Art. 17")
    assert not is_the_person(whatsapp, OLD, "GB.9")


@pytest.mark.slow
def test_erasure_takes_both_numbers_and_no_notice_brings_them_back(store, whatsapp, enrol, url, tenant):
    enrol("GB.1")
    whatsapp.exchange(change := whatsapp.system(OLD, wa_id=NEW, user_id="GB.2", previous_user_id="GB.1"))
    store.privacy.erase(user="whatsapp:GB.2", immediately=True)
    whatsapp.exchange(change)
    assert [name for name in (OLD, NEW, "GB.", "Rex") if name in everything(url, tenant)] == []
