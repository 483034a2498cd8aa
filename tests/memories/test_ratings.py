"""Each person has one rating of a memory, and no one can expire what they may not forget."""

import json

import pytest

from reticent import NotFound
from tests.support import postgres


@pytest.fixture
def note(villa):
    villa.agents.put("clerk", confidence_floor=0.3)
    return villa.scope(user="ana", agent="clerk").remember(
        "The pool opens at 8", visibility="public", confidence=0.32
    )


def confidence(store, note):
    return store.scope().get(note.id).confidence


def expiry(url, note):
    return postgres.value(url, "SELECT lapses_at FROM reticent.memories WHERE id = %s", [note.id])


def test_rating_again_replaces_the_rating(villa, note):
    ben = villa.scope(user="ben")
    assert {ben.rate(note.id, 1).confidence for _ in range(22)} == {0.29}
    assert ben.rate(note.id, 5).confidence == 0.37
    assert {villa.scope(agent=agent).rate(note.id, 4).confidence for agent in ("clerk", None)} == {0.39}
    assert villa.debug.drift().findings == []


def test_clients_cannot_move_the_expiry_however_many_they_are(villa, note, url):
    before = expiry(url, note)
    for number in range(12):
        villa.scope(user=f"guest{number}").rate(note.id, 1)
    assert (confidence(villa, note), expiry(url, note)) == (0, before)
    villa.scope(user="ben").rate(note.id, 5)
    assert expiry(url, note) == before


def test_staff_can_expire_a_shared_note_but_not_a_colleagues_chat_note(villa, note):
    said = villa.scope(user="ana", agent="clerk", chat="staff").remember("Lunch is at 1", confidence=0.32)
    eli = villa.scope(user="eli", chat="staff")
    for memory in (note, said):
        eli.rate(memory.id, 1)
    assert eli.get(said.id).confidence == 0.29
    with pytest.raises(NotFound):
        eli.get(note.id)


def test_alias_and_merged_account_share_one_rating(villa, note):
    villa.users.add_alias("ben", "telegram:1")
    for user, stars in (("ben", 5), ("telegram:1", 4), ("cat", 1)):
        villa.scope(user=user).rate(note.id, stars)
    assert confidence(villa, note) == 0.31
    villa.users.merge("cat", "ben")
    assert confidence(villa, note) == 0.29
    assert villa.debug.drift().findings == []


def test_ratings_are_exported_and_erased_with_their_person(villa, note, url):
    before = expiry(url, note)
    villa.scope(user="eli").rate(note.id, 5)
    assert expiry(url, note) > before
    export = json.loads(b"".join(villa.privacy.export(user="eli", with_access=True)))
    assert [(call["memory_ids"], call["stars"]) for call in export["access"]] == [([note.id], 5)]
    villa.privacy.erase(user="eli", immediately=True)
    assert (confidence(villa, note), expiry(url, note)) == (0.32, before)
    assert postgres.query(url, "SELECT id FROM reticent.ratings WHERE tenant = %s", [villa.tenant]) == []
    assert villa.debug.drift().findings == []


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM reticent.ratings WHERE id = %s",
        "UPDATE reticent.ratings SET stars = 5 WHERE id = %s",
        "UPDATE reticent.ratings SET user_id = 'cat' WHERE id = %s",
    ],
)
def test_drift_finds_and_repairs_a_rating_that_the_log_does_not_have(villa, note, url, damage):
    villa.scope(user="ben").rate(note.id, 1)
    postgres.query(url, damage, [note.id])
    assert [finding.kind for finding in villa.debug.repair().findings] == ["confidence"]
    assert (confidence(villa, note), villa.debug.drift().findings) == (0.29, [])
