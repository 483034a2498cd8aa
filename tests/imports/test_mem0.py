import csv
import io
import json
from datetime import UTC, datetime

import pytest

from reticent import InvalidInput
from reticent.files.source import Source
from reticent.imports.models import ImportRequest
from reticent.imports.readers import mem0
from reticent.imports.readers.records import Skipped

MEMORY = {
    "id": "m1",
    "memory": "Likes tea",
    "hash": "abc",
    "user_id": "ana",
    "agent_id": "concierge",
    "run_id": "r1",
    "metadata": {"floor": 2, "UserId": "ben"},
    "categories": ["food", "home"],
    "created_at": "2026-05-03T07:00:00-07:00",
    "updated_at": "2026-05-04T07:00:00-07:00",
    "expiration_date": "2030-01-01",
}


def source(text):
    return Source("a", io.BytesIO(text.encode()))


def read(text):
    return list(mem0.read(source(text), ImportRequest()))


def as_csv():
    csv.writer(text := io.StringIO()).writerows([MEMORY, MEMORY.values(), MEMORY.values()])
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"count": 2, "results": [MEMORY] * 2, "relations": []}),
        json.dumps({"memories": [MEMORY] * 2}, indent=2),
        json.dumps([MEMORY] * 2),
        f"{json.dumps(MEMORY)}\n" * 2,
        as_csv(),
    ],
    ids=["results", "memories", "list", "lines", "csv"],
)
def test_owners_dates_and_metadata_carry_over(text):
    assert mem0.recognises(source(text))
    _, note = read(text)
    assert (note.text, note.owner, note.agent) == ("Likes tea", "ana", "concierge")
    assert note.at == datetime(2026, 5, 3, 14, tzinfo=UTC)
    assert note.fields == {
        "source": "mem0",
        "tags": ["food", "home"],
        "expires_at": datetime(2030, 1, 1, tzinfo=UTC),
        "metadata": MEMORY["metadata"]
        | {"mem0_id": "m1", "run_id": "r1", "updated_at": MEMORY["updated_at"]},
    }


def test_nulls_and_numeric_owners_are_read():
    note, empty = read(
        '[{"memory": "x", "user_id": 0, "metadata": null, "created_at": null}, {"memory": ""}]'
    )
    assert (note.owner, note.at, note.fields, empty) == ("0", None, {"source": "mem0"}, Skipped("no text"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({"results": [MEMORY] * 2})[:-30], "cut off"),
        (json.dumps([MEMORY | {"created_at": "soon"}]), "'soon' at item 1"),
        ('{"results": []}', "no memories"),
        ("text,at\nx,", "Leave out the format"),
    ],
)
def test_bad_exports_name_the_cause(text, message):
    with pytest.raises(InvalidInput, match=message):
        read(text)


@pytest.mark.parametrize("text", ["", "[1]", "\0" * 9, '{"results": ', "text,user_id\nx,ana"])
def test_other_files_are_not_recognised(text):
    assert not mem0.recognises(source(text))


def test_export_whose_first_memory_has_no_owner_is_still_recognised():
    assert mem0.recognises(source(json.dumps([{"memory": "x"}, MEMORY])))
