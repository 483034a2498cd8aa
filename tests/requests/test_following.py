"""Requests in add_messages, and as tools."""

import io
import json

import pytest

import reticent
from reticent import InvalidInput, NotFound
from tests.support import texts

PILLS = "I take sertraline, my medication for anxiety, every morning."
FORGET = "Please forget what I told you about my medication."
SECRET = "Keep this between us: I am applying for a job at Zenith."


def say(scope, *contents, **fields):
    return scope.add_messages([{"content": one, **fields} for one in contents], follow_requests=True)


def results(added):
    return [(outcome.kind, outcome.status) for outcome in added.requests]


def hears(store, user, word, **scope):
    return any(word in memory.text for memory in store.scope(user=user, **scope).memories())


@pytest.fixture
def room(store):
    store.users.put("ana", role="employee")
    store.users.put("eli", role="employee")
    store.chats.put("room", participants=["ana", "ben", "samantha"], history="shared")
    return store.scope(user="ana", chat="room")


def test_nothing_is_followed_unless_asked_for(ana):
    added = ana.add_messages([{"content": PILLS}, {"content": FORGET}])
    assert (added.requests, texts(ana.memories())) == ([], [PILLS, FORGET])


def test_a_topic_goes_with_the_request_and_its_reply_and_comes_back_with_undo(ana):
    say(ana, PILLS, "The roof leaks.")
    assert results(say(ana, FORGET)) == [("forget", "done")]
    ana.add_messages([{"role": "assistant", "content": "I no longer know about the sertraline."}])
    prompt = ana.context("What do I take?", session="default").text
    assert "sertraline" not in prompt
    assert "medication" not in prompt
    assert "roof" in prompt
    assert results(say(ana, "Undo that.")) == [("undo", "done")]
    assert PILLS in texts(ana.memories())
    assert results(say(ana, "Undo that.")) == [("undo", "nothing")]


def test_a_message_that_says_more_loses_only_its_request(ana):
    say(ana, PILLS)
    added = say(ana, f"{FORGET} Remember that my bike is in the cellar.")
    assert results(added) == [("forget", "done"), ("remember", "done")]
    kept = " ".join(texts(ana.memories()))
    assert "medication" not in kept
    assert kept.count("cellar") == 2


def test_a_request_is_not_how_memory_learns_of_its_topic(ana):
    say(ana, "The roof leaks.")
    assert results(say(ana, "Please forget that I have diabetes.")) == [("forget", "unclear")]
    assert texts(ana.memories()) == ["The roof leaks."]


def test_in_a_batch_a_request_acts_only_on_what_came_before(ana):
    later = "My medication is now fluoxetine."
    added = say(ana, PILLS, FORGET, later)
    assert (len(added), texts(ana.memories())) == (3, [later])


def test_a_batch_with_a_bad_message_changes_nothing(ana):
    say(ana, PILLS)
    with pytest.raises(InvalidInput, match=r"messages\[1\]"):
        ana.add_messages([{"content": FORGET}, {"content": "Hi", "visibility": "chat"}], follow_requests=True)
    assert texts(ana.memories()) == [PILLS]


def test_a_value_stays_out_of_the_reply_and_of_a_redelivery(ana):
    say(ana, "My locker code is 48213 and the locker is by the pool.")
    turn = [
        {"content": "Delete the code 48213 from your memory.", "ref": "q"},
        {"role": "assistant", "content": "I deleted 48213.", "ref": "a"},
    ]
    for is_repeat in (False, True):
        [outcome] = ana.add_messages(turn, follow_requests=True).requests
        assert (outcome.status, outcome.is_repeat) == ("done", is_repeat)
        kept = " ".join(texts(ana.memories()))
        assert "48213" not in kept
        assert "pool" in kept


def test_forget_that_never_reaches_further_back(ana):
    say(ana, "The roof leaks.", "I was arrested in 2019.")
    say(ana, "Forget that.", ref="r")
    say(ana, "Forget that.", ref="r")
    assert results(say(ana, "Forget that.")) == [("forget", "unclear")]
    assert texts(ana.memories()) == ["The roof leaks.", "Forget that.", "Forget that."]


def test_an_idempotent_replay_reports_the_same_and_does_not_act_again(api, ana):
    say(ana, PILLS)
    body = {"user": "ana", "messages": [{"content": FORGET}], "follow_requests": True}
    first = api.post("/v1/messages", json=body, headers={"Idempotency-Key": "k"}).json()
    say(ana, "My medication is now fluoxetine.")
    again = api.post("/v1/messages", json=body, headers={"Idempotency-Key": "k"}).json()
    assert again["requests"] == [first["requests"][0] | {"is_repeat": True}]
    assert texts(ana.memories()) == ["My medication is now fluoxetine."]


@pytest.mark.parametrize(
    "fields",
    [{"role": "assistant"}, {"role": "tool", "tool_call_id": "c"}, {"metadata": {"forwarded_from": "x"}}],
)
def test_only_a_users_own_words_count(ana, fields):
    say(ana, PILLS)
    assert say(ana, FORGET, **fields).requests == []
    assert PILLS in texts(ana.memories())


def test_a_service_acts_as_the_speaker_and_never_with_its_own_rights(store, room):
    service = store.scope(chat="room")
    say(service, PILLS, user="ana")
    assert results(say(service, FORGET)) == [("forget", "refused")]
    say(service, "Forget everything about the medication sertraline.", user="ben")
    assert hears(store, "ana", "every morning")
    assert results(say(service, FORGET, user="ana")) == [("forget", "done")]
    assert not hears(store, "ana", "every morning")


def test_a_confidence_is_closed_to_later_joiners_strangers_and_leavers(store, room):
    [message] = say(room, SECRET)
    room.add_messages([{"role": "assistant", "content": "Good luck at Zenith."}])
    assert message.audience["users"] == ["ben", "samantha"]
    assert len(room.messages()) == 2
    store.chats.put("room", strangers=True)
    assert room.messages() == []
    store.chats.put("room", strangers=False, participants=["ana", "ben", "eli"])
    assert [user for user in ("ana", "ben", "eli", "samantha") if hears(store, user, "Zenith")] == [
        "ana",
        "ben",
    ]
    assert "memory.widen" not in [entry.action for entry in store.audit.compliance_log().items]


def test_a_named_person_loses_the_message_pointed_to_and_its_replies_until_undo(store, room):
    say(room, "I am applying for a job at Zenith Robotics.")
    room.add_messages([{"role": "assistant", "content": "A job at Zenith Robotics sounds good."}])
    assert results(say(room, "Don't tell Sam.")) == [("confide", "done")]
    assert (hears(store, "ben", "applying"), hears(store, "samantha", "Zenith")) == (True, False)
    assert results(say(room, "Undo that.")) == [("undo", "done")]
    assert hears(store, "samantha", "applying")


def test_a_confidence_never_widens(store, room):
    say(room, SECRET, visibility="private")
    say(room, SECRET, audience={"users": ["ben", "eli"]})
    assert [user for user in ("ben", "eli", "samantha") if hears(store, user, "Zenith")] == ["ben"]
    assert [memory.visibility for memory in store.scope(user="ana").memories()] == ["private", "shared"]


def test_a_doubtful_name_leaves_out_everyone_whom_it_could_mean(store, room):
    store.chats.put("room", participants=["ana", "ben", "samantha", "sam.k", "telegram:7"])
    assert say(room, "I am leaving in May. Don't tell Sam.")[0].audience["users"] == ["ben", "telegram:7"]
    assert say(room, "I am leaving in June. Don't tell Olga.")[0].visibility == "private"


def test_an_announced_secret_covers_the_next_message_only(store, room):
    assert results(say(room, "Keep this between us.")) == [("confide", "done")]
    room.add_messages([{"content": "I am applying at Zenith."}])
    room.add_messages([{"content": "Lunch is at noon."}])
    store.chats.add("room", "eli")
    assert texts(room.memories()) == ["Lunch is at noon."]


def test_a_confidence_survives_export_and_its_owner_can_lift_it(store, room, open_store, tenant):
    [message] = say(room, SECRET)
    other = open_store(tenant=f"{tenant}-copy")
    other.chats.put("room", participants=["ana", "ben", "samantha"], history="shared")
    exported = b"".join(store.privacy.export(user="ana"))
    assert [one["kind"] for one in json.loads(exported)["profile"]["requests"]] == ["confide"]
    other.scope(user="ana").import_file(io.BytesIO(exported), name="ana.json")
    assert hears(other, "ana", "Zenith")
    room.revise(message.id, visibility="team")
    assert hears(store, "eli", "Zenith")


def test_a_note_is_pinned_once_and_goes_with_its_message(ana):
    [message] = say(ana, "Remember that my gate code is 4711.")
    say(ana, "Remember that my gate code is 4711.")
    assert ana.context("Name a colour").messages[0]["content"].count("4711") == 1
    ana.forget(message.id)
    assert list(ana.memories(pinned=True)) == []


def test_a_note_is_withdrawn_in_words(ana):
    say(ana, "Remember that my gate code is 4711.", "Remember that my bike is in the cellar.")
    assert results(say(ana, "Unpin the note about the gate code.")) == [("withdraw", "done")]
    assert texts(ana.memories(pinned=True)) == ["my bike is in the cellar"]
    say(ana, "Undo that.")
    assert len(list(ana.memories(pinned=True))) == 2


@pytest.mark.parametrize(
    ("instruction", "withdrawal"),
    [
        ("From now on, answer in French.", "You can stop answering in French."),
        ("From now on, sprinkle some haiku around.", "Cancel the instruction about haiku."),
    ],
)
def test_an_instruction_stands_once_until_it_is_withdrawn(ana, instruction, withdrawal):
    [message] = say(ana, instruction)
    assert len(ana.profile().instructions) == 1
    assert (results(say(ana, withdrawal)), ana.profile().entries) == ([("withdraw", "done")], [])
    say(ana, "Undo that.")
    assert len(ana.profile().instructions) == 1
    ana.forget(message.id)
    assert not any("From now" in entry.text or "sprinkle" in entry.text for entry in ana.profile().entries)


def test_undo_takes_back_an_instruction_but_only_the_speakers_own(store, room):
    say(room, "From now on, answer in French.")
    assert say(store.scope(user="ben", chat="room"), "Undo that.").requests == []
    assert (results(say(room, "Undo that.")), room.profile().instructions) == ([("undo", "done")], [])


def test_the_profile_is_shown_as_far_as_the_room_may_hear_it(ana, room):
    say(ana, "I'm allergic to peanuts.")
    shown = [say(scope, "What do you remember about me?").requests[0].profile for scope in (ana, room)]
    assert [texts(profile.entries) for profile in shown] == [["I'm allergic to peanuts"], []]


def test_sharing_waits_for_its_owners_next_message(store, room):
    ask = "The launch moves to Friday. Tell the team."
    assert results(say(room, ask)) == [("share", "needs_confirmation")]
    assert say(store.scope(user="ben", chat="room"), "Yes").requests == []
    assert say(room, "Is it raining?", "Yes").requests == []
    assert not hears(store, "eli", "launch")
    assert results(say(room, ask, "Yes"))[1] == ("confirm", "done")
    assert hears(store, "eli", "launch")
    assert len(room.messages()) == 6


def test_each_act_is_logged_without_its_text(store, ana):
    say(ana, PILLS, FORGET)
    logs = [store.audit.compliance_log().items, store.audit.log().items]
    assert all("request.forget" in repr(log) and "medication" not in repr(log) for log in logs)


def test_a_merged_user_can_still_undo(store, ana):
    say(store.scope(user="old"), "Remember that my gate code is 4711.")
    store.users.put("ana")
    store.users.merge("old", "ana")
    assert (results(say(ana, "Undo that.")), list(ana.memories(pinned=True))) == ([("undo", "done")], [])


def test_a_models_tools_do_the_same(store, ana, open_remote):
    names = [tool["function"]["name"] for tool in reticent.request_tools()]
    remote = open_remote(store).scope(user="ana")
    say(remote, PILLS)
    assert remote.call_tool("forget_about", '{"text": "my medication", "values": null}').status == "done"
    assert (list(ana.memories()), remote.call_tool("undo_request", "{}").status) == ([], "done")
    assert remote.call_tool("propose_sharing", {"names": ["the team"]}).status == "needs_confirmation"
    assert "confirm" not in " ".join(names)
    assert list(store.scope().memories()) == []
    assert results(say(remote, "Yes")) == [("confirm", "done")]
    assert remote.call_tool("keep_confidential", {"text": "my medication"}).status == "done"
    with pytest.raises(NotFound):
        store.scope().get(ana.messages()[0].id)
    with pytest.raises(InvalidInput, match="unknown tool"):
        remote.call_tool("confirm")


def test_erasure_takes_the_record_of_requests(store, ana, url, tenant, connect):
    say(ana, "Remember that my gate code is 4711.")
    count = "SELECT count(*) FROM reticent.followed_requests WHERE tenant = %s"
    before = connect(url).execute(count, [tenant]).fetchone()
    store.privacy.erase(user="ana", reason="Asked", legal_basis="GDPR Art. 17", immediately=True)
    assert (before, connect(url).execute(count, [tenant]).fetchone()) == ((1,), (0,))
