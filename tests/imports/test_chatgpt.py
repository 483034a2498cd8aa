import json

import pytest

from reticent.errors import InvalidInput
from reticent.imports.readers import chatgpt
from tests.support.chat_exports import read_with, source_of


def node(parent, role, *parts, kind="text", **fields):
    content = {"content_type": kind, "parts": list(parts)}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


def conversation(current, **nodes):
    mapping = {"root": {"parent": None, "message": None}, **nodes}
    return {"title": "Trip", "create_time": 1000, "mapping": mapping, "current_node": current, "id": "c1"}


def retried(current):
    return conversation(
        current,
        a=node("q", "assistant", "Rome", create_time=1002),
        b=node("q", "assistant", "Oslo", create_time=1003),
        q=node("root", "user", "Where?", create_time=1001),
    )


@pytest.mark.parametrize(("current", "answer"), [("a", "Rome"), ("gone", "Oslo"), (None, "Oslo")])
def test_the_kept_branch_is_read_or_else_the_newest(current, answer):
    said, skipped = read_with(chatgpt, [retried(current)])
    assert [(each.role, each.text) for each in said] == [("user", "Where?"), ("assistant", answer)]
    assert skipped == {"other_branch": 1}
    assert {(each.conversation, each.is_session, each.metadata["title"]) for each in said} == {
        ("c1", True, "Trip")
    }


def test_one_conversation_needs_no_list_around_it():
    assert chatgpt.recognises(source_of(retried("a")))
    assert read_with(chatgpt, retried("a")) == read_with(chatgpt, [retried("a")])


@pytest.mark.parametrize(
    ("only", "reason"),
    [
        (node("root", "system", "x"), "system"),
        (node("root", "tool", "x"), "tool"),
        (node("root", "assistant", "x", recipient="browser"), "tool"),
        (node("root", "assistant", "x", kind="thoughts"), "thought"),
        (node("root", "user", "x", metadata={"is_visually_hidden_from_conversation": True}), "hidden"),
        (node("root", "user", {"asset_pointer": "x"}, kind="multimodal_text"), "media"),
        (node("root", "assistant", ""), "empty"),
    ],
)
def test_what_the_user_did_not_see_as_speech_is_skipped(only, reason):
    assert read_with(chatgpt, [conversation("a", a=only)]) == ([], {reason: 1})


@pytest.mark.parametrize(
    ("part", "text"),
    [
        ("Yes【3:0†source】. 【Note】", "Yes. 【Note】"),
        ("\ue203Yes.\ue204 \ue200cite\ue202turn0search1\ue201", "Yes."),
        ('See \ue200entity\ue202["city","Rome",0]\ue201 first', "See Rome first"),
        ({"content_type": "audio_transcription", "text": "Spoken"}, "Spoken"),
    ],
)
def test_text_is_what_was_shown(part, text):
    assert read_with(chatgpt, [conversation("a", a=node("root", "assistant", part))])[0][0].text == text


def test_a_missing_time_is_inherited():
    nodes = {
        "a": node("root", "user", "1"),
        "b": node("a", "user", "2", create_time=1005),
        "c": node("b", "user", "3"),
    }
    said, _ = read_with(chatgpt, [conversation("c", **nodes)])
    assert [each.at.timestamp() for each in said] == [1000, 1005, 1005]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps([retried("a")])[:-30], "cut off"),
        ([retried("a"), 4], "conversation 2"),
        ([conversation("a", a=node("b", "user", "x"), b=node("a", "user", "y"))], "circle"),
        ([conversation("a", a=node("root", "user", "x", create_time="soon"))], '"soon" in message a'),
    ],
)
def test_a_damaged_export_is_refused_with_its_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_with(chatgpt, content)


@pytest.mark.parametrize("content", [b"", bytes(range(256)), [{"mapping": "x"}]])
def test_other_files_are_not_recognised(content):
    assert not chatgpt.recognises(source_of(content))
