import gzip
import json
from pathlib import Path

import pytest

from reticent.evaluation.matching import Searchable

OLD, NEW = "The locker code is 4417.", "Bicycle shed: the padlock opens with 9,052"
CASE = {
    "case": "codes",
    "messages": [
        {"id": "old", "session": "new", "at": "2024-03-01T09:00:00Z", "role": "user", "text": OLD},
        {"id": "blank", "text": ""},
        {"id": "new", "session": "s2", "at": "2024-04-01T09:00:00Z", "role": "user", "text": NEW},
    ],
    "questions": [
        {"type": "last", "text": "What opens the padlock?", "values": ["WITH 9.052"], "outdated": ["4417"]},
        {"type": "early", "text": "What opens the padlock?", "after": "blank", "values": ["9,052"]},
        {"type": "half", "text": "What is the locker code?", "evidence": ["old", "blank"]},
        {"type": "part", "text": "What is the locker code?", "values": ["4417", "441"]},
        {"type": "stale", "text": "What is the locker code?", "values": ["9,052"], "outdated": ["4417"]},
        {"type": "deleted", "text": "What is the locker code?", "deleted": ["4417", "never said"]},
        {"type": "deleted", "text": "Was the <b>locker</b> code 7781?", "deleted": ["7781"]},
        {"type": "nothing", "text": "How far away is Neptune?", "unrelated": True},
    ],
}


@pytest.fixture
def cases(cli):
    Path("cases.jsonl.gz").write_bytes(gzip.compress(json.dumps(CASE).encode()))
    return "cases.jsonl.gz"


def test_each_measure_is_the_one_worked_out_by_hand(cli, cases):
    figures = cli.json("eval", cases, "--details", "details.jsonl")

    by_type = figures["by_type"]
    for name in ("recall_at_5", "recall_at_10", "vector_recall_at_5", "vector_recall_at_10"):
        assert figures[name] == 0.5
    assert figures["evidence_in_prompt"] == 0.5
    for name in ("values_in_prompt", "values_in_top_10"):
        assert [by_type[type][name] for type in ("last", "early", "part", "half")] == [1, 0, 0, None]
    assert [by_type[type]["current_above_outdated"] for type in ("last", "stale")] == [1, 0]
    assert figures["deleted_in_prompt"] == 0.5
    assert (figures["questions"], figures["load"]["memories"]) == (8, 2)

    lines = [json.loads(line) for line in Path("details.jsonl").read_text().splitlines()]
    details = {line["question"]["type"]: line for line in lines}
    assert figures["prompt_characters"] == sum(len(line["prompt"]) for line in lines) / 8
    assert "Neptune" not in details["nothing"]["prompt"]
    assert [hit["ids"] for hit in details["early"]["hits"]] == [["old"]]
    assert details["part"]["misses"] == {"values_not_in_prompt": ["441"], "values_not_in_top_10": ["441"]}
    assert details["stale"]["misses"]["outdated_ranked_first"] == ["4417"]
    assert details["last"]["misses"] == {}


@pytest.mark.slow
def test_details_never_overwrite_the_cases(cli, cases):
    assert "would overwrite" in cli.run("eval", cases, "--details", cases).err
    assert "Cannot write" in cli.run("eval", cases, "--details", "no/such/folder").err
    assert json.loads(gzip.decompress(Path(cases).read_bytes())) == CASE


@pytest.mark.parametrize(
    ("string", "text", "is_found"),
    [
        ("May 12, 2026", "due on MAY 12 2026.", True),
        ("May 1", "May 12", False),
        ("two lines", "two\n    | lines", True),
        ("Straße", "STRASSE", True),
        ("कम", "कमी", False),
        ("👍", "Ana: 👍", True),
        ("👍", "Ana: no", False),
        ("", "anything", False),
    ],
)
def test_strings_match_as_whole_words(string, text, is_found):
    assert (string in Searchable(text)) is is_found
