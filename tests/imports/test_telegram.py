import json
from datetime import UTC, datetime

import pytest

from reticent.errors import InvalidInput
from reticent.imports.readers import telegram
from tests.support.chat_exports import read_with, source_of


def message(id, text="hi", **fields):
    sent = {"date": "2023-08-15T12:00:00", "date_unixtime": "1692093600"}
    return {"id": id, "type": "message", **sent, "from": "Ana", "from_id": "user1", "text": text} | fields


def chat(*messages, id=7, name="Trip"):
    return {"name": name, "type": "private_group", "id": id, "messages": list(messages)}


def test_a_message_keeps_its_entities_reply_forward_and_edit():
    text = ["see ", {"type": "text_link", "text": "this", "href": "https://example.com"}, "!"]
    sent = message(2, text, reply_to_message_id=1, forwarded_from="Bo", edited_unixtime="1692097200")
    (said,), _ = read_with(telegram, chat(sent), timezone="Asia/Tokyo")
    assert (said.text, said.speaker, said.speaker_id) == ("see this (https://example.com)!", "Ana", "user1")
    assert (said.at, said.edited_at) == tuple(datetime(2023, 8, 15, hour, tzinfo=UTC) for hour in (10, 11))
    assert said.metadata == {"message_id": 2, "reply_to": 1, "forwarded_from": "Bo"}
    assert said.identity == read_with(telegram, chat(message(2), name="Renamed"))[0][0].identity


def test_an_old_export_is_read_in_the_given_zone():
    old = message(1, date_unixtime=None, edited="1970-01-01T01:00:00", from_id=5) | {"from": None}
    (said,), _ = read_with(telegram, chat(old), timezone="Asia/Tokyo")
    assert (said.at, said.edited_at, said.speaker) == (datetime(2023, 8, 15, 3, tzinfo=UTC), None, "user5")


def test_service_and_bare_media_are_skipped_but_captions_and_polls_stay():
    poll = {"question": "When?", "answers": [{"text": "Six"}]}
    sent = [
        message(1, type="service"),
        message(2, "", photo="a"),
        message(3, "roof", photo="a"),
        message(4, "", poll=poll),
    ]
    said, skipped = read_with(telegram, chat(*sent))
    assert ([each.text for each in said], skipped) == (["roof", "When?\n- Six"], {"system": 1, "media": 1})


@pytest.mark.parametrize("sort_keys", [False, True])
def test_an_account_keeps_its_chats_apart(sort_keys):
    account = {
        "chats": {"list": [chat(message(1), id=1), chat(id=9, name="Empty"), chat(message(1), id=2)]},
        "left_chats": {"list": [chat(message(1), id=3, name="Old")]},
    }
    content = json.dumps(account, sort_keys=sort_keys)
    said, _ = read_with(telegram, content)
    assert telegram.recognises(source_of(content))
    assert [each.conversation for each in said] == ["Trip (1)", "Trip (2)", "Old"]
    assert len({each.identity for each in said}) == 3


def test_equal_messages_without_ids_stay_two():
    said, _ = read_with(telegram, chat(message(None), message(None)))
    assert len({each.identity for each in said}) == 2


def test_utf_16_gives_the_same_messages():
    content = json.dumps(chat(message(1, "olá 🙂")), ensure_ascii=False)
    assert read_with(telegram, content.encode("utf-16")) == read_with(telegram, content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(chat(message(1)))[:-20], "cut off"),
        ('{"messages": [oops]}', "not valid"),
        ({"about": "x"}, "no Telegram chats"),
        (chat(3), 'message 1 of "Trip"'),
        (chat(message(1, date_unixtime="soon")), '"soon" at message 1'),
        (chat(message(1, [4])), "text at message 1"),
    ],
)
def test_a_damaged_export_is_refused_with_its_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_with(telegram, content)


@pytest.mark.parametrize(
    "content", [b"", bytes(range(256)), "[]", {"messages": [{"role": "user", "content": "x"}]}]
)
def test_other_files_are_not_recognised(content):
    assert not telegram.recognises(source_of(content))


def test_text_in_a_message_of_an_unknown_type_is_kept():
    assert read_with(telegram, chat(message(1, type="novel")))[0][0].text == "hi"
