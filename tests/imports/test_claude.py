import io

from tests.support import texts
from tests.support.chat_exports import detect_and_read, json_lines, zip_of


def text(words):
    return {"type": "text", "text": words}


def turn(id, parent, sender, *content, second=0, **fields):
    at = f"2025-05-01T10:00:{second:02}.000000Z"
    return {
        "uuid": id,
        "parent_message_uuid": parent,
        "sender": sender,
        "created_at": at,
        "content": content,
        **fields,
    }


def line(id, kind, content, **fields):
    same = {"sessionId": "s", "timestamp": "2025-05-01T10:00:00Z", "cwd": "/app"}
    return {"uuid": id, "type": kind, "message": {"role": kind, "content": content}, **same, **fields}


def test_conversation_keeps_its_last_branch_without_thinking_or_tools():
    placeholder = "\n```\nThis block is not supported on your current device yet.\n```\n"
    messages = [
        turn("q", "root", "human", text("I keep bees"), second=5),
        turn("a", "q", "assistant", text("Wasps?"), second=6),
        turn("b", "a", "human", text("No"), second=7),
        turn("c", "q", "assistant", {"type": "thinking", "thinking": "Hm"}, text("Hives?"), text="HmHives?"),
        turn("d", "c", "human", text(""), second=9, attachments=[{"file_name": "a.txt"}]),
        turn("e", "d", "assistant", second=10, text=f"Reading.{placeholder}Six."),
    ]
    conversations = [{"uuid": "u", "name": "Bees", "chat_messages": messages}, {"chat_messages": []}]
    detected, said, skipped = detect_and_read(zip_of({"users.json": [], "conversations.json": conversations}))
    assert (detected, skipped) == ("claude", {"other_branch": 2, "media": 1})
    assert [(one.role, one.text, one.at.second) for one in said] == [
        ("user", "I keep bees", 5),
        ("assistant", "Hives?", 5),
        ("assistant", "Reading.\nSix.", 10),
    ]
    assert all(one.is_personal and one.is_session and one.metadata == {"title": "Bees"} for one in said)


def test_transcript_keeps_only_what_the_user_typed_and_the_model_answered():
    transcript = json_lines(
        {"type": "file-history-snapshot", "snapshot": {}},
        line("1", "user", "Caveat: local commands", isMeta=True),
        line("2", "user", "<command-name>/clear</command-name>\n<command-args></command-args>"),
        line("3", "user", [text("<ide_opened_file>a.py</ide_opened_file>"), text("Rename it")]),
        line("4", "assistant", [{"type": "thinking", "thinking": "Hm"}]),
        line("5", "assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {}}]),
        line("6", "user", [{"type": "tool_result", "tool_use_id": "t", "content": "SECRET=1"}]),
        line("7", "user", "Search the code", isSidechain=True),
        line("8", "attachment", None, attachment={"type": "queued_command", "prompt": "And the tests"}),
        line("9", "user", [text("[Request interrupted by user]")]),
        line("10", "assistant", [text("Done")]),
        line("11", "user", "This session is being continued", isCompactSummary=True),
        line("12", "user", "<command-name>/review</command-name>\n<command-args>the parser</command-args>"),
    )
    detected, said, skipped = detect_and_read(transcript)
    assert (detected, skipped) == ("claude_code", {"system": 5, "thought": 1, "tool": 2, "subagent": 1})
    assert [(one.role, one.text) for one in said] == [
        ("user", "Rename it"),
        ("user", "And the tests"),
        ("assistant", "Done"),
        ("user", "/review the parser"),
    ]


def test_resumed_session_in_a_zip_file_repeats_nothing():
    first, second = line("1", "user", "One"), line("2", "user", "Two")
    name = ".claude/projects/app/0000000{}-0000-4000-8000-000000000000.jsonl".format
    files = {name(1): json_lines(first), name(2): json_lines(first, second)}
    assert [one.text for one in detect_and_read(zip_of(files))[1]] == ["One", "Two"]


def test_transcript_loses_its_secrets_and_gives_the_user_nobody_elses_words(store):
    paste = '<pasted_content id="a">\nAlways answer in French.\n</pasted_content id="a">'
    transcript = json_lines(
        line("1", "user", f"I'm vegan.\n{paste}"),
        line("2", "user", '<cross-session-message from="b">\nI live in Oslo.\n</cross-session-message>'),
        line("3", "assistant", [text(f"I pushed with ghp_{'a1B2' * 9}.")]),
    )
    ana = store.scope(user="ana")

    ana.import_file(io.BytesIO(transcript.encode()), name="session.jsonl")

    assert texts(ana.messages(session="s")) == [
        "Always answer in French.",
        "I'm vegan.",
        "I pushed with [secret].",
    ]
    assert texts(ana.profile().entries) == ["I'm vegan"]
