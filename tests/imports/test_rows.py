import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import openpyxl
import pytest

from reticent import InvalidInput
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers import rows
from reticent.imports.readers.records import NoteRecord, Skipped

AT = datetime(2026, 5, 23, 14, 30, tzinfo=UTC)


def source(content):
    return Source("a", io.BytesIO(content.encode() if isinstance(content, str) else content))


def read(content, **options):
    return list(rows.read(source(content), ImportRequest(**options)))


def test_note_takes_usual_names_and_keeps_the_rest_as_metadata():
    content = (
        "Notes\n\nBODY;Created At;Tags;Type;Confidence;Floor\nLeak;2026-05-23 14:30;a, b;task;0,5;2\n;;x\n"
    )
    fields = {"tags": ["a", "b"], "type": "task", "confidence": 0.5, "metadata": {"Floor": "2"}}
    assert read(content) == [NoteRecord("row 4", "Leak", AT, fields), Skipped("no text")]


def test_every_container_gives_the_same_messages():
    objects = [{"From": "Ana", "Date": "2026-05-23 14:30", "Text": "ok"}] * 2
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["From", "Date", "Text"], *[["Ana", AT.replace(tzinfo=None), "ok"]] * 2):
        book.active.append(row)
    book.save(saved)
    forms = [
        ("csv", "From,Date,Text\n" + "Ana,2026-05-23 14:30,ok\n" * 2),
        ("excel", saved.getvalue()),
        ("jsonl", "\n\n".join(map(json.dumps, objects))),
        ("jsonl", json.dumps(objects, indent=1)),
        ("jsonl", json.dumps({"messages": objects})),
    ]
    results = [[replace(said, location="") for said in read(content)] for _, content in forms]
    assert all(
        rows.recognises(source(content)) and rows.format_of(source(content)) == f for f, content in forms
    )
    assert all(result == results[0] for result in results)
    assert [(said.speaker, said.at, said.text) for said in results[0]] == [("Ana", AT, "ok")] * 2
    assert results[0][0].identity != results[0][1].identity


@pytest.mark.parametrize(
    "written",
    [
        "2026-05-23T14:30:00Z",
        "2026-05-23 16:30:00+02",
        "2026-05-23 15.30",
        "23/05/2026 15:30",
        "23/05/2026 at 15:30",
        "23/05/2026 - 15:30:00,0",
        "23/05/2026 4:30 PM +0200",
        "5/23/26, 3:30\u202fPM",
        "23.05.2026 14:30 UTC",
        "23 May 2026 15:30",
        "May 23, 2026 3:30 pm",
        "Sat, 23 May 2026 14:30:00 GMT",
        "23 de mayo de 2026 15:30",
        "1779546600",
        "1779546600000",
        "46165.6458333333",
        "20260523153000",
    ],
)
def test_times_are_read_however_written(written):
    assert read(f'text,at\nx,"{written}"', timezone="Europe/Lisbon")[0].at == AT


@pytest.mark.parametrize("clock", ["14:30", "2:30 PM", "14.30.00", "14h30", "2:30:00 p.m.", "0.604166667"])
def test_date_and_time_may_have_a_column_each(clock):
    assert read(f"date,time,text\n23/05/2026,{clock},x")[0].at == AT


def test_date_order_comes_from_the_whole_file_or_the_flag():
    content = "text,date\na,03/05/2026\n"
    assert read(content + "b,23/05/2026")[0].at.month == 5
    assert read(content, date_order="mdy")[0].at.month == 3
    with pytest.raises(InvalidInput, match=r"03/05/2026.*row 2.*Give the date order"):
        read(content)


@pytest.mark.parametrize("written", ["yesterday", "3 May", "14:30", "12", "2026-05-23 25:00", "3 May 14:30"])
def test_what_is_no_date_is_refused_with_its_row(written):
    with pytest.raises(InvalidInput, match=f"{written}' at row 2.*column for the field at"):
        read(f"text,at\nx,{written}")


def test_columns_can_be_chosen_or_left_as_metadata():
    (note,) = read("Remark,text,user\nLeak,t,Ana", columns={"text": "remark", "speaker": "-"})
    assert (note.text, note.owner, note.fields) == ("Leak", None, {"metadata": {"text": "t", "user": "Ana"}})


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("a,b\n1,2", {}, "field text, choose one of the columns 'a', 'b'"),
        ("text,b\n1,2", {"at": "When"}, "no column 'When'"),
        ("text,b\n1,2", {"owner": "b"}, "'owner' is not a field"),
        ("id,text\n1,Hello, world\n2,x", {}, "Row 2 has more cells"),
        ("text,confidence\nx,80", {}, "'80' at row 2"),
        ('{"text": "a"}\n{"text": "b', {}, "Line 2 .* cut off"),
        ('{"text": "a"}\n7', {}, "Line 2 is 7"),
        ("\n", {}, "empty"),
    ],
)
def test_bad_input_names_the_cause(content, columns, message):
    with pytest.raises(InvalidInput, match=message):
        read(content, columns=columns)


@pytest.mark.parametrize(
    "content", ["text\nOne, two\nThree, four\n", "My list\n\ntext\nOne, two\nThree, four\n"]
)
def test_commas_in_a_lone_column_are_prose(content):
    assert [note.text for note in read(content)] == ["One, two", "Three, four"]


def test_roles_and_sessions_are_kept():
    system, human, ai = read("session,role,content\ns,system,Be kind\ns,Human,Hi\ns,AI,Hello")
    assert system == Skipped("system")
    assert (human.role, ai.role, ai.conversation, ai.is_session) == ("user", "assistant", "s", True)


@pytest.mark.slow
def test_long_table_sorted_newest_first_comes_oldest_first():
    lines = "".join(f"Ana,{1_700_000_000 + n},{n}\n" for n in reversed(range(11_000)))
    assert [said.text for said in read("user,ts,text\n" + lines)] == [str(n) for n in range(11_000)]


def test_identity_survives_a_later_export_but_not_a_reused_id():
    def last(lines):
        return read("id,user,at,text\n" + lines)[-1].identity

    assert last("2,Ana,2026-05-23,x") == last("1,Ben,2026-05-22,w\n2,Ana,2026-05-23,x")
    assert last("2,Ana,2026-05-23,x") != last("2,Ana,2026-05-23,y")
    assert last("2,Ana,,x") != last("2,Ana,,y")


@pytest.mark.parametrize("content", [b"", bytes(99), b"PK\x03\x04cut", b"Dear Ana,\nthe roof leaks."])
def test_other_files_are_not_recognised(content):
    assert not rows.recognises(source(content))
