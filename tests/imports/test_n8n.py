import csv
import io
import json

import pytest

from reticent import InvalidInput
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers import n8n
from reticent.imports.readers.records import Skipped

MESSAGES = {
    10: {"type": "tool", "content": "Rain", "tool_call_id": "c1"},
    9: {"type": "ai", "content": [], "tool_calls": [{"id": "c1", "name": "weather", "args": {"day": 3}}]},
    8: {"type": "human", "data": {"content": "ok"}},
    7: {"type": "human", "content": [{"type": "text", "text": "ok"}, {"type": "image_url"}]},
    6: {"type": "system", "content": "Be kind"},
}
ROWS = [{"id": id, "session_id": "s1", "message": message} for id, message in MESSAGES.items()]
QUOTED = [row | {"message": json.dumps(row["message"])} for row in ROWS]


def source(text):
    return Source("a", io.BytesIO(text.encode()))


def read(text):
    return list(n8n.read(source(text), ImportRequest()))


def as_csv():
    csv.writer(text := io.StringIO()).writerows([QUOTED[0], *(row.values() for row in QUOTED)])
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps({"n8n_chat_histories": QUOTED}),
        "\n".join(map(json.dumps, ROWS)),
        as_csv(),
    ],
    ids=["list", "named", "lines", "csv"],
)
def test_every_dump_gives_the_session_in_order_of_id(text):
    assert n8n.recognises(source(text))
    system, *said = read(text)
    assert system == Skipped("system")
    assert [(s.role, s.text) for s in said] == [
        ("user", "ok"),
        ("user", "ok"),
        ("assistant", ""),
        ("tool", "Rain"),
    ]
    assert {(s.conversation, s.is_session, s.at) for s in said} == {("s1", True, None)}
    function = {"name": "weather", "arguments": '{"day": 3}'}
    assert said[2].tool_calls == [{"id": "c1", "type": "function", "function": function}]
    assert said[3].tool_call_id == "c1"
    assert len({s.identity for s in said}) == 4
    assert said[-1].identity == read(json.dumps(ROWS[:1]))[0].identity


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"message": '{"type": "hu'}, "item 2 is not whole"),
        ({"id": "x"}, "'x' at item 2"),
        ({"session_id": None}, "session_id"),
    ],
)
def test_bad_row_is_named(change, message):
    with pytest.raises(InvalidInput, match=message):
        read(json.dumps([ROWS[0], ROWS[1] | change]))


@pytest.mark.parametrize("text", ["", "[1]", "\0" * 9, "id,session_id,message\n1,s,Hello"])
def test_other_files_are_not_recognised(text):
    assert not n8n.recognises(source(text))


def test_dump_with_a_damaged_first_row_is_still_recognised():
    assert n8n.recognises(source(json.dumps([ROWS[0] | {"message": "{"}, ROWS[1]])))
