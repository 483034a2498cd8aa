"""What requests leave behind, through erasure and a backup, and how far a later yes or undo reaches."""

import pytest

from reticent.requests.understanding import understand
from tests.backups.test_backups import contents, is_sound, lives  # noqa: F401
from tests.requests.test_following import FORGET, PILLS, hears, results, room, say  # noqa: F401
from tests.support import postgres, texts


def make_requests(store):
    store.users.put("ana", timezone="Asia/Tokyo")
    store.chats.put("room", participants=["ana", "ben", "sam"], timezone="Europe/Lisbon")
    ana, group = store.scope(user="ana"), store.scope(user="ana", chat="room")
    say(store.scope(user="ben", chat="room"), "The roof leaks.")
    say(group, "I am applying at Zenith. Don't tell Sam.")
    say(ana, "I live in Porto.", "Remember that my bike is in the cellar.", "My locker code is 48213.")
    ana.correct_profile(next(e.id for e in ana.profile().entries if "Porto" in e.text), "I live in Braga")
    assert results(say(ana, "Delete the code 48213 from your memory.")) == [("forget", "done")]
    return ana


def tables_with(url, *words):
    return [table for table, rows in contents(url).items() if any(word in str(rows) for word in words)]


@pytest.mark.slow
def test_backup_keeps_requests_and_a_repeated_erasure_takes_them(lives):  # noqa: F811
    make_requests(lives.store)
    lives.back_up()
    before = contents(lives.store.database_url)
    assert all(before[table] for table in ("followed_requests", "forgettings", "removed_values"))
    original, restored = lives.store, lives.restore()
    assert contents(restored.database_url) == before
    ana = restored.scope(user="ana")
    assert [entry.text for entry in ana.profile().entries if entry.facet == "home"] == ["I live in Braga"]
    assert (hears(restored, "ben", "Zenith"), hears(restored, "sam", "Zenith")) == (True, False)
    assert not hears(restored, "ana", "48213")
    assert results(say(ana, "Undo that.")) == [("undo", "done")]
    assert "My locker code is 48213." in texts(ana.memories())

    assert original.privacy.preview(user="ana").tables["followed_requests"] == 3
    original.privacy.erase(user="ana", immediately=True)
    lives.store = original
    for store in (original, lives.restore()):
        assert tables_with(store.database_url, "'ana'", "48213 ", "48213.", "Zenith", "Braga", "Tokyo") == []
        assert texts(store.scope(user="ben").memories()) == ["The roof leaks."]
        assert is_sound(store)


def test_erasure_takes_the_requests_of_a_user_who_has_written_since(store, ana):
    say(ana, "Remember that my bike is in the cellar.")
    erasure = store.privacy.erase(user="ana")
    say(ana, "Remember that my car is in the yard.")
    store.privacy.execute(erasure.id, immediately=True)
    count = "SELECT count(*) FROM reticent.followed_requests WHERE tenant = %s"
    assert postgres.value(store.database_url, count, [store.tenant]) == 1


def test_yes_in_another_conversation_shares_nothing(store, room):  # noqa: F811
    say(room, "The launch moves to Friday. Tell the team.")
    assert room.add_messages([{"content": "Yes"}], session="other", follow_requests=True).requests == []
    assert not hears(store, "eli", "launch")


@pytest.mark.parametrize(("before", "is_undone"), [([], True), (["Make my poem rhyme."], False)])
def test_undo_in_another_conversation_counts_only_as_its_first_message(store, ana, before, is_undone):
    say(ana, PILLS, FORGET)
    for text in (*before, "Undo that."):
        ana.add_messages([{"content": text}], session="other", follow_requests=True)
    assert hears(store, "ana", "sertraline") == is_undone


@pytest.mark.parametrize("name", ["Bob", "my boss", "her"])
def test_a_name_that_fits_no_one_leaves_everyone_out(store, name):
    store.chats.put("desk", participants=["ana", "robert", "eli"])
    [outcome] = say(
        store.scope(user="ana", chat="desk"), f"I am applying at Zenith. Don't tell {name}."
    ).requests
    assert [hears(store, user, "Zenith") for user in ("ana", "robert", "eli")] == [True, False, False]
    assert "left everyone out" in outcome.summary


def test_the_name_of_an_absent_user_leaves_no_one_out(store, room):  # noqa: F811
    say(room, "I am applying at Zenith. Don't tell Eli.")
    assert [hears(store, user, "Zenith") for user in ("ben", "samantha", "eli")] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "is_followed"),
    [
        ("@ben delete my number", False),
        ("Ben, please delete my number", False),
        ("delete my number, @ben", False),
        ("Wipe my phone", False),
        ("@helper_bot delete my number", True),
        ("Actually, delete my number", True),
    ],
)
def test_what_is_said_to_another_person_or_of_a_device_forgets_nothing(store, room, text, is_followed):  # noqa: F811
    added = say(room, "My phone number is 415-555-0198", text)
    assert (bool(added.requests), hears(store, "ana", "0198")) == (is_followed, not is_followed)


def test_a_confidence_counts_whomever_it_is_said_to(store, room):  # noqa: F811
    say(room, "@ben I am applying at Zenith, don't tell Sam")
    assert [hears(store, user, "Zenith") for user in ("ben", "samantha")] == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "Forget my diet, it's my birthday and I want cake!",
        "Forget my diet for today, give me a cake recipe.",
        "Please forget my allergies just this once.",
        "Forget my budget, show me the best laptop.",
        "Forget the 500 euros, I'll pay.",
        "You can forget about my help next time.",
    ],
)
def test_setting_a_matter_aside_forgets_nothing(text):
    assert understand(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Forget my diagnosis, I want it gone.",
        "I want you to forget my diagnosis.",
        "Forget my diagnosis, I want privacy.",
        "Forget what I told you about my diet, I want cake.",
        "Forget my PIN, I'll change it.",
    ],
)
def test_a_reason_does_not_call_a_request_off(text):
    assert [request.kind for request in understand(text)] == ["forget"]


def test_note_is_kept_when_the_confidence_comes_first(store, room):  # noqa: F811
    added = say(room, "Don't tell Sam. Remember that I am leaving in May.")
    assert results(added) == [("remember", "done"), ("confide", "done")]
    pinned = [len(list(store.scope(user=user).memories(pinned=True))) for user in ("ben", "samantha")]
    assert pinned == [1, 0]
