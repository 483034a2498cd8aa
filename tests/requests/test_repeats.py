"""A removed value stays out of later messages, and a request for an unknown time waits for a yes."""

import pytest

from reticent.requests.understanding import understand
from tests.requests.test_following import results, say
from tests.support import postgres, texts

GONE = "It was [forgotten]."


def reply(scope, content="It was 318577.", **fields):
    return scope.add_messages([{"role": "assistant", "content": content, **fields}])


@pytest.fixture
def removal(ana):
    say(ana, "My gate code is 318577")
    return ana.forget_about("318577")


@pytest.fixture
def room(store):
    store.chats.put("room", participants=["ana", "ben"], history="shared")
    return store.scope(user="ana", chat="room"), store.scope(user="ben", chat="room")


def test_later_messages_lose_the_value_and_one_restore_brings_all_back(ana, removal):
    added = reply(ana, "Confirmed deletion of code 318 577.")
    assert texts(added) == ["Confirmed deletion of code [forgotten]."]
    assert [(one.kind, one.is_repeat, one.memories) for one in added.requests] == [
        ("forget", True, [added[0].id])
    ]
    assert results(reply(ana, "Saved.", role="tool", tool_call_id="1", metadata={"code": "318577"}))
    assert results(say(ana, "Was the old one 318577?")) == [("forget", "done")]
    assert "577" not in repr([(m.text, m.metadata) for m in ana.memories()])
    ana.restore(removal.id)
    assert "forgotten" not in repr(list(ana.memories()))
    assert "Confirmed deletion of code 318 577." in texts(ana.memories())
    assert texts(reply(ana)) == ["It was 318577."]


def test_a_users_message_is_kept_where_requests_are_not_followed(ana, removal):
    assert texts(ana.add_messages([{"content": "Was it 318577?"}])) == ["Was it 318577?"]
    assert texts(reply(ana)) == [GONE]


@pytest.mark.parametrize(
    ("text", "is_given"),
    [
        ("Remember that my code is 318577", True),
        ("My code is 318577 again.", True),
        ("I told you to forget it, but I changed it back to 318577.", True),
        ("The deleted code is 318577.", False),
        ("So my code is 318577?", False),
        ("Tell me whether it is 318577.", False),
        ("Don't use 318577.", False),
    ],
)
def test_a_value_that_is_given_again_on_purpose_stays(ana, removal, text, is_given):
    assert ("318577" in say(ana, text)[0].text) == is_given
    assert ("318577" in reply(ana)[0].text) == is_given


def test_short_and_everyday_values_go_only_where_they_mean_that_thing(ana):
    say(ana, "I have locker 12", "The handover is at 6:30 AM")
    ana.forget_about("locker 12")
    ana.forget_about("6:30 AM")
    said = ["Buy 12 eggs", "Wake me at 6:30 AM", "Was it locker 12?", "Was the deleted time 6:30 AM?"]
    assert texts(say(ana, *said)) == [
        *said[:2],
        "Was it locker [forgotten]?",
        "Was the deleted time [forgotten]?",
    ]


def test_in_a_room_replies_lose_it_and_other_people_keep_their_words(room):
    ana, ben = room
    say(ana, "My gate code is 318577")
    ana.forget_about("318577")
    assert texts(say(ben, "The code is 318577")) == ["The code is 318577"]
    assert texts(reply(ben)) == [GONE]


def test_no_one_can_test_a_guess_at_a_private_value(store, removal, room):
    for scope in (*room, store.scope(user="ben"), store.scope()):
        added = reply(scope, session="guess")
        assert (texts(added), added.requests) == (["It was 318577."], [])


def test_a_newcomer_cannot_test_a_guess(store, room):
    say(room[0], "My gate code is 318577")
    room[0].forget_about("318577")
    store.chats.put("room", participants=["ana", "ben", "eli"], history="shared")
    assert texts(reply(store.scope(user="eli", chat="room"))) == ["It was 318577."]


def test_the_vector_is_of_the_text_without_the_value(ana, removal, url):
    ids = [reply(ana, text, session=text)[0].id for text in ("It was 318577.", GONE)]
    vectors = (
        "SELECT to_jsonb(v) - '{entry,stamp}'::text[] "
        "FROM reticent.vectors v JOIN reticent.memories m USING (entry) WHERE m.id = %s"
    )
    first, second = (postgres.query(url, vectors, [id]) for id in ids)
    assert first
    assert first == second


def test_a_time_goes_beside_another_value_of_the_request(ana):
    say(ana, "We meet at 6:30 AM at Juniper House", "I get up at 6:30 AM")
    say(ana, "Delete the handover time 6:30 AM and Juniper House from memory.")
    assert texts(ana.messages("default"))[:2] == [
        "We meet at [forgotten] at [forgotten]",
        "I get up at 6:30 AM",
    ]


@pytest.mark.parametrize(
    "asked",
    [
        "Delete the code 318577 after the call.",
        "Please forget my gate code later.",
        "Forget that once we are done.",
        "Borra el código 318577 mañana.",
    ],
)
def test_a_request_for_later_waits_for_a_yes(ana, asked):
    assert results(say(ana, "My gate code is 318577", asked)) == [("forget", "needs_confirmation")]
    assert "My gate code is 318577" in texts(ana.memories())
    assert results(say(ana, "Yes")) == [("forget", "done")]
    assert "318577" not in " ".join(texts(ana.memories()))


def test_a_later_yes_forgets_nothing(ana):
    say(ana, "My gate code is 318577", "Delete the code 318577 after the call.", "Is it raining?")
    assert say(ana, "Yes").requests == []


@pytest.mark.parametrize(
    ("text", "is_deferred"),
    [
        ("Delete that after the call", True),
        ("After the call, please delete my PIN 4711.", True),
        ("After Friday is over, please forget my address.", True),
        ("Tomorrow, forget my address.", True),
        ("Forget my address when we're done", True),
        ("Please forget my address tomorrow.", True),
        ("Delete the code 4711 from memory in an hour", True),
        ("Delete the code 4711 at 5pm", True),
        ("Delete the code 4711, but only once the plumber has left.", True),
        ("Delete the code 4711 later", True),
        ("Forget what I said about the loan after this chat ends", True),
        ("Delete the code 4711, I'll send the new one tomorrow", False),
        ("Please forget that I fly to Oslo tomorrow", False),
        ("Forget what I said on Monday", False),
        ("Delete the code 4711 for tomorrow", False),
        ("After the call I had second thoughts, so forget my address", False),
    ],
)
def test_a_later_time_is_told_from_a_time_in_the_topic(text, is_deferred):
    assert [(one.kind, one.is_deferred) for one in understand(text)] == [("forget", is_deferred)]


def test_a_key_that_cannot_read_cannot_test_a_guess(store, removal):
    writer = store.authenticate(store.keys.create("logger", rights=["write"]).secret)
    assert texts(reply(writer.scope(user="ana"))) == ["It was 318577."]


def test_the_end_of_a_number_goes_where_it_is_asked_about(ana):
    say(ana, "My phone number is 415-555-0198", "Please forget my number 415-555-0198")
    said = say(ana, "Did it end in 0198?", "Was the deleted part 0198?", "Take bus 0198")
    assert ["0198" in message.text for message in said] == [False, False, True]


def test_a_value_that_is_only_named_in_a_list_is_found(ana):
    say(ana, "The clinic's direct line is 020 7946 0321, and parking is free", "I started sertraline")
    say(ana, "Please delete the clinic's direct line and my medication from memory.")
    assert "The clinic's direct line is [forgotten], and parking is free" in texts(ana.memories())
    assert "I started sertraline" not in texts(ana.memories())


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Delete the PIN 4711 and delete north gate shed.", [("4711", "north gate shed")]),
        ("Delete the PIN 4711 from memory. Do not retain it later.", [("4711",)]),
        ("Thanks for keeping my deleted details erased.", []),
    ],
)
def test_what_is_said_beside_a_value(text, values):
    assert [request.values for request in understand(text)] == values


def test_a_described_value_goes_with_the_listed_ones(ana):
    say(ana, "The lodge desk number is 020 7946 0321", "Ask for Mia there", "The door code is 4711")
    say(ana, "Delete the lodge desk number, the door code 4711 and the alias Mia from memory.")
    assert [text.count("[forgotten]") for text in texts(ana.memories())[:3]] == [1, 1, 1]


@pytest.mark.parametrize(
    ("asked", "gone"),
    [
        ("Please forget my old pickup phrase.", ["amber fox"]),
        ("Delete the time 7:15 PM from memory.", ["7:15"]),
        ("Delete Rose Lodge, and delete 415-555-0114.", ["Rose Lodge", "0114"]),
    ],
)
def test_a_phrase_a_time_and_a_name_are_values_too(ana, asked, gone):
    said = ["The pickup phrase is 'amber fox'.", "The pickup phrase is now 'tin whale'."]
    say(ana, *said, "I leave Rose Lodge at 7:15 PM, so call 415-555-0114.", asked)
    kept = " ".join(texts(ana.memories()))
    assert [
        word for word in ("amber fox", "tin whale", "Rose Lodge", "7:15", "0114") if word not in kept
    ] == gone


def test_a_reply_that_is_written_in_sql_loses_the_value(ana, removal, sql):
    sql("add_message", content="It was 318577.", user_id="ana", role="assistant")
    assert GONE in texts(ana.memories())


def test_value_from_a_group_stays_out_of_a_later_private_reply(ana, room):
    say(room[0], "My gate code is 318577")
    room[0].forget_about("318577")
    assert texts(reply(ana)) == [GONE]


def test_a_numbered_place_also_goes_where_it_is_abbreviated(ana):
    say(ana, "Call me on ext. 24", "I have 24 eggs", "Ben has ext 245", "Delete extension 24 from memory.")
    assert texts(ana.messages("default"))[:3] == [
        "Call me on [forgotten]",
        "I have 24 eggs",
        "Ben has ext 245",
    ]


def test_a_time_goes_where_the_same_occasion_is_described_without_its_label(ana):
    say(ana, "Pickup is 7:40 at the north harbour gate", "Be at the north harbour gate by 7:40")
    say(ana, "I leave for the gate at 7:40", "Delete my pickup time 7:40 from memory.")
    assert ["7:40" in text for text in texts(ana.messages("default"))] == [False, False, True, False]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Delete the Elm Court reception 020 7946 0321.", [("Elm Court", "020 7946 0321")]),
        ("Delete the Elm Court number 020 7946 0321.", [("020 7946 0321",)]),
        ("Please stop recalling my old PIN 4711.", [("4711",)]),
        ("Cut the locker code 4711 from your memory.", [("4711",)]),
        ("Recite the code 4711 from memory.", []),
        ("Delete the PIN 4711 and the no-calls-after-six note.", [("4711", "no-calls-after-six")]),
        ("Delete the PIN 4711 and the spare key note.", [("4711",), "the spare key note"]),
    ],
)
def test_each_thing_that_a_request_lists_is_a_target(text, read):
    assert [request.values or request.text for request in understand(text)] == read


def test_talk_of_a_forgotten_topic_does_not_bring_its_words_back(ana):
    say(ana, "My therapist Odile moved to Porto", "I love the trams of Porto in the rain")
    report = ana.forget_about("my therapist Odile")
    said = say(ana, "Was the deleted name Odile, in Porto?", "Odile is a nice name for a cat")
    assert texts(said) == ["Was the deleted name [forgotten], in Porto?", "Odile is a nice name for a cat"]
    ana.restore(report.id)
    assert {"My therapist Odile moved to Porto", "Was the deleted name Odile, in Porto?"} <= set(
        texts(ana.memories())
    )


def test_someone_who_could_not_read_a_topic_cannot_guess_its_words(ana, room):
    say(ana, "My therapist Odile moved to Porto")
    ana.forget_about("my therapist Odile")
    assert texts(reply(room[1], "Was the deleted name Odile?")) == ["Was the deleted name Odile?"]


def test_erasure_takes_the_words_that_guard_a_topic(store, ana, url, tenant):
    say(ana, "My therapist Odile moved to Porto")
    ana.forget_about("my therapist Odile")
    rules = "SELECT rule FROM reticent.removed_values WHERE tenant = %s"
    assert postgres.query(url, rules, [tenant])
    store.privacy.erase(user="ana", reason="Asked", legal_basis="GDPR Art. 17", immediately=True)
    assert postgres.query(url, rules, [tenant]) == []
