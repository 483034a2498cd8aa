import json
from pathlib import Path

import pytest

from reticent.db.schema.migrations import migrations
from tests.support import postgres, shared

MESSAGES = [
    {
        "id": "m1",
        "session": "s1",
        "at": "2023-05-08T13:56:00Z",
        "speaker": "Ana",
        "text": "I adopted a puppy",
    },
    {"id": "m2", "session": "s2", "text": ""},
    *({"id": f"f{n}", "session": f"filler{n}", "text": f"Invoice {n} is paid"} for n in range(12)),
]
CASES = [
    {
        "messages": MESSAGES,
        "questions": [
            {"text": "Who has a puppy?", "type": 1, "evidence": ["m1"]},
            {"text": "Which invoice is paid?", "type": "2", "evidence": ["m1"]},
            {"text": "No evidence", "evidence": [], "remark": ""},
        ],
    },
    {
        "notes": [{"id": 1, "text": "Tea"}, {"id": 2, "text": "Tea"}, {"id": 3, "text": " "}],
        "questions": [{"text": "tea", "type": "2", "evidence": [1, 2, 3]}],
    },
]


@pytest.mark.slow
def test_figures_are_those_worked_out_by_hand_and_nothing_is_left(cli, empty_database, monkeypatch):
    monkeypatch.setenv("RETICENT_DATABASE_URL", empty_database)
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, CASES)))

    figures = cli.json("eval", "cases.jsonl")

    assert figures["recall_at_10"] == pytest.approx((1 + 0 + 2 / 3) / 3)
    assert figures["session_recall_at_5"] == 0.5
    first = figures["by_type"]["1"]
    assert (first["recall_at_10"], first["session_recall_at_5"], first["questions"]) == (1, 1, 1)
    assert figures["left_out"] == {"empty_texts": 2, "questions_without_evidence": 1}
    assert figures["unknown_fields"] == ["remark"]
    assert "0.556" in cli("eval", "cases.jsonl")
    tables = postgres.tables(empty_database)
    left = [postgres.query(empty_database, f"SELECT t::text FROM reticent.{table} t") for table in tables]
    # PostgREST's login, the key of debugging's hashes, the code's version, and the migrations.
    assert sorted(len(rows) for rows in left if rows) == [1, 1, 1, len(migrations())]
    assert "scratch" not in str(left)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "no question with evidence"),
        (b'\n{"questions": [', "line 2"),
        (b'{"questions": [{"text": "q", "evidence": ["m9"]}]}', "no message or note 'm9'"),
        (b'{"questions": [{"text": "q", "values": ["x"], "after": "m9"}]}', "no message 'm9'"),
        (b'{"questions": [{"text": "q", "values": [" "]}]}', "values[0] is empty"),
        (b'{"questions": [{"text": "q", "outdated": ["x"]}]}', "no current ones"),
        (
            b'{"messages": [{"id": 1, "text": "a"}, {"id": 2, "text": "b"}],'
            b' "questions": [{"text": "q", "after": 1, "evidence": [2]}]}',
            "before its evidence '2' is stored",
        ),
        (b'{"messages": [{"text": "x"}], "questions": []}', "line 1: case.messages[0].id is required"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not text"),
        (b"\x1f\x8b\x08\x00", "cut off"),
    ],
)
def test_bad_file_is_refused_by_its_line(cli, content, complaint):
    Path("cases.jsonl").write_bytes(content)
    assert complaint in cli.run("eval", "cases.jsonl").err


@pytest.mark.slow
def test_recall_on_locomo_reaches_its_floor(cli):
    assert cli.json("eval", shared("bench/locomo.jsonl.gz"))["recall_at_10"] > 0.78
