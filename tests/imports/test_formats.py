"""Files of programs that have no reader of their own, archives, and what is refused."""

import io
import json

import pytest

from reticent import InvalidInput, LimitExceeded
from reticent.core import limits
from reticent.imports.export_format import FORMAT, VERSION
from reticent.privacy import export_files
from tests.imports.test_chatgpt import retried
from tests.support.chat_exports import detect_and_read, json_lines, zip_of

QUESTION = {"role": "user", "content": [{"type": "text", "text": "I keep bees"}]}
ANSWER = {"role": "assistant", "content": "How many?"}
TELEGRAM_HTML = '<!DOCTYPE html>\n<html><body><div class="page_wrap">Hello, Jon</div></body></html>'


@pytest.mark.parametrize(
    "content",
    [
        json_lines(QUESTION, ANSWER),
        json_lines({"messages": [QUESTION, ANSWER]}),
        json_lines({"message": QUESTION}, {"message": ANSWER}),
        json_lines(
            {"type": "human", "data": {"content": "I keep bees"}},
            {"type": "ai", "data": {"content": "How many?"}},
        ),
        [
            {
                "conversations": [
                    {"from": "human", "value": "I keep bees"},
                    {"from": "gpt", "value": "How many?"},
                ]
            }
        ],
        [{"role": "user", "parts": [{"text": "I keep bees"}]}, {"role": "model", "parts": ["How many?"]}],
    ],
)
def test_usual_shapes_of_a_models_conversation_give_its_messages(content):
    _, said, _ = detect_and_read(content)
    assert [(one.role, one.text) for one in said] == [("user", "I keep bees"), ("assistant", "How many?")]


def test_each_conversation_is_a_session_at_its_own_time():
    conversations = [{"id": n, "created_at": f"2024-03-0{n}", "messages": [QUESTION, ANSWER]} for n in (1, 2)]
    for content in (json_lines(*conversations), conversations, {"chats": conversations}):
        _, said, _ = detect_and_read(content)
        assert [(one.conversation, one.at.day) for one in said] == [("1", 1), ("1", 1), ("2", 2), ("2", 2)]


def test_tool_calls_and_pictures_are_not_stored_as_json():
    call = {"type": "tool_use", "id": "t", "name": "count", "input": {}}
    _, said, _ = detect_and_read(
        json_lines(
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:x"}}]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, call]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "6"}]},
        )
    )
    assert [(one.role, one.text) for one in said] == [("user", "[image]"), ("assistant", ""), ("tool", "6")]
    assert said[1].tool_calls[0]["id"] == said[2].tool_call_id == "t"


@pytest.mark.parametrize(
    "time",
    [
        {"origin_server_ts": 1710406800000},
        {"createdDateTime": "2024-03-14T09:00:00Z"},
        {"create_time": 1710406800.0},
        {"timestamp": {"$date": "2024-03-14T09:00:00Z"}},
        {"edited": "2025-01-01 10:00", "Zeitpunkt": "14.03.2024 09:00"},
    ],
)
def test_time_and_speaker_are_found_under_other_names_and_in_objects(time):
    row = {"from": {"user": {"id": "7", "displayName": "Mira"}}, "body": {"content": "Hello"}, **time}
    _, (said,), _ = detect_and_read([row])
    assert (said.speaker, said.text, f"{said.at:%F %R}") == ("Mira", "Hello", "2024-03-14 09:00")


def test_messages_with_no_time_are_dated_with_a_warning(ana):
    report = ana.import_file(io.BytesIO(json_lines(QUESTION, ANSWER).encode()), dry_run=True)
    assert "2 of its messages have no time" in report.warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json_lines({"message": {"kind": 1, "blob": 2}}), "no format.*line 1.*'kind', 'blob'"),
        ([{"sender": "a", "content": [{"blob": 2}]}], "no format.*item 1.*'blob'"),
        (TELEGRAM_HTML, "Telegram's HTML export.*export it as JSON"),
        (zip_of({"Chat/messages.html": TELEGRAM_HTML, "Chat/files/a.txt": "a"}), "export it as JSON"),
    ],
    ids=["object", "parts", "html", "zipped html"],
)
def test_unknown_format_is_refused_by_name(content, message):
    with pytest.raises(InvalidInput, match=message):
        detect_and_read(content)


def test_own_export_saved_in_another_layout_is_not_read_as_a_table(store):
    records = [
        ("export", {"format": FORMAT, "version": VERSION}),
        ("memory", {"text": "My PIN", "user": "ana"}),
    ]
    table, lines = (b"".join(export_files.encode(records, form)) for form in ("csv", "jsonl"))
    for content in (
        b"Exported today\r\n" + table,
        table.replace(b",", b";"),
        b"[%s]" % b",".join(lines.splitlines()),
    ):
        with pytest.raises(InvalidInput, match="changed its layout"):
            store.scope().import_file(io.BytesIO(content))


def test_zip_file_of_zip_files_is_opened():
    parts = {
        f"Activity/Conversations__part-{n}.zip": zip_of({f"conversations-00{n}.json": [retried(branch)]})
        for n, branch in enumerate("ab")
    }
    detected, said, _ = detect_and_read(zip_of({"report.json": {}, "Activity/Files__1.zip": b"", **parts}))
    assert (detected, [one.text for one in said]) == ("chatgpt", ["Where?", "Rome", "Where?", "Oslo"])


@pytest.mark.parametrize(
    "write",
    [
        lambda: json.dumps([{"text": "a" * 400_000}]),
        lambda: json.dumps([{"text": "a", "more": [[]] * 20_000}]),
        lambda: json_lines({"text": "a"}, {"text": "a" * 400_000}),
        lambda: "13/01/2024, 09:00 - Ana: " + "a" * 400_000,
        lambda: "13/01/2024, 09:00 - Ana: " + "a long line\n" * 1_000,
    ],
    ids=["string", "values", "line", "message", "message of many lines"],
)
def test_huge_record_is_refused_while_it_is_read(write, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 100_000)
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 1_000)
    with pytest.raises(LimitExceeded, match="past the limit of"):
        detect_and_read(write())


@pytest.mark.slow
def test_small_zip_file_that_expands_hugely_is_refused():
    with pytest.raises(LimitExceeded, match="limit"):
        detect_and_read(zip_of({"_chat.txt": b"13/01/2024, 09:00 - Ana: " + b"a" * 2**26}))
