from concurrent.futures import ThreadPoolExecutor

import pytest

from reticent import Forbidden, InvalidInput
from tests.support import texts


def said(*contents, **fields):
    return [{"content": content, **fields} for content in contents]


def test_latest_messages_come_oldest_first_and_equal_ones_stay_apart(ana):
    ana.add_messages(said("one", "ok", "ok"), session="s")
    ana.add_messages(said("four") + said("long ago", at="2020-01-01"), session="s")

    assert texts(ana.messages("s")) == ["long ago", "one", "ok", "ok", "four"]
    assert texts(ana.messages("s", limit=2)) == ["ok", "four"]


def test_session_name_is_local_to_its_chat_else_its_user(villa):
    scopes = [
        {"user": "ana"},
        {"user": "ben"},
        {"user": "ana", "chat": "owners"},
        {"user": "ana", "chat": "staff"},
    ]
    for scope in scopes:
        villa.scope(**scope).add_messages(said(str(scope)), session="s")
    for scope in scopes:
        assert texts(villa.scope(**scope).messages("s")) == [str(scope)]


def test_one_batch_may_carry_several_sessions(ana):
    ana.add_messages(said("first", session="s1") + said("second", session="s2"))
    assert (texts(ana.messages("s1")), texts(ana.messages("s2"))) == (["first"], ["second"])


def test_same_ref_changes_nothing_also_under_concurrency(villa):
    room = villa.scope(user="ana", chat="owners")
    with ThreadPoolExecutor(6) as threads:
        added = list(
            threads.map(lambda n: room.add_messages(said("hi", ref="7"), session=f"s{n}")[0], range(12))
        )
    assert len(set(added)) == 1


def test_same_ref_with_other_text_revises_the_message_in_its_place(ana):
    first, _ = ana.add_messages(said("We meet on Monday", ref="1") + said("Fine"), session="s")

    (edited,) = ana.add_messages(said("We meet on Friday", ref="1"), session="s")

    assert (edited.id, edited.version) == (first.id, 2)
    assert texts(ana.messages("s")) == ["We meet on Friday", "Fine"]
    assert sorted(texts(ana.recall("Monday"))) == ["Fine", "We meet on Friday"]


def test_outside_a_chat_a_ref_is_local_to_its_session(ana):
    assert len({ana.add_messages(said("hi", ref="1"), session=name)[0].id for name in "ab"}) == 2


def test_ref_cannot_rewrite_anothers_message(villa):
    villa.scope(user="ana", chat="owners").add_messages(said("mine", ref="1"))
    with pytest.raises(Forbidden, match="another user"):
        villa.scope(user="ben", chat="owners").add_messages(said("forged", ref="1"))


def test_second_delivery_does_not_bring_a_forgotten_message_back(ana):
    ana.forget(ana.add_messages(said("oops", ref="1"))[0].id)
    ana.add_messages(said("oops", ref="1"))
    assert ana.messages() == []


def test_service_writes_private_messages_and_replies_go_to_who_was_answered(store):
    added = store.scope().add_messages(
        said("Welcome", role="assistant")
        + said("I am ill", user="ana")
        + said("Get well", role="assistant")
        + said("Hello", user="ben")
        + said("42", role="tool", tool_call_id="c1")
    )

    assert [(m.user, m.visibility) for m in added] == [("ana", "private")] * 3 + [("ben", "private")] * 2
    assert list(store.scope().memories()) == []


def test_reply_to_a_private_question_never_goes_to_the_team(store):
    service = store.scope()
    service.add_messages(said("I am ill", user="ana"), session="s")

    with pytest.raises(InvalidInput, match="Name the user who was answered"):
        service.add_messages(said("Get well", role="assistant"), session="s")

    assert service.add_messages(said("Build done", role="assistant"), session="crew")[0].visibility == "team"


def test_reply_in_a_chat_belongs_to_the_last_person_who_spoke(villa):
    room = villa.scope(chat="owners")
    room.add_messages(said("When?", user="ben"))
    assert room.add_messages(said("In May", role="assistant"))[0].user == "ben"


def test_only_a_service_may_name_someone_else(villa):
    with pytest.raises(Forbidden, match=r"messages\[1\]: Only a service"):
        villa.scope(user="max").add_messages(said("mine") + said("forged", user="ben"))


def test_tool_call_is_kept_whole_without_content(ana):
    calls = [{"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}]
    ana.add_messages([{"role": "assistant", "content": None, "tool_calls": calls}])
    ana.add_messages([{"role": "tool", "content": "", "tool_call_id": "c1"}])

    assert [(m.tool_calls, m.tool_call_id) for m in ana.messages()] == [(calls, None), (None, "c1")]


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([{"text": "hi"}], r"messages\[0\] has the unknown field 'text'"),
        ([{"role": "user"}], r"messages\[0\] needs content"),
        ([{"content": "hi", "role": "robot"}], r"messages\[0\].role must be"),
        ([{"content": "hi", "confidence": 1}], "unknown field 'confidence'"),
        (["hi"], "must be a dict"),
        ({"content": "hi"}, "must be a list"),
    ],
)
def test_bad_message_is_named(ana, messages, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        ana.add_messages(messages)
