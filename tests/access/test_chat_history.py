"""A chat's memories are for those who were in it when they were stored."""

import pytest

from reticent import InvalidInput, NotFound

PRICE = "Our lowest price is 4,200"


def texts(scope, **options):
    return {hit.memory.text for hit in scope.recall("price", **options)}


@pytest.fixture
def deal(store):
    for name in ("ana", "eli"):
        store.users.put(name, role="employee")
    store.chats.put("deal", participants=["ana", "eli"])
    room = store.scope(user="ana", chat="deal")
    room.add_messages([{"content": PRICE}])
    return room


def test_a_newcomer_withholds_the_earlier_history_in_the_room_only(store, deal):
    store.chats.add("deal", "cy")
    assert PRICE not in deal.context("What is the lowest price?").text
    assert deal.messages() == []
    assert texts(store.scope(user="cy")) == set()
    assert texts(store.scope(user="eli")) == {PRICE}
    store.chats.remove("deal", "cy")
    assert texts(deal) == {PRICE}


def test_someone_who_comes_back_reads_what_was_stored_while_they_were_in(store, deal):
    store.chats.remove("deal", "eli")
    deal.remember("The price while Eli was away")
    assert texts(store.scope(user="eli")) == set()
    store.chats.add("deal", "eli")
    deal.remember("The price since")
    assert texts(store.scope(user="eli")) == texts(deal) == {PRICE, "The price since"}


def test_putting_the_same_participants_again_changes_nothing(store, deal):
    store.chats.put("deal", participants=["eli", "ana"], strangers=False)
    assert texts(deal) == {PRICE}


def test_shared_history_is_read_at_each_call(store, deal):
    store.chats.put("deal", participants=["ana", "eli", "cy"], history="shared")
    assert texts(deal) == texts(store.scope(user="cy")) == {PRICE}
    assert store.chats.put("deal", history="from_join").history == "from_join"
    assert texts(deal) == set()


def test_the_past_can_be_opened_to_one_newcomer(store, deal):
    store.chats.add("deal", "cy", history=True)
    store.chats.add("deal", "di")
    assert texts(store.scope(user="cy")) == {PRICE}
    assert texts(store.scope(user="di")) == set()
    assert [entry.action for entry in store.audit.compliance_log().items].count("participant.history") == 1


def test_a_stranger_hears_only_what_was_stored_in_front_of_strangers(store, deal):
    store.chats.put("deal", strangers=True)
    deal.remember("The list price is 5,000")
    assert texts(deal) == {"The list price is 5,000"}
    store.chats.put("deal", strangers=False)
    assert texts(deal) == {PRICE, "The list price is 5,000"}


def test_an_edit_or_a_redelivery_keeps_a_message_from_the_newcomer(store, deal):
    service = store.scope(chat="deal")
    service.add_messages([{"content": "price one", "ref": "1"}])
    deal.add_messages([{"content": "price two", "ref": "2"}])
    store.chats.add("deal", "cy")
    service.add_messages([{"content": "price one", "ref": "1"}])
    deal.add_messages([{"content": "price two, edited", "ref": "2"}])
    assert texts(store.scope(user="cy")) == set()


def test_a_note_said_again_reaches_the_newcomer_and_succeeds_its_key(store, deal):
    deal.remember("The price is 10", key="price")
    store.chats.add("deal", "cy")
    again = deal.remember("The price is 10", key="price")
    assert texts(store.scope(user="cy")) == {"The price is 10"}
    assert [note.id for note in store.scope(user="eli").memories(kinds=["note"])] == [again.id]


def test_other_chats_are_searched_on_request_if_everyone_present_may_read_them(store, deal):
    store.chats.put("staff", participants=["ana", "eli"])
    staff = store.scope(user="ana", chat="staff")
    assert texts(staff) == set()
    assert texts(staff, chats=["deal"]) == texts(staff, chats="*") == {PRICE}
    store.chats.add("staff", "cy")
    assert texts(staff, chats="*") == set()
    store.chats.add("deal", "cy")
    assert texts(staff, chats="*") == set()


def test_a_chat_in_a_project_is_searched_only_by_the_projects_members(store, deal):
    store.projects.put("villa", members=["ana"])
    store.chats.put("site", participants=["ana", "eli"], project="villa")
    store.scope(user="ana", chat="site").remember("The site's price")
    assert texts(deal, chats=["site"]) == {PRICE}
    store.projects.add("villa", "eli")
    assert texts(deal, chats=["site"]) == {PRICE, "The site's price"}


def test_another_persons_chat_is_like_an_unknown_one(store, deal):
    for chat in ("deal", "nowhere"):
        with pytest.raises(NotFound, match="or the user is not in it"):
            texts(store.scope(user="cy"), chats=[chat])
    with pytest.raises(InvalidInput, match="A service is in no chat"):
        texts(store.scope(), chats=["deal"])
    assert texts(store.scope(), chats="*") == set()


def test_later_strangers_do_not_hear_what_an_erased_member_heard(store, deal):
    store.privacy.erase(user="eli", immediately=True)
    assert texts(deal) == {PRICE}
    store.chats.put("deal", strangers=False)
    store.chats.put("deal", strangers=True)
    assert texts(deal) == set()
