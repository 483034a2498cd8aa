import io
import json

import pytest

from reticent import InvalidInput
from tests.support.chat_exports import detect_and_read, zip_of


def garbled(text):
    return text.encode().decode("latin-1")


def said(second, text, sender="Zoë Berg", **fields):
    at = (1710406800 + second) * 1000
    return {"sender_name": garbled(sender), "timestamp_ms": at, "content": garbled(text), **fields}


def chat(*messages, id=1):
    return {
        "participants": [{"name": "Jon"}],
        "messages": messages,
        "title": "Shed",
        "thread_path": f"inbox/shed_{id}",
    }


def test_split_files_are_joined_oldest_first_and_their_accents_repaired():
    newer, older = chat(said(9, "ok"), said(9, "ok"), said(9, "Привет 👍")), chat(said(0, "Où?"))
    files = {
        "messages/inbox/shed_1/message_1.json": newer,
        "messages/inbox/shed_1/message_2.json": older,
        "messages/inbox/shed_2/message_1.json": chat(said(1, "Elsewhere"), id=2),
        "messages/autofill_information.json": {},
    }
    detected, messages, _ = detect_and_read(zip_of(files))
    assert (detected, {one.speaker for one in messages}) == ("messenger", {"Zoë Berg"})
    assert [(one.conversation, one.text) for one in messages] == [
        *(("Shed", text) for text in ("Où?", "Привет 👍", "ok", "ok")),
        ("Shed (2)", "Elsewhere"),
    ]
    assert len({one.identity for one in messages}) == 5
    assert detect_and_read(newer)[1][-1].identity == messages[3].identity


def test_notices_are_not_speech():
    _, messages, skipped = detect_and_read(
        chat(
            said(6, "Zoë sent me here"),
            said(5, "Zoë sent an attachment.", share={"link": "https://a.example"}),
            said(4, "Zoë reacted ❤ to your message "),
            said(3, "You set the nickname for Jon to J."),
            said(2, "Jon called you.", call_duration=3),
            said(1, "", is_unsent=True),
            said(0, "", photos=[{"uri": "a.jpg"}]),
        )
    )
    assert [one.text for one in messages] == ["https://a.example", "Zoë sent me here"]
    assert skipped == {"system": 3, "deleted": 1, "media": 1}


def test_encrypted_chats_have_other_names_and_correct_accents():
    message = {"senderName": "Zoë", "timestamp": 1710406800000, "text": "Où?", "type": "text"}
    files = {
        f"{name}.json": {"participants": ["Zoë"], "threadName": name, "messages": [message]} for name in "ab"
    }
    _, messages, _ = detect_and_read(zip_of(files))
    assert [(one.conversation, one.speaker, one.text) for one in messages] == [
        (name, "Zoë", "Où?") for name in "ab"
    ]


def test_service_does_not_give_personal_chats_to_the_team(store):
    with pytest.raises(InvalidInput, match="no owner"):
        store.scope().import_file(io.BytesIO(json.dumps(chat(said(0, "Hello"))).encode()))
